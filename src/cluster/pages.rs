//! Long lists, one page in memory at a time.

use std::pin::pin;

use futures::{Stream, TryStreamExt, stream};
use kube::Client;
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::has_code;
use crate::manifest::crd::{GROUP, VERSION};
use crate::manifest::lenient::Nullable;

pub(super) const PAGE_SIZE: u32 = 250;

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct ListPage<T> {
    metadata: Cursor,
    items: Nullable<Vec<T>>,
}

#[derive(Deserialize)]
struct Cursor {
    #[serde(rename = "continue")]
    next: Option<String>,
}

/// The objects at `path` that `selector` matches.
pub fn list<T: DeserializeOwned>(
    client: &Client,
    path: String,
    selector: ListParams,
) -> impl Stream<Item = kube::Result<T>> {
    let next_page = move |params: Option<ListParams>| {
        let collection = Request::new(&path);
        async move {
            let Some(params) = params else {
                return kube::Result::<_>::Ok(None);
            };
            let request = collection.list(&params).map_err(kube::Error::BuildRequest)?;
            let page: ListPage<T> = client.request(request).await?;
            let rest = page
                .metadata
                .next
                .filter(|token| !token.is_empty())
                .map(|token| params.continue_token(&token));
            Ok(Some((stream::iter(page.items.0.into_iter().map(Ok::<T, kube::Error>)), rest)))
        }
    };
    stream::try_unfold(Some(selector.limit(PAGE_SIZE)), next_page).try_flatten()
}

/// Gives `found` every object at `path`.
pub(super) async fn each<T: DeserializeOwned>(
    client: &Client,
    path: String,
    mut found: impl FnMut(T),
) -> kube::Result<()> {
    let mut objects = pin!(list(client, path, ListParams::default()));
    while let Some(object) = objects.try_next().await? {
        found(object);
    }
    Ok(())
}

/// The same for one of sparkfit's kinds. Listing one that is not installed may be forbidden too, and
/// is still a 404 here.
pub(super) async fn each_of_ours<T: DeserializeOwned>(
    client: &Client,
    path: String,
    found: impl FnMut(T),
) -> kube::Result<()> {
    let Err(error) = each(client, path, found).await else { return Ok(()) };
    let group = client.list_api_group_resources(&format!("{GROUP}/{VERSION}")).await;
    Err(group.err().filter(|absent| has_code(absent, 404)).unwrap_or(error))
}
