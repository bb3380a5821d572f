//! What a review may cost at worst, estimated before the work is done. The unit is the time to read
//! one byte of JSON, which is 2 to 3 ns. An estimate chooses a lane, and never changes a verdict.

use std::collections::HashMap;

use crate::entrances::Object;
use crate::manifest::{Container, PodManifest, Role, json_limits};
use crate::spark::spark_container::{is_cluster_mode, words};

const JSON_VALUE: usize = 16;
pub const YAML_BYTE: usize = 16;
/// A byte of a JVM's options that a reference brings in.
const OPTIONS_BYTE: usize = 8;
const SCRIPT_BYTE: usize = 256;
/// Each trial of a fix goes through all the containers, and all the volumes that are held in memory.
const CONTAINER: usize = 4096;
const TMPFS: usize = 8192;
/// Finding a reference's variable counts as bringing in this many bytes.
const REFERENCE_BYTES: usize = 64;

pub fn of_json(json: &[u8]) -> usize {
    // A longer text is costly whatever it holds, and counting it all would hold up this thread.
    let head = &json[..json.len().min(1 << 20)];
    json.len() + JSON_VALUE * json_limits::estimate_values(head)
}

/// The work that an object's size does not show.
pub fn beyond_text(object: &Object) -> usize {
    match object {
        Object::Pod(pod) => of_pod(pod),
        Object::Resize { old, new } => of_pod(old).saturating_add(of_pod(new)),
        _ => 0,
    }
}

fn of_pod(pod: &PodManifest) -> usize {
    let spec = &pod.spec;
    let empty_dirs = spec.volumes.iter().filter_map(|volume| volume.empty_dir.as_ref());
    let parts = CONTAINER * (spec.containers.len() + spec.init_containers.len())
        + TMPFS * empty_dirs.filter(|dir| &*dir.medium == "Memory").count();
    let is_executor = pod.metadata.role() == Some(Role::Executor);
    let containers = spec.containers.iter().map(|it| of_container(it, is_executor));
    containers.fold(parts, usize::saturating_add)
}

fn of_container(container: &Container, is_executor: bool) -> usize {
    let mut lengths = Lengths::default();
    let mut cost = 0_usize;
    if container.env.iter().any(|var| var.value.contains("$(")) || !is_executor {
        for var in container.env.iter() {
            let added = lengths.added_to(&var.value);
            lengths.note(&var.name, added.saturating_add(var.value.len()));
            cost = cost.saturating_add(added.saturating_mul(OPTIONS_BYTE));
        }
    }
    // The commands of the containers that Spark builds are never parsed.
    if is_executor || is_cluster_mode(container) {
        return cost;
    }
    let scripts = words(container).map(|word| lengths.added_to(word).saturating_add(word.len()));
    scripts.map(|bytes| bytes.saturating_mul(SCRIPT_BYTE)).fold(cost, usize::saturating_add)
}

/// How long a container's variables are once their `$(VAR)` references are expanded.
#[derive(Default)]
struct Lengths<'a> {
    by_name: HashMap<&'a str, usize>,
    longest: usize,
}

impl<'a> Lengths<'a> {
    fn note(&mut self, name: &'a str, length: usize) {
        self.by_name.insert(name, length);
        self.longest = self.longest.max(length);
    }

    fn added_to(&self, text: &str) -> usize {
        let lengths = text.split("$(").skip(1).map(|rest| match rest.split_once(')') {
            Some((name, _)) => self.by_name.get(name).copied().unwrap_or(0),
            // The name itself holds a `$(`, and may be any variable's.
            None => self.longest,
        });
        lengths.map(|length| length.saturating_add(REFERENCE_BYTES)).fold(0, usize::saturating_add)
    }
}
