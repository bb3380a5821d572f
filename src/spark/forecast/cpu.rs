//! A container's CPU. Spark overwrites a template's request, and its limit only when told to.

use super::Forecast;
use crate::amount::{Amount, Cores, Cpu};
use crate::spark::settings::Read;
use crate::spark::{keys, values};
use crate::workload::{Ignored, Limit, Origin, Pod, Source, Sourced};

impl Forecast<'_> {
    pub(super) fn size_cpu(self, pod: &mut Pod, template_request: Option<Sourced<Cpu>>) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        let mut cpu = |key| settings.read(key, &mut pod.problems, values::quantity::<Cpu>);
        let (request, limit) = (cpu(keys.cpu_request), cpu(keys.cpu_limit));
        let from_cores = |cores: &Sourced<Cores>| {
            Origin::new(
                Source::Cores(Box::new(cores.origin.clone())),
                settings.place(keys.cpu_request),
            )
            .of(cores.value.cpu())
        };
        pod.cpu.request = request.or_else(|| pod.cores.as_ref().map(from_cores).into()).known();

        self.keep_fractional_cores(pod);

        if let Some((written, real)) = template_request.zip(pod.cpu.request.as_ref())
            && written.value != real.value
        {
            let is_free = !settings.has(keys.cpu_request);
            pod.problems.ignored.push(Ignored {
                place: written.origin.place,
                why: format!("Spark overwrites it with {real}"),
                meant: is_free.then(|| real.origin.place.set(written.value.to_quantity())),
            });
        }

        let place = settings.place(keys.cpu_limit);
        pod.cpu.limit = match (limit, std::mem::take(&mut pod.cpu.limit)) {
            (Read::Set(limit), _) => Limit::Set(limit),
            (Read::Unset, Limit::Set(mut limit)) => {
                limit.origin.override_at(place);
                Limit::Set(limit)
            }
            (Read::Unset, Limit::Absent(_)) => Limit::Absent(place),
            (Read::Unknown, _) | (Read::Unset, Limit::Unknown) => Limit::Unknown,
        };
    }

    /// Whoever writes `500m` cores means the request, which is the setting that takes a fraction.
    fn keep_fractional_cores(self, pod: &mut Pod) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        if settings.has(keys.cpu_request) {
            return;
        }
        let place = settings.place(keys.cores);
        let meant = settings.text(keys.cores).and_then(Cpu::from_quantity);
        if let Some(invalid) = pod.problems.invalid.iter_mut().find(|it| it.origin.place == place)
            && let Some(cpu) = meant.filter(|cpu| cpu.whole_above().cpu() != *cpu)
        {
            invalid.also = Some(settings.place(keys.cpu_request).set(cpu.to_quantity()));
        }
    }
}
