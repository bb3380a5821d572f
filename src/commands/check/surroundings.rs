//! The namespaces, nodes and policies that jobs are judged by: the files', and the cluster's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use jiff::Timestamp;
use kube::Client;

use super::candidate::{Candidate, merge_unrendered};
use super::options::Options;
use crate::cluster::survey::{Gap, Survey};
use crate::cluster::{self, cause, has_code, records};
use crate::commands::policies::Drafts;
use crate::commands::question::Question;
use crate::decision::Decision;
use crate::decision::rescue::Rescue;
use crate::entrances::Subject;
use crate::jobs::{JobName, Record};
use crate::namespace::{Fact, Namespaces};
use crate::policy::{Lint, Policies, Undecided};
use crate::report::{Judged, Location, Report};
use crate::spark::{Version, Versions};
use crate::text;

/// LimitRanges and quotas in one namespace. Each size that a fix tries is checked against all of them.
const MAX_RULES: usize = 100;

/// What the files say of namespaces and nodes.
#[derive(Default)]
pub struct FileFacts {
    namespaces: Namespaces,
    first_labelled: Option<String>,
    first_named: Option<String>,
}

pub struct Surroundings {
    survey: Survey,
    has_cluster: bool,
    /// Why the cluster did not give each of these namespaces.
    unread: BTreeMap<String, String>,
    /// By namespace and job.
    records: BTreeMap<(String, String), Record>,
    /// For the jobs that state no namespace.
    default_namespace: String,
    now: Timestamp,
}

impl FileFacts {
    /// `name` is empty for a Node, and for an object that states no namespace.
    pub fn add(&mut self, name: &str, fact: Fact) -> Result<(), String> {
        // A templated namespace is unknown, so the fact holds for every job.
        let name = if name.contains('$') { "" } else { name };
        if !name.is_empty() {
            let is_labels = matches!(fact, Fact::Labels(_));
            let first = if is_labels { &mut self.first_labelled } else { &mut self.first_named };
            first.get_or_insert_with(|| name.into());
        }
        let known = self.namespaces.get(name);
        let is_rule = matches!(fact, Fact::LimitRange(_) | Fact::Quota(_));
        if is_rule && known.limit_ranges.len() + known.quotas.len() >= MAX_RULES {
            return Err(format!(
                "its namespace has more than the limit of {MAX_RULES} LimitRanges and quotas"
            ));
        }
        self.namespaces.add(name, fact);
        Ok(())
    }
}

impl Surroundings {
    /// What the cluster does not let us read goes into `report`.
    pub fn new(
        facts: FileFacts,
        drafts: &Drafts,
        candidates: &[Candidate],
        options: &Options,
        report: &mut Report,
    ) -> anyhow::Result<Self> {
        let given = options.namespace.clone().or(facts.first_labelled).or(facts.first_named);
        let mut surroundings = Self {
            survey: Survey {
                namespaces: facts.namespaces,
                policies: drafts.policies(),
                gaps: Vec::new(),
            },
            has_cluster: options.cluster,
            unread: BTreeMap::new(),
            records: BTreeMap::new(),
            default_namespace: given.clone().unwrap_or_else(|| "default".into()),
            now: Timestamp::now(),
        };
        if options.cluster {
            options.kubeconfig.with_client(async |client| {
                surroundings.default_namespace =
                    given.unwrap_or_else(|| client.default_namespace().into());
                surroundings.add_cluster(client, candidates, report).await;
                Ok(())
            })?;
        }
        Ok(surroundings)
    }

