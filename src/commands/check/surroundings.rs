//! The namespaces, nodes and policies that jobs are judged by: the files', and the cluster's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::ensure;

use super::Options;
use super::candidate::Candidate;
use crate::cluster::survey::Survey;
use crate::cluster::{self, client};
use crate::commands::policies::Drafts;
use crate::namespace::{Fact, Namespace, Namespaces, Nodes};
use crate::policy::Policies;
use crate::report::{Location, Report};

/// What the files say of namespaces and nodes.
#[derive(Default)]
pub struct Facts {
    namespaces: Namespaces,
    first_labelled: Option<String>,
    first_named: Option<String>,
}

pub struct Surroundings {
    files: Namespaces,
    /// With `--cluster`: each job's namespace, or why it could not be read.
    stored: Option<BTreeMap<String, Result<Arc<Namespace>, String>>>,
    stored_nodes: Nodes,
    /// That of the jobs that state none.
    default_name: String,
    pub policies: Policies,
}

impl Facts {
    /// `name` is empty for a Node, and for an object that states no namespace.
    pub fn add(&mut self, name: &str, fact: Fact) {
        // A template fills it in, as it does the namespace of the jobs beside it.
        let name = if name.contains('$') { "" } else { name };
        if !name.is_empty() {
            let is_labels = matches!(fact, Fact::Labels(_));
            let first = if is_labels { &mut self.first_labelled } else { &mut self.first_named };
            first.get_or_insert_with(|| name.into());
        }
        self.namespaces.add(name, fact);
    }
}

impl Surroundings {
    /// What the cluster does not let us read goes into `report`.
    pub fn new(
        facts: Facts,
        drafts: &Drafts,
        candidates: &[Candidate],
        options: &Options,
        report: &mut Report,
    ) -> anyhow::Result<Self> {
        let given = options.namespace.clone().or(facts.first_labelled).or(facts.first_named);
        let mut surroundings = Self {
            files: facts.namespaces,
            stored: None,
            stored_nodes: Nodes::default(),
            default_name: given.clone().unwrap_or_else(|| "default".into()),
            policies: drafts.policies(),
        };
        if options.cluster {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                let (file, context) = (options.kubeconfig.as_deref(), options.context.as_deref());
                let client = client::for_user(file, context).await?;
                surroundings.default_name =
                    given.unwrap_or_else(|| client.default_namespace().into());
                surroundings.survey(&client, candidates, report).await;
                anyhow::Ok(())
            })?;
        }
        Ok(surroundings)
    }

    async fn survey(
        &mut self,
        client: &kube::Client,
        candidates: &[Candidate],
        report: &mut Report,
    ) {
        let names = candidates.iter().map(|candidate| self.name_for(candidate.stated_namespace()));
        let mut names: BTreeSet<String> = names.map(String::from).collect();
        // Policies alone are still checked beside the stored ones.
        if names.is_empty() {
            names.insert(self.default_name.clone());
        }
        let (mut survey, mut stored) = (None, BTreeMap::new());
        for name in names {
            let read = read(client, &name, &self.policies, &mut survey).await;
            let namespace = read.map_err(|error| format!("{error:#}"));
            // Otherwise each job in that namespace reports it.
            if let (Err(cause), []) = (&namespace, candidates) {
                report.errors.push((cause.clone(), Location::default()));
            }
            stored.insert(name, namespace);
        }
        self.stored = Some(stored);

        let Some(Survey { namespaces, policies, gaps }) = survey else { return };
        (self.stored_nodes, self.policies) = (namespaces.nodes().clone(), policies);
        let gaps: BTreeSet<_> =
            gaps.iter().map(|gap| (gap.hides_refusals(), gap.to_string())).collect();
        for (hides_refusals, gap) in gaps {
            if hides_refusals {
                report.errors.push((gap, Location::default()));
            } else {
                report.notes.push(gap);
            }
        }
    }

    pub fn name_for<'a>(&'a self, stated: Option<&'a str>) -> &'a str {
        stated.unwrap_or(&self.default_name)
    }

    pub fn are_clusters(&self) -> bool {
        self.stored.is_some()
    }

    /// Whether a job is judged by anything beside its own values.
    pub fn have_rules_for(&self, namespace: &Namespace) -> bool {
        self.are_clusters()
            || self.policies.iter().next().is_some()
            || !(namespace.limit_ranges.is_empty() && namespace.quotas.is_empty())
    }

    /// An object in the files takes the place of a stored one of the same name.
    pub fn namespace(&self, name: &str) -> Result<Arc<Namespace>, &str> {
        let mut namespace = self.files.get(name);
        if let Some(stored) = self.stored.as_ref().and_then(|stored| stored.get(name)) {
            let (stored, given) = (stored.as_ref().map_err(String::as_str)?, namespace.clone());
            let merged = Arc::make_mut(&mut namespace);
            merged.labels = given.labels.clone().or_else(|| stored.labels.clone());
            let ranges = stored.limit_ranges.iter().cloned();
            merged.limit_ranges.extend(
                ranges.filter(|it| given.limit_ranges.iter().all(|own| own.title() != it.title())),
            );
            let quotas = stored.quotas.iter().cloned();
            merged.quotas.extend(
                quotas.filter(|it| given.quotas.iter().all(|own| own.title() != it.title())),
            );
        }
        Ok(namespace)
    }

    pub fn nodes(&self) -> &Nodes {
        if self.files.nodes().is_empty() { &self.stored_nodes } else { self.files.nodes() }
    }
}

/// Adds a namespace to the survey, which begins with the first that can be read.
async fn read(
    client: &kube::Client,
    name: &str,
    drafts: &Policies,
    survey: &mut Option<Survey>,
) -> anyhow::Result<Arc<Namespace>> {
    ensure!(cluster::is_name(name), "its namespace has a name that Kubernetes does not allow");
    let survey = if let Some(survey) = survey {
        survey.read_namespaces(client, Some(name)).await?;
        survey
    } else {
        survey.insert(Survey::take(client, Some(name), drafts).await?)
    };
    Ok(survey.namespaces.get(name))
}
