//! The watch of nodes, which keeps two numbers of each.

use std::collections::HashMap;
use std::mem;

use k8s_openapi::api::core::v1 as core;
use kube::runtime::watcher::Event;
use kube::{Api, Client, ResourceExt};

use super::{Reads, Watch};
use crate::namespace::{Node, Nodes};

/// Calls `publish` whenever the sizes change, which few of a node's updates do. An admin may
/// withhold the right to list nodes, and then none is known.
pub fn watch(client: &Client, reads: &Reads, publish: impl Fn(Nodes) + Send + 'static) {
    let (mut current, mut listed) = (HashMap::new(), HashMap::new());
    let all = Watch::all("nodes", Api::<core::Node>::all(client.clone()));
    // A node lists its images, so it is large.
    Watch { page_size: 50, absent_on: &[403, 404], ..all }.start(reads, move |event| {
        let changed = match event {
            Event::Init => {
                listed.clear();
                false
            }
            Event::InitApply(node) => {
                listed.insert(node.name_any(), Node::of(&node));
                false
            }
            Event::InitDone => {
                current = mem::take(&mut listed);
                true
            }
            Event::Apply(node) => {
                let size = Node::of(&node);
                current.insert(node.name_any(), size) != Some(size)
            }
            Event::Delete(node) => current.remove(&node.name_any()).is_some(),
        };
        if changed {
            publish(current.values().flatten().copied().collect());
        }
    });
}
