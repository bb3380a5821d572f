//! One reading of the namespaces and policies that the webhook would be watching.

use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;

use anyhow::bail;
use futures::TryStreamExt;
use k8s_openapi::api::core::v1 as core;
use kube::api::{DynamicObject, ListParams};
use kube::{Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::{cause, has_code, path};
use crate::cluster;
use crate::namespace::{LimitRange, Namespace, Quota};
use crate::policy::{self, Policies, Policy};

#[derive(Default)]
pub struct Survey {
    namespaces: HashMap<String, Namespace>,
    unknown: Namespace,
    pub policies: Policies,
    /// What could not be taken into account.
    pub gaps: Vec<String>,
}

impl Survey {
    /// A `draft` policy takes the place of a stored one of the same name.
    pub async fn take(
        client: &Client,
        only: Option<&str>,
        draft: &Policies,
    ) -> anyhow::Result<Self> {
        let mut survey = Self::default();
        let all = ListParams::default;
        // A field selector on the name also lets in a user who may see only that namespace.
        let named = only.map_or_else(all, |name| all().fields(&format!("metadata.name={name}")));
        survey
            .read(client, path(None, "namespaces"), named, |survey, object: core::Namespace| {
                let namespace = survey.namespaces.entry(object.name_any()).or_default();
                namespace.labels = Some(Arc::new(object.metadata.labels.unwrap_or_default()));
            })
            .await?;
        if let Some(name) = only.filter(|_| survey.namespaces.is_empty() && survey.gaps.is_empty())
        {
            bail!("there is no namespace {name}");
        }
        survey
            .read(client, path(only, "limitranges"), all(), |survey, object: core::LimitRange| {
                survey.namespace_of(&object).limit_ranges.push(LimitRange::from(&object));
            })
            .await?;
        survey
            .read(
                client,
                path(only, "resourcequotas"),
                all(),
                |survey, object: core::ResourceQuota| {
                    survey.namespace_of(&object).quotas.push(Quota::enforced(&object));
                },
            )
            .await?;

        let mut policies: Vec<_> = draft.iter().cloned().collect();
        let stored = DynamicObject::url_path(&policy::api_resource(), None);
        survey
            .read(client, stored, all(), |survey, object: DynamicObject| match Policy::from_stored(
                &object,
            ) {
                _ if draft.iter().any(|draft| draft.name == object.name_any()) => {}
                Ok(policy) => policies.push(Arc::new(policy)),
                Err(cause) => {
                    survey.gaps.push(format!("Policy {} is unusable: {cause}", object.name_any()));
                }
            })
            .await?;
        survey.policies = policies.into_iter().collect();
        Ok(survey)
    }

    pub fn namespace(&self, name: &str) -> &Namespace {
        self.namespaces.get(name).unwrap_or(&self.unknown)
    }

    fn namespace_of(&mut self, object: &impl Resource) -> &mut Namespace {
        self.namespaces.entry(object.namespace().unwrap_or_default()).or_default()
    }

    /// A developer may be allowed to see pods and little else, so a 403 is only a gap.
    async fn read<T: DeserializeOwned>(
        &mut self,
        client: &Client,
        path: String,
        selector: ListParams,
        mut found: impl FnMut(&mut Self, T),
    ) -> anyhow::Result<()> {
        let resource = path.rsplit('/').next().unwrap_or_default().to_owned();
        let listed = cluster::list(client, path, selector).try_for_each(|object| {
            found(self, object);
            ready(Ok(()))
        });
        match listed.await {
            Err(error) if has_code(&error, 403) => {
                self.gaps.push(format!("Judged without {resource}: {}", cause(&error)));
            }
            Err(error) if !has_code(&error, 404) => {
                bail!("cannot list {resource}: {}", cause(&error))
            }
            _ => {}
        }
        Ok(())
    }
}
