//! The fixes that ask for a node, on generated jobs.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;
use sparkfit::checks::Finding;
use sparkfit::decision::{Circumstances, judge};
use sparkfit::namespace::{Host, Nodes};

use super::jobs::Job;
use crate::decision::World;

fn advice(job: &Job, nodes: &Nodes) -> Vec<String> {
    let world = World::default();
    let decision = judge(&job.subject(), &Circumstances { nodes, ..world.circumstances() });
    let findings =
        decision.rulings.iter().map(|it| &it.finding).filter(|it| it.check.id == "no-node-fits");
    findings.flat_map(Finding::remedies).collect()
}

fn node(cpu: &str, memory: &str) -> Arc<Host> {
    let object = json!({"status": {"allocatable": {"cpu": cpu, "memory": memory}}});
    Host::of(&serde_json::from_value(object).unwrap()).unwrap().into()
}

/// From `add a node with 1.5 CPUs and 8 GiB free`.
fn node_in(advice: &str) -> Arc<Host> {
    let words: Vec<&str> = advice.split(' ').collect();
    let [cpu, _, _, memory, unit, ..] = words[4..] else { panic!("{advice}") };
    node(cpu, &format!("{memory}{}", unit.trim_end_matches('B')))
}

#[test]
fn the_nodes_that_a_fix_names_hold_the_job() {
    let mut added = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (job, mut nodes) = (Job::command(rng), Nodes::default());
        nodes
            .add(node(&format!("{}m", rng.u64(500..9000)), &format!("{}Mi", rng.u64(900..20_000))));
        // The node that is added for one pod may be the only one that holds the other too.
        for _ in 0..2 {
            for advice in advice(&job, &nodes) {
                nodes.add(node_in(&advice));
                added += 1;
            }
        }
        assert_eq!(advice(&job, &nodes), [""; 0], "{job:?}");
    }
    assert!(added > 100, "{added}");
}
