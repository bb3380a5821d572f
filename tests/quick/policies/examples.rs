//! Each example does what its comment says.

use std::fs;

use serde_json::Value;
use sparkfit::checks::{self, Severity};
use sparkfit::decision::Outcome;
use sparkfit::policy::{Policies, Policy};

use super::Place;
use crate::support::{Process, repo_path, sparkfit};

const ANYWHERE: Place = Place { namespace: "etl", labels: &[], job: None };
const THROTTLED: &str =
    "executor.cores=4 kubernetes.executor.request.cores=1 kubernetes.executor.limit.cores=2";

fn text(name: &str) -> String {
    fs::read_to_string(repo_path(&format!("manifests/policies/{name}.yaml"))).unwrap()
}

fn examples(names: &[&str]) -> Policies {
    let manifests =
        names.iter().flat_map(|name| serde_saphyr::from_multiple::<Value>(&text(name)).unwrap());
    manifests.map(|manifest| Policy::from_manifest(&manifest).unwrap().into()).collect()
}

fn verdict(place: Place, names: &[&str], settings: &str) -> &'static str {
    place.judge(&examples(names), settings).verdict()
}

#[test]
fn every_example_passes_the_lint() {
    for entry in fs::read_dir(repo_path("manifests/policies")).unwrap() {
        let mut lint = sparkfit();
        lint.args(["check", "--fail-on=warn", "--policy"]).arg(entry.unwrap().path());
        Process::run(&mut lint, "").success();
    }
}

#[test]
fn observe_only_warns_and_leaves_other_policies_in_force() {
    let decision = ANYWHERE.judge(&examples(&["observe-only"]), THROTTLED);
    assert_eq!((decision.verdict(), decision.would()), ("warned", Some(Outcome::Refused)));
    assert_eq!(
        verdict(ANYWHERE, &["observe-only", "shared-cluster"], "executor.cores=9"),
        "refused"
    );
}

#[test]
fn shared_cluster_refuses_a_job_with_no_cap() {
    let dynamic = "dynamicAllocation.enabled=true";
    assert_eq!(verdict(ANYWHERE, &["shared-cluster"], dynamic), "refused");
    let capped = format!("{dynamic} dynamicAllocation.maxExecutors=100");
    assert_eq!(verdict(ANYWHERE, &["shared-cluster"], &capped), "admitted");
}

#[test]
fn sizing_guidance_warns_outside_its_range() {
    let sized = |cores, heap| {
        let settings = format!("executor.cores={cores} executor.memory={heap}g");
        verdict(ANYWHERE, &["sizing-guidance"], &settings)
    };
    assert_eq!([sized(2, 4), sized(4, 64)], ["admitted"; 2]);
    assert_eq!([sized(1, 4), sized(5, 4), sized(2, 3)], ["warned"; 3]);
}

#[test]
fn strict_denies_every_mistake_that_would_be_a_warning() {
    let no_mistakes = ["unreadable-value", "no-node-fits", "oom-killed", "heap-exhausted"];
    for check in
        checks::ALL.iter().filter(|check| check.default == Severity::Warn && !check.only_warns())
    {
        let denied = text("strict").contains(&format!("{}: deny", check.id));
        assert_ne!(denied, no_mistakes.contains(&check.id), "{}", check.id);
    }
    let thin = "executor.memory=8g executor.memoryOverhead=200m";
    let strict = Place { labels: &[("sparkfit.dev/strict", "true")], ..ANYWHERE };
    assert_eq!([strict, ANYWHERE].map(|it| verdict(it, &["strict"], thin)), ["refused", "warned"]);
}

#[test]
fn tiers_raise_one_cap_and_keep_the_other() {
    let large = Place { labels: &[("sparkfit.dev/tier", "large")], ..ANYWHERE };
    let month_end = Place { namespace: "finance", job: Some("month-end"), ..ANYWHERE };
    let verdicts =
        |settings| [ANYWHERE, large, month_end].map(|it| verdict(it, &["tiers"], settings));
    assert_eq!(
        verdicts("executor.cores=16 executor.memory=100g"),
        ["refused", "admitted", "refused"]
    );
    assert_eq!(verdicts("executor.cores=17"), ["refused"; 3]);
    assert_eq!(verdicts("executor.instances=51"), ["refused", "refused", "admitted"]);
}
