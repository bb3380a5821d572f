//! One reading of the namespaces and policies that the webhook would be watching.

use std::future::ready;
use std::sync::Arc;

use anyhow::bail;
use futures::TryStreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use kube::api::{DynamicObject, ListParams};
use kube::{Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{cause, has_code, list, path};
use crate::namespace::{Fact, LimitRange, Namespaces, Quota};
use crate::policy::{Policies, Policy};

#[derive(Default)]
pub struct Survey {
    pub namespaces: Namespaces,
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
                let name = object.name_any();
                survey
                    .namespaces
                    .add(&name, Fact::Labels(object.metadata.labels.unwrap_or_default()));
            })
            .await?;
        if let Some(name) = only
            && survey.namespaces.is_empty()
            && survey.gaps.is_empty()
        {
            bail!("there is no namespace {name}");
        }
        survey
            .read(client, path(only, "limitranges"), all(), |survey, object: core::LimitRange| {
                survey.add(&object, Fact::LimitRange(LimitRange::from(&object).into()));
            })
            .await?;
        survey
            .read(
                client,
                path(only, "resourcequotas"),
                all(),
                |survey, object: core::ResourceQuota| {
                    survey.add(&object, Fact::Quota(Quota::enforced(&object).into()));
                },
            )
            .await?;

        let mut policies: Vec<_> = draft.iter().cloned().collect();
        let stored = DynamicObject::url_path(&super::policies::api_resource(), None);
        survey
            .read(client, stored, all(), |survey, object: DynamicObject| match Policy::from_stored(
                &json!(object),
                Timestamp::now(),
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

    fn add(&mut self, object: &impl Resource, fact: Fact) {
        self.namespaces.add(&object.namespace().unwrap_or_default(), fact);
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
        let listed = list(client, path, selector).try_for_each(|object| {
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
