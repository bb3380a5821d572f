//! Repairs as a JSON Patch. One that does not apply blocks the object even when the webhook fails
//! open, so every parent is checked for.

use std::collections::BTreeMap;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, Patch, PatchOperation, ReplaceOperation};
use serde_json::{Value, json};

use crate::amount::Amount;
use crate::checks::Change;
use crate::decision::{Decision, Repair};
use crate::entrances::Object;
use crate::manifest::{
    CAP_GATE, ConfigMapManifest, Container, EnvVar, Metadata, PodManifest, properties,
};
use crate::workload::{Amounts, Carrier, Edit, Place, Pod, Role};

const REPAIRED: &str = "sparkfit.dev/repaired";
const ASKED: &str = "sparkfit.dev/asked";
const RESCUED: &str = "sparkfit.dev/rescued";
/// An earlier account of repairs is kept unless it is longer than any of ours.
const MAX_EARLIER_ACCOUNT_BYTES: usize = 2048;

pub fn of(object: &Object, decision: &Decision) -> Option<Patch> {
    let mut operations = for_repairs(object, decision).unwrap_or_default();
    if let (Object::Pod(pod), true) = (object, decision.is_held) {
        let (gates, gate) =
            (PointerBuf::from_tokens(["spec", "schedulingGates"]), json!({"name": CAP_GATE}));
        operations.push(match pod.spec.scheduling_gates {
            Some(_) => add(gates.with_trailing_token("-"), gate),
            None => add(gates, json!([gate])),
        });
    }
    (!operations.is_empty()).then_some(Patch(operations))
}

fn for_repairs(object: &Object, decision: &Decision) -> Option<Vec<PatchOperation>> {
    if decision.repairs.is_empty() {
        return None;
    }
    let repairs = decision
        .repairs
        .iter()
        .filter_map(|repair| Some((repair, decision.workload.pod(repair.role)?)));
    let repairs: Vec<(&Repair, &Pod)> = repairs.collect();
    let mut operations = match object {
        Object::Pod(manifest) => on_pod(manifest, &repairs)?,
        Object::ConfigMap(config_map) => vec![on_settings(config_map, &repairs)?],
        _ => return None,
    };
    let metadata = object.metadata()?;
    let mut annotations = vec![(REPAIRED, account(metadata, &repairs, decision.workload.whole))];
    if let (Object::Pod(_), Some(executor)) = (object, decision.workload.pod(Role::Executor)) {
        annotations.push((ASKED, serde_json::to_string(&asked(metadata, executor)).ok()?));
    }
    if let Some(growth) = &decision.growth
        && growth.to > growth.from
    {
        annotations.push((RESCUED, growth.from.to_quantity()));
    }
    operations.extend(annotate(metadata, annotations));
    Some(operations)
}

fn on_pod(manifest: &PodManifest, repairs: &[(&Repair, &Pod)]) -> Option<Vec<PatchOperation>> {
    let index = repairs.first()?.1.container;
    let mut patch = ContainerPatch::new(index, manifest.spec.containers.get(index)?);
    for (Repair { change, .. }, pod) in repairs {
        match change {
            Change::CpuLimit(limit) => patch.resource(Side::Limits, *limit),
            Change::CpuRequest(request) => patch.resource(Side::Requests, *request),
            Change::MemoryLimit(limit) => patch.resource(Side::Limits, *limit),
            Change::MemoryRequest(request) => patch.resource(Side::Requests, *request),
            Change::Cores(_) | Change::Heap(_) | Change::Respell(_) => {
                let Carrier::Env(name) = change.origin(pod)?.carrier else {
                    return None;
                };
                patch.variable(name, &change.edit(pod)?.value?)?;
            }
        }
    }
    Some(patch.operations)
}

#[derive(Clone, Copy)]
enum Side {
    Requests,
    Limits,
}

struct ContainerPatch<'a> {
    path: PointerBuf,
    container: &'a Container,
    has_resources: bool,
    has_side: [bool; 2],
    operations: Vec<PatchOperation>,
}

