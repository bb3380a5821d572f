//! One reading of the namespaces, policies and nodes that the webhook would be watching.

use std::sync::Arc;

use anyhow::bail;
use k8s_openapi::api::core::v1 as core;
use kube::api::DynamicObject;
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::Value;

use super::pages::{each, each_of_ours};
use super::{cause, has_code, path};
use crate::namespace::{Fact, Host, LimitRange, Namespaces, Quota};
use crate::policy::{Policies, Policy, PolicyStatus};
use crate::text;

#[derive(Default)]
pub struct Survey {
    /// One whose labels could not be read has none.
    pub namespaces: Namespaces,
    pub policies: Policies,
    pub gaps: Vec<Gap>,
}

/// Something that could not be taken into account.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub sentence: String,
    /// If so, finding nothing is not a pass.
    pub hides_refusals: bool,
}

impl Survey {
    /// Whether a rule that could refuse a job may not have been read.
    pub fn lacks_rules(&self) -> bool {
        self.gaps.iter().any(|gap| gap.hides_refusals)
    }

    /// Reads one namespace, or all. A draft takes the place of a stored policy of the same name.
    pub async fn take(
        client: &Client,
        only: Option<&str>,
        drafts: &Policies,
    ) -> anyhow::Result<Self> {
        let mut survey = Self::default();
        survey.read_namespaces(client, only).await?;
        survey.read_policies(client, drafts).await?;
        survey.read_nodes(client).await?;
        Ok(survey)
    }

    /// Adds one namespace, or all. The policies and the nodes are not read again.
    pub async fn read_namespaces(
        &mut self,
        client: &Client,
        only: Option<&str>,
    ) -> anyhow::Result<()> {
        self.read_labels(client, only).await?;
        let add = |object: core::LimitRange| {
            self.add(&object, Fact::LimitRange(LimitRange::from(&object).into()));
        };
        let read = each(client, path(only, "limitranges"), add).await;
        self.excuse("limitranges", read, true)?;
        let add = |object: core::ResourceQuota| {
            self.add(&object, Fact::Quota(Quota::enforced(&object).into()));
        };
        let read = each(client, path(only, "resourcequotas"), add).await;
        self.excuse("resourcequotas", read, true)
    }

    async fn read_nodes(&mut self, client: &Client) -> anyhow::Result<()> {
        let add = |object: core::Node| {
            if let Some(node) = Host::of(&object) {
                self.add(&object, Fact::Node(node.into()));
            }
        };
        let read = each(client, path(None, "nodes"), add).await;
        self.excuse("nodes", read, self.policies.may_enforce("no-node-fits"))
    }

    async fn read_labels(&mut self, client: &Client, only: Option<&str>) -> anyhow::Result<()> {
        let mut add = |object: core::Namespace| {
            self.namespaces.add(
                &object.name_any(),
                Fact::Labels(object.labels().clone().into_iter().collect()),
            );
        };
        let read = match only {
            // A role within a namespace can allow getting it, but never listing it.
            Some(name) => match Api::all(client.clone()).get(name).await {
                Err(error) if has_code(&error, 404) => bail!("there is no namespace {name}"),
                found => found.map(add),
            },
            None => each(client, path(None, "namespaces"), &mut add).await,
        };
        // Whether the labels matter shows for each job, in `Policies::judge_in`.
        self.excuse("namespaces", read, false)
    }

    async fn read_policies(&mut self, client: &Client, drafts: &Policies) -> anyhow::Result<()> {
        let mut policies: Vec<_> = drafts.iter().cloned().collect();
        let stored = DynamicObject::url_path(&super::policies::api_resource(), None);
        let read = each_of_ours(client, stored, |object: Value| {
            let name = object["metadata"]["name"].as_str().unwrap_or_default();
            match Policy::from_stored(&object) {
                _ if drafts.iter().any(|draft| draft.name == name) => {}
                Ok(policy) => policies.push(Arc::new(policy)),
                Err(cause) => self.gaps.push(Gap {
                    sentence: format!("Policy {} is unusable: {cause}", text::name(name)),
                    // The webhook may be a newer release, which applies it.
                    hides_refusals: PolicyStatus::of(&object).is_ready(),
                }),
            }
        });
        let read = read.await;
        self.policies = policies.into_iter().collect();
        self.excuse("sparkresourcepolicies", read, true)
    }

    fn add(&mut self, object: &impl Resource, fact: Fact) {
        self.namespaces.add(&object.namespace().unwrap_or_default(), fact);
    }

    /// Makes a gap of a read that was forbidden, since a developer may be allowed to see little.
    /// A kind that is not installed has no objects, and any other failure is an error.
    pub fn excuse(
        &mut self,
        resource: &str,
        read: kube::Result<()>,
        hides_refusals: bool,
    ) -> anyhow::Result<()> {
        match read {
            Err(error) if has_code(&error, 403) => {
                let sentence = format!("Judged without {resource}: {}", cause(&error));
                self.gaps.push(Gap { sentence, hides_refusals });
            }
            Err(error) if !has_code(&error, 404) => {
                bail!("cannot read {resource}: {}", cause(&error))
            }
            _ => {}
        }
        Ok(())
    }
}
