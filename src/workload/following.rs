//! What a workload becomes when its author follows some edits.

use super::{Allowance, Edit, Limit, Origin, Place, Pod, Problems, Sourced, Workload};
use crate::amount::{Amount, Cores, jvm_size};

impl Workload {
    /// For values that a pod shows. Where there are settings, `Submission::resubmit` follows those.
    pub fn follow(&mut self, edits: &[Edit]) {
        if edits.is_empty() {
            return;
        }
        let edits = Edits(edits);
        edits.clear(&mut self.problems);
        for pod in &mut self.pods {
            edits.apply(pod);
        }
    }
}

#[derive(Clone, Copy)]
struct Edits<'a>(&'a [Edit]);

impl<'a> Edits<'a> {
    fn apply(self, pod: &mut Pod) {
        self.clear(&mut pod.problems);
        self.update(pod.cores.as_mut(), |text| text.parse().ok().map(Cores));
        self.update(pod.local_threads.as_mut(), |text| {
            text.strip_prefix("local[")?.strip_suffix(']')?.parse().ok().map(Cores)
        });
        self.update(pod.heap.as_mut(), jvm_size::parse);
        if let Some(offer) = &mut pod.offer
            && let Some(size) = self.value(&offer.place).and_then(jvm_size::parse)
        {
            offer.stated = Some(Origin::at(offer.place.clone()).of(size));
        }
        self.update(
            pod.template_limit.as_mut().map(|template| &mut template.limit),
            Amount::from_quantity,
        );
        self.update_allowance(&mut pod.cpu);
        self.update_memory(pod);
        pod.tmpfs
            .retain(|volume| volume.switch_off.as_ref().is_none_or(|edit| !self.0.contains(edit)));
        for volume in &mut pod.tmpfs {
            volume.size =
                self.value(&volume.size_place).and_then(Amount::from_quantity).or(volume.size);
        }
    }

    fn update_memory(self, pod: &mut Pod) {
        let size = |place: &Place| self.value(place).and_then(jvm_size::parse);
        self.update_allowance(&mut pod.memory);
        let Some(sizing) = &pod.sizing else { return };
        let has = pod.memory.container();
        let heap = size(&sizing.heap_place).or(sizing.heap);
        let sum = if let Some(overhead) = size(&sizing.overhead_place) {
            heap.map(|heap| heap.plus(overhead).plus(sizing.extras))
        } else {
            let more = size(&Place::Addition(sizing.overhead_place.clone().into()));
            let (old, new) = sizing.heap.zip(heap).unwrap_or_default();
            let now = if sizing.sets_limit { has.limit } else { has.request };
            let now = now.filter(|_| more.is_some() || old != new);
            now.map(|now| now.plus(more.unwrap_or_default()).plus(new).minus(old))
        };
        match (sum, &mut pod.memory.limit) {
            (Some(sum), Limit::Set(limit)) if sizing.sets_limit => {
                limit.value = sum;
                pod.memory.request = Some(limit.clone());
            }
            _ => Sourced::update(&mut pod.memory.request, sum),
        }
    }

    fn update_allowance<A: Amount>(self, allowance: &mut Allowance<A>) {
        self.update(allowance.request.as_mut(), A::from_quantity);
        self.update(allowance.pod_limit.as_mut(), A::from_quantity);
        match &mut allowance.limit {
            Limit::Set(limit) => self.update(Some(limit), A::from_quantity),
            Limit::Absent(place) => {
                if let Some(limit) = self.value(place).and_then(A::from_quantity) {
                    allowance.limit = Limit::Set(Origin::at(place.clone()).of(limit));
                }
            }
            Limit::Unknown => {}
        }
    }

    fn update<T>(self, current: Option<&mut Sourced<T>>, parse: impl Fn(&str) -> Option<T>) {
        if let Some(current) = current
            && let Some(value) = self.value(&current.origin.place).and_then(parse)
        {
            current.value = value;
        }
    }

    fn clear(self, problems: &mut Problems) {
        let is_edited = |place: &Place| self.0.iter().any(|edit| edit.place == *place);
        problems.invalid.retain(|invalid| !is_edited(&invalid.origin.place));
        problems.ignored.retain(|ignored| !is_edited(&ignored.place));
    }

    fn value(self, place: &Place) -> Option<&'a str> {
        self.0.iter().find(|edit| edit.place == *place)?.value.as_deref()
    }
}