impl<'a> ContainerPatch<'a> {
    fn new(index: usize, container: &'a Container) -> Self {
        let resources = container.resources.as_ref();
        Self {
            path: PointerBuf::from_tokens(["spec", "containers"]).with_trailing_token(index),
            container,
            has_resources: resources.is_some(),
            has_side: resources
                .map_or([false; 2], |own| [own.requests.is_some(), own.limits.is_some()]),
            operations: Vec::new(),
        }
    }

    fn resource<A: Amount>(&mut self, side: Side, amount: A) {
        let (name, key) = (["requests", "limits"][side as usize], A::KEY);
        let resources = self.path.with_trailing_token("resources");
        let quantity = amount.to_quantity();
        let operation = match (self.has_resources, self.has_side[side as usize]) {
            (false, _) => add(resources, json!({name: {key: quantity}})),
            (true, false) => add(resources.with_trailing_token(name), json!({key: quantity})),
            (true, true) => {
                add(resources.with_trailing_token(name).with_trailing_token(key), quantity.into())
            }
        };
        self.operations.push(operation);
        (self.has_resources, self.has_side[side as usize]) = (true, true);
    }

    /// Replaces the whole entry that wins, which may have had a `valueFrom`.
    fn variable(&mut self, name: &str, value: &str) -> Option<()> {
        let position = EnvVar::winner(&self.container.env, name)?;
        self.operations.push(PatchOperation::Replace(ReplaceOperation {
            path: self.path.with_trailing_token("env").with_trailing_token(position),
            value: json!({"name": name, "value": value}),
        }));
        Some(())
    }
}

/// What is not a setting, such as a template's variable, is repaired on each executor pod.
fn on_settings(
    config_map: &ConfigMapManifest,
    repairs: &[(&Repair, &Pod)],
) -> Option<PatchOperation> {
    let edits = repairs.iter().flat_map(|(Repair { change, .. }, pod)| {
        match (change, pod.memory.container().limit) {
            // Spark has yet to size these pods, and would shrink the limit along with the heap.
            (Change::Heap(heap), Some(limit)) if pod.role == Role::Executor => {
                pod.set_memory(Some(*heap), limit)
            }
            _ => change.edit(pod).into_iter().collect(),
        }
    });
    let edits: Vec<Edit> = edits.collect();
    let values = edits.iter().filter_map(|edit| match &edit.place {
        Place::Conf(key) => Some((&**key, edit.value.as_deref()?)),
        _ => None,
    });
    let values: BTreeMap<&str, &str> = values.collect();
    let text = config_map.data.properties.as_ref().filter(|_| !values.is_empty())?;
    let path = PointerBuf::from_tokens(["data", "spark.properties"]);
    Some(add(path, properties::rewrite(text, &values).into()))
}

fn account(metadata: &Metadata, repairs: &[(&Repair, &Pod)], name_roles: bool) -> String {
    let earlier = metadata.annotations.as_ref().map(|annotations| annotations.repaired.to_string());
    let earlier = earlier.filter(|earlier| (1..MAX_EARLIER_ACCOUNT_BYTES).contains(&earlier.len()));
    let changes = repairs.iter().map(|(repair, pod)| {
        let role = if name_roles { format!("{} ", pod.role) } else { String::new() };
        format!("[{}] {role}{}", repair.check, repair.change.describe(pod))
    });
    earlier.into_iter().chain(changes).collect::<Vec<_>>().join("; ")
}

/// When the API server calls again, the pod already has the first call's repairs.
fn asked(metadata: &Metadata, executor: &Pod) -> Amounts {
    executor.amounts().max(metadata.asked().unwrap_or_default())
}

fn annotate(metadata: &Metadata, annotations: Vec<(&str, String)>) -> Vec<PatchOperation> {
    let path = PointerBuf::from_tokens(["metadata", "annotations"]);
    match metadata.annotations {
        Some(_) => {
            let one = |(key, text): (&str, String)| add(path.with_trailing_token(key), text.into());
            annotations.into_iter().map(one).collect()
        }
        None => vec![add(path, annotations.into_iter().collect())],
    }
}

/// On a map, `add` also replaces.
fn add(path: PointerBuf, value: Value) -> PatchOperation {
    PatchOperation::Add(AddOperation { path, value })
}