    async fn add_cluster(
        &mut self,
        client: &Client,
        candidates: &[Candidate],
        report: &mut Report,
    ) {
        let default = self.default_namespace.as_str();
        let stated = candidates.iter().map(|it| it.stated_namespace().unwrap_or(default));
        // With no job, draft policies are still linted beside the stored ones.
        let names: BTreeSet<&str> =
            stated.chain(candidates.is_empty().then_some(default)).collect();
        let mut stored = None;
        for name in names {
            match read(client, name, &self.survey.policies, &mut stored).await {
                Ok(()) => match records::by_job(client, Some(name), |_| {}).await {
                    Ok(recorded) => self.records.extend(recorded.jobs),
                    Err(error) if has_code(&error, 404) => {}
                    Err(error) => {
                        report.notes.push(format!("Judged without past kills: {}", cause(&error)));
                    }
                },
                Err(error) if candidates.is_empty() => report.add_error(&error),
                Err(error) => drop(self.unread.insert(name.into(), format!("{error:#}"))),
            }
        }
        let Some(Survey { namespaces, policies, gaps }) = stored else { return };
        self.survey.namespaces.fill_in_from(namespaces);
        self.survey.policies = policies;
        for Gap { sentence, hides_refusals } in BTreeSet::from_iter(gaps) {
            if hides_refusals {
                report.errors.push((sentence, Location::default()));
            } else {
                report.notes.push(sentence);
            }
        }
    }

    pub fn lints(&self) -> Vec<Lint> {
        self.survey.policies.lint(self.now)
    }

    pub fn judge(
        &self,
        mut candidate: Candidate,
        version: Option<Version>,
        shows_advice: bool,
    ) -> Result<Judged, (String, Location)> {
        if let Some((submission, version)) = candidate.submission().zip(version) {
            submission.versions = Versions::Certain(version);
        }
        let stated = candidate.stated_namespace().map(String::from);
        let Candidate { provenance, job, mut subject, mut notes, .. } = candidate;
        let name = stated.as_ref().unwrap_or(&self.default_namespace);
        if let Some(cause) = self.unread.get(name) {
            return Err(provenance.error(cause));
        }
        let namespace = self.survey.namespaces.get(name);
        let namespace_matters = self.has_cluster
            || self.survey.policies.iter().next().is_some()
            || !(namespace.limit_ranges.is_empty() && namespace.quotas.is_empty());
        if stated.is_none() && namespace_matters {
            notes.push(format!("Its namespace is not known: assuming {}.", text::name(name)));
        }
        if let Subject::Pod(pod) = &mut subject {
            namespace.apply_defaults(pod);
        }

        let record =
            job.as_ref().and_then(|job| self.records.get(&(name.clone(), job.as_str().into())));
        let kills =
            record.map(|it| it.kills.in_force([].into_iter(), self.now)).unwrap_or_default();
        let rescue = Rescue { kills: &kills, ..Rescue::default() };
        let job = job.as_ref().map(JobName::spelled);
        let question = Question { survey: &self.survey, namespace: name, job, now: self.now };
        let mut decision = question
            .judge(&subject, rescue, shows_advice, Decision::verdict)
            .map_err(|undecided| provenance.error(self.ask_for_labels(name, &undecided)))?;
        if let Some(record) = record.filter(|_| shows_advice && !decision.intervenes()) {
            decision.rulings.extend(question.oversized(record, Some(&subject)).map(|it| it.ruling));
        }
        if provenance.rendering.is_template {
            merge_unrendered(&mut decision);
        }
        provenance.effort.add_messages(decision.rulings.len());
        let judged =
            Judged::new(provenance.source.clone(), decision, |place| provenance.locate(place));
        Ok(Judged { object: provenance.object, notes, ..judged })
    }

    fn ask_for_labels(&self, namespace: &str, undecided: &Undecided) -> String {
        let get = format!("kubectl get namespace {} -o yaml", text::name(namespace));
        let or = if self.has_cluster { "" } else { ", or use --cluster" };
        format!("{undecided}. Add the Namespace to the files ({get}){or}")
    }
}

/// Adds a namespace to the survey. The policies and the nodes are read along with the first.
async fn read(
    client: &Client,
    name: &str,
    drafts: &Policies,
    survey: &mut Option<Survey>,
) -> anyhow::Result<()> {
    ensure!(cluster::is_name(name), "its namespace has a name that Kubernetes does not allow");
    match survey {
        Some(survey) => survey.read_namespaces(client, Some(name)).await?,
        None => *survey = Some(Survey::take(client, Some(name), drafts).await?),
    }
    Ok(())
}
