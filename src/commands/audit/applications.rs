//! Findings by application. A thousand executors with one fault are one finding.

use std::collections::{BTreeMap, HashMap};

use crate::checks::Key;
use crate::decision::Decision;
use crate::manifest::Metadata;
use crate::report::{Entry, Finding, Location, Title};

/// By namespace and id.
#[derive(Default)]
pub struct Applications(BTreeMap<(String, String), Application>);

#[derive(Default)]
struct Application {
    name: String,
    pods: u64,
    /// What its submission would meet today.
    of_settings: Vec<Finding>,
    of_pods: HashMap<(Key, u64), Finding>,
}

impl Applications {
    pub fn add(&mut self, pod: &Metadata, decision: &Decision) {
        let key = (pod.namespace.to_string(), pod.application().to_owned());
        let application = self.0.entry(key).or_default();
        application.pods += 1;
        if application.name.is_empty() {
            application.name = pod.labels.spark_app_name.to_string();
        }
        let findings =
            decision.rulings.iter().map(|ruling| Finding::new(ruling, &Location::default()));
        if decision.workload.whole {
            application.of_settings.extend(findings);
        } else {
            application
                .of_pods
                .extend(findings.map(|finding| ((finding.key.clone(), finding.excess), finding)));
        }
    }

    pub fn into_entries(self) -> Vec<Entry> {
        self.0
            .into_iter()
            .map(|((namespace, id), application)| application.into_entry(namespace, id))
            .collect()
    }
}

impl Application {
    /// Where settings explain what a pod shows, their finding stands for both.
    fn into_entry(self, namespace: String, id: String) -> Entry {
        let Self { name, pods, of_settings, of_pods } = self;
        let explained = |of_pod: &Finding| {
            of_settings.iter().any(|it| {
                (it.check, it.role) == (of_pod.check, of_pod.role) && it.outcome <= of_pod.outcome
            })
        };
        let mut findings: Vec<Finding> =
            of_pods.into_values().filter(|it| !explained(it)).collect();
        findings.extend(of_settings);
        findings.sort_by_cached_key(|it| {
            (it.outcome, it.check, it.role, it.policy.clone(), it.message.clone())
        });
        let title = Title::Application { namespace, id, name, pods };
        Entry { title, version: None, notes: Vec::new(), workload: None, findings }
    }
}
