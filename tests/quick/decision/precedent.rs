//! A running job keeps what it has.

use serde_json::{Value, json};
use sparkfit::amount::{Cores, Memory};
use sparkfit::decision::{Circumstances, Decision, judge};
use sparkfit::jobs::Precedent;
use sparkfit::policy::Mode;

use super::{World, limit_range, subject};
use crate::support::objects::{executor, healthy_executor, policy, throttled_executor};

fn next(world: &World, precedent: Precedent, pod: &Value) -> Decision {
    judge(&subject(pod), &Circumstances { precedent: Some(precedent), ..world.circumstances() })
}

fn specs() -> Vec<Value> {
    let actions = ["enforce", "deny", "patch", "warn", "ignore"].into_iter();
    let bounds = [json!({}), json!({"maxCores": 1, "maxMemory": "1Gi"}), json!({"minCores": 16})];
    let with_repairs =
        actions.flat_map(|action| ["raise-limits", "shrink-spark"].map(|repair| (action, repair)));
    with_repairs
        .flat_map(|(action, repair)| {
            bounds
                .clone()
                .map(|bounds| json!({"action": action, "repair": repair, "executor": bounds}))
        })
        .collect()
}

#[test]
fn whatever_one_policy_admitted_no_other_refuses_shrinks_or_takes_a_repair_from() {
    let worlds: Vec<_> = specs().into_iter().map(|spec| (World::under(&spec), spec)).collect();
    for pod in [healthy_executor(), throttled_executor(), executor("4", "4g", "2", "2Gi")] {
        for (first, first_spec) in &worlds {
            let Some(precedent) = first.judge(&pod).precedent() else { continue };
            for (later, later_spec) in &worlds {
                let change = format!("from {first_spec} to {later_spec}: {pod}");
                let (old, new) = (
                    precedent.given,
                    next(later, precedent, &pod).precedent().expect(&change).given,
                );
                assert_eq!((new.cores, new.heap), (old.cores, old.heap), "{change}");
                assert!(
                    new.cpu_limit >= old.cpu_limit && new.memory_limit >= old.memory_limit,
                    "{change}"
                );
            }
        }
    }
}

#[test]
fn it_is_told_why_it_was_let_through() {
    let precedent = World::default().judge(&healthy_executor()).precedent().unwrap();
    let decision = next(
        &World::under(&json!({"action": "deny", "executor": {"maxCores": 1}})),
        precedent,
        &healthy_executor(),
    );
    assert_eq!(decision.verdict(), "warned");
    assert!(decision.rulings[0].note.is_some());
}

#[test]
fn an_executor_with_any_larger_amount_gets_todays_rules() {
    let precedent = World::default().judge(&healthy_executor()).precedent().unwrap();
    let world = World::under(&json!({"executor": {"maxCores": 1}}));
    for ([cores, heap, cpu, memory], expected) in [
        (["2", "512m", "2", "1Gi"], "warned"),
        (["3", "1g", "2", "2Gi"], "refused"),
        (["2", "1025m", "2", "2Gi"], "refused"),
        (["2", "1g", "3", "2Gi"], "refused"),
        (["2", "1g", "2", "2049Mi"], "refused"),
    ] {
        let decision = next(&world, precedent, &executor(cores, heap, cpu, memory));
        assert_eq!(decision.verdict(), expected, "{cores} {heap} {cpu} {memory}");
    }
}

#[test]
fn a_refused_executor_sets_no_precedent() {
    assert_eq!(
        World::under(&json!({"executor": {"maxCores": 1}})).judge(&healthy_executor()).precedent(),
        None
    );
}

#[test]
fn a_shrunk_job_stays_at_its_size_when_its_policy_goes() {
    let pod = executor("2", "16g", "2", "2Gi");
    let precedent =
        World::under(&json!({"repair": "shrink-spark"})).judge(&pod).precedent().unwrap();
    let given = next(&World::default(), precedent, &pod).precedent().unwrap().given;
    assert_eq!(
        (given.heap, given.memory_limit),
        (Some(Memory::mib(1664)), Some(Memory::mib(2048)))
    );
}

#[test]
fn a_repair_that_raises_still_applies() {
    let precedent =
        World::under(&json!({"action": "warn"})).judge(&throttled_executor()).precedent().unwrap();
    let decision = next(
        &World::under(&json!({"executor": {"maxMemory": "1Gi"}})),
        precedent,
        &throttled_executor(),
    );
    assert_eq!(decision.precedent().unwrap().given.cpu_limit, Some(Cores(3).cpu()));
}

#[test]
fn it_is_admitted_as_it_asked_where_kubernetes_would_reject_its_repair_and_in_warn_mode() {
    let precedent = World::default().judge(&throttled_executor()).precedent().unwrap();
    assert_ne!(precedent.asked, precedent.given);
    let narrowed = World::of(&[
        limit_range(&json!({"type": "Container", "max": {"cpu": "2"}})),
        policy("strict", &json!({"action": "deny"})),
    ]);
    let world = World::default();
    let warning =
        Circumstances { precedent: Some(precedent), mode: Mode::Warn, ..world.circumstances() };
    for decision in [
        next(&narrowed, precedent, &throttled_executor()),
        judge(&subject(&throttled_executor()), &warning),
    ] {
        assert_eq!((decision.verdict(), decision.repairs.len()), ("warned", 0));
    }
}
