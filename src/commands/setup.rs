//! What `check`, `audit` and `why` share: the way to a cluster, and a line of progress.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::ProgressBar;
use kube::Client;

use crate::cluster::client;

/// A run that is over sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(300);

static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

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
        clear_progress();
        result
    }
}

/// On standard error, if that is a terminal.
pub fn show_progress(line: impl Display) {
    if PROGRESS.elapsed() > QUIET_START {
        PROGRESS.set_message(line.to_string());
    }
}

pub fn clear_progress() {
    PROGRESS.finish_and_clear();
}
