//! How `check`, `audit` and `why` reach a cluster.

use std::path::PathBuf;

use kube::Client;

use super::progress;
use crate::cluster::client;

#[derive(clap::Args)]
pub struct Kubeconfig {
    /// The kubeconfig file [default: the one that kubectl finds]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Kubeconfig {
    /// Runs `work` to its end, with a client that has the user's own rights.
    pub fn with_client<T>(
        &self,
        work: impl AsyncFnOnce(&Client) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let (file, context) = (self.kubeconfig.as_deref(), self.context.as_deref());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result =
            runtime.block_on(async { work(&client::for_user(file, context).await?).await });
        progress::clear();
        result
    }
}
