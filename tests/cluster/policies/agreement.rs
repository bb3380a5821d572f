//! `check --cluster`, `audit` and the webhook give one verdict, on seeded jobs and policies.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::random_jobs::{Job, one_of};
use crate::audit::{add_node, report};
use crate::harness::{Cluster, config_maps, pods};
use crate::policies::apply;
use crate::support::net::metric_sum;
use crate::support::objects::merged;
use crate::support::{Process, Webhook, check_ids, sparkfit};

const NAMESPACES: [&str; 3] = ["etl", "ml", "small"];
const POLICIES: [&str; 3] = ["a", "b", "c"];

/// A verdict, and the checks that the submitter is told of.
type Said = (String, BTreeSet<String>);

#[test]
fn check_audit_and_the_webhook_agree() {
    let cluster = Cluster::start();
    for name in NAMESPACES {
        cluster.namespace(name);
        let labels = json!({"metadata": {"labels": {"team": name}}});
        cluster.api.patch(&format!("/api/v1/namespaces/{name}"), &labels).unwrap();
    }
    cluster.quota("small", "team", &json!({"hard": {"requests.cpu": "12"}}));
    let limits = json!([{"type": "Container", "max": {"memory": "16Gi"}}]);
    let range =
        json!({"kind": "LimitRange", "metadata": {"name": "most"}, "spec": {"limits": limits}});
    cluster.create("etl", &range).unwrap();
    add_node(&cluster, "8", "64Gi");

    // Stored before the webhook starts, so that `audit` has the refused ones too.
    let mut random = Rng::with_seed(16);
    let jobs: Vec<(Job, Value)> = (0..16)
        .map(|index| {
            let job = Job::random(&mut random, &NAMESPACES, format!("job-{index}"));
            let stored = cluster.submit(job.namespace, &job.objects("stored")).unwrap().body;
            (job, stored["metadata"]["ownerReferences"].clone())
        })
        .collect();
    let webhook = cluster.start_webhook(&[]);

    let (mut verdicts, mut checks) = (BTreeSet::new(), BTreeSet::new());
    for _ in 0..6 {
        let specs = POLICIES.map(|name| {
            let spec = random_policy(&mut random, &jobs);
            apply(&cluster, name, &spec);
            spec
        });
        let audited = report(&cluster.kubeconfig, &[]);
        for (job, owners) in &jobs {
            let of_webhook = reviewed(&cluster, &webhook, job, owners);
            let applications = audited["applications"].as_array().unwrap();
            let entry = applications.iter().find(|entry| entry["job"] == job.name).unwrap();
            let context = format!("{job:?} under {}", json!(specs));
            assert_eq!(said(entry), of_webhook, "audit, of {context}");
            assert_eq!(checked(&cluster, job), of_webhook, "check, of {context}");
            verdicts.insert(of_webhook.0);
            checks.extend(of_webhook.1);
        }
    }
    assert_eq!(verdicts.len(), 4, "{verdicts:?}");
    for id in [
        "pod-out-of-bounds",
        "application-too-large",
        "never-fits",
        "quota-shortfall",
        "no-node-fits",
    ] {
        assert!(checks.contains(id), "no job raised {id}");
    }
}

fn random_policy(random: &mut Rng, jobs: &[(Job, Value)]) -> Value {
    let team = one_of(random, &NAMESPACES);
    let selectors = [
        json!({}),
        json!({"matchLabels": {"team": team}}),
        json!({"matchExpressions": [{"key": "team", "operator": "NotIn", "values": [team]}]}),
    ];
    let exempt = one_of(random, jobs).0;
    let fields = [
        json!({"action": one_of(random, &["enforce", "deny", "patch", "patch", "warn"])}),
        json!({"checks": {"thin-headroom": one_of(random, &["patch", "deny", "ignore"])}}),
        json!({"executor": {"maxCores": one_of(random, &[4, 8, 16])}}),
        json!({"executor": {"maxMemory": one_of(random, &["8Gi", "32Gi"])}}),
        json!({"application": {"maxExecutors": one_of(random, &[10, 100])}}),
        json!({"maxCoresPerCpu": 2}),
        json!({"replaces": [one_of(random, &POLICIES)]}),
        json!({"exemptions": [{"namespace": exempt.namespace, "job": exempt.name, "checks": ["pod-out-of-bounds", "application-too-large"], "reason": "a test"}]}),
    ];
    let spec =
        json!({"namespaceSelector": one_of(random, &selectors), "priority": random.i8(0..3)});
    fields.iter().filter(|_| random.bool()).fold(spec, merged)
}

fn said(result: &Value) -> Said {
    let findings = result["findings"].as_array().unwrap().iter();
    let told = findings.filter(|it| it["outcome"] != "advised" && it["outcome"] != "exempted");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    (text(&result["verdict"]), told.map(|finding| text(&finding["check"])).collect())
}

fn checked(cluster: &Cluster, job: &Job) -> Said {
    let mut check = sparkfit();
    check.env("KUBECONFIG", &cluster.kubeconfig);
    check.args(["check", "--cluster", "--output=json", "--spark-version=3.5.10", "--"]);
    let output = Process::run(check.args(job.command()), "");
    assert_ne!(output.status.code(), Some(2), "{}", output.stderr);
    said(&serde_json::from_str::<Value>(&output.stdout).unwrap()["results"][0])
}

/// The stored driver stands in for a new one, since a dry run leaves no pod for the gate to find.
fn reviewed(cluster: &Cluster, webhook: &Webhook, job: &Job, owners: &Value) -> Said {
    let [driver, settings] = job.objects("again");
    cluster.api.dry_run(&pods(job.namespace), &driver).unwrap();
    let settings = merged(settings, &json!({"metadata": {"ownerReferences": owners}}));
    let repairs =
        || metric_sum(&webhook.metrics(), "sparkfit_reviews_total", &[("outcome", "repaired")]);
    let before = repairs();
    let (verdict, text) = match cluster.api.dry_run(&config_maps(job.namespace), &settings) {
        Err(refusal) => ("refused", refusal.message),
        Ok(reply) => match reply.warnings.join("\n") {
            text if repairs() > before => ("repaired", text),
            text if text.is_empty() => ("admitted", text),
            text => ("warned", text),
        },
    };
    (verdict.into(), check_ids(&text).into_iter().map(String::from).collect())
}
