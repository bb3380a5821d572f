//! Long lists, one page in memory at a time.

use futures::{Stream, TryStreamExt, stream};
use kube::Client;
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::manifest::lenient::Nullable;

pub(super) const PAGE_SIZE: u32 = 250;

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct Page<T> {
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
            let page: Page<T> = client.request(request).await?;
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
