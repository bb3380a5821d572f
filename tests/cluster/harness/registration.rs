//! The webhook, run on loopback with the permissions and the hooks of `manifests/install.yaml`.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Cluster, pods};
use crate::support::net::metric_sum;
use crate::support::{PATIENCE, Webhook, eventually, repo_path};

const MUTATING: &str = "MutatingWebhookConfiguration";
const VALIDATING: &str = "ValidatingWebhookConfiguration";
const PREREQUISITES: [&str; 7] = [
    "Namespace",
    "CustomResourceDefinition",
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
];

/// Which webhook configurations to register.
#[derive(Clone, Copy, Debug)]
pub enum Hooks {
    Both,
    MutatingOnly,
    ValidatingOnly,
}

impl Cluster {
    /// Starts the webhook as its ServiceAccount, and returns once the API server calls both its
    /// configurations. To start another on the same cluster, drop this one first.
    pub fn start_webhook(&self, extra_args: &[&str]) -> Webhook {
        self.start_webhook_with(Hooks::Both, extra_args)
    }

    pub fn start_webhook_with(&self, hooks: Hooks, extra_args: &[&str]) -> Webhook {
        let manifest = fs::read_to_string(repo_path("manifests/install.yaml")).unwrap();
        let objects: Vec<Value> = serde_saphyr::from_multiple(&manifest).unwrap();
        let all = |kind| objects.iter().filter(move |object| object["kind"] == kind);
        let first = |kind| all(kind).next().unwrap_or_else(|| panic!("install.yaml has no {kind}"));

        let account = &first("ServiceAccount")["metadata"];
        let namespace = account["namespace"].as_str().unwrap();
        self.namespace(namespace);
        self.apply(PREREQUISITES.into_iter().flat_map(all));
        self.wait_for_crds();

        let kubeconfig = self.kubeconfig_for(namespace, account["name"].as_str().unwrap());
        let args = [&["--kubeconfig", kubeconfig.to_str().unwrap()], extra_args].concat();
        let webhook = Webhook::start(&args);

        let kinds: &[_] = match hooks {
            Hooks::Both => &[MUTATING, VALIDATING],
            Hooks::MutatingOnly => &[MUTATING],
            Hooks::ValidatingOnly => &[VALIDATING],
        };
        for kind in [MUTATING, VALIDATING] {
            let collection =
                format!("/apis/admissionregistration.k8s.io/v1/{}s", kind.to_lowercase());
            let name = first(kind)["metadata"]["name"].as_str().unwrap();
            if let Err(refusal) = self.api.delete(&format!("{collection}/{name}")) {
                assert_eq!(refusal.code, 404, "{}", refusal.message);
            }
            if kinds.contains(&kind) {
                self.api.create(&collection, &pointed_at(&webhook, first(kind))).unwrap();
            }
        }
        for kind in kinds {
            self.wait_until_called(first(kind));
        }
        webhook
    }

    fn apply<'a>(&self, objects: impl Iterator<Item = &'a Value>) {
        let list =
            json!({"apiVersion": "v1", "kind": "List", "items": objects.collect::<Vec<_>>()});
        // Validating would make the API server build its OpenAPI documents, which is slow.
        let args = ["apply", "--server-side", "--validate=false", "--filename=-"];
        self.kubectl(&args, &list.to_string()).success();
    }

    /// The API server loads a configuration whole, so a call to one of its hooks proves them all.
    fn wait_until_called(&self, configuration: &Value) {
        let phase = if configuration["kind"] == MUTATING { "admit" } else { "validating" };
        let calls = || -> f64 {
            let metrics = self.api.metrics();
            let hooks = configuration["webhooks"].as_array().unwrap().iter();
            hooks
                .map(|hook| {
                    let labels = [("name", hook["name"].as_str().unwrap()), ("type", phase)];
                    metric_sum(&metrics, "apiserver_admission_webhook_request_total", &labels)
                })
                .sum()
        };
        // With no Spark container, this pod is admitted untouched under any policy.
        let probe = json!({
            "metadata": {"name": "probe", "labels": {"spark-role": "driver"}},
            "spec": {"containers": [{"name": "probe", "image": "probe"}]},
        });
        let description = format!("the API server to call the {}", configuration["kind"]);
        eventually(&description, PATIENCE, || {
            let before = calls();
            self.api.dry_run(&pods("default"), &probe).ok()?;
            (calls() > before).then_some(())
        });
    }
}

fn pointed_at(webhook: &Webhook, configuration: &Value) -> Value {
    let mut configuration = configuration.clone();
    for hook in configuration["webhooks"].as_array_mut().unwrap() {
        hook["clientConfig"] = json!({
            "url": webhook.url(hook["clientConfig"]["service"]["path"].as_str().unwrap()),
            "caBundle": BASE64_STANDARD.encode(&webhook.certificate.pem),
        });
        // Failing open would let a broken webhook pass for one that admits.
        hook["failurePolicy"] = json!("Fail");
    }
    configuration
}
