//! sparkfit itself as a pod, under the chart's probes, limits and security context.

use super::rescue::is_rescued;
use crate::harness::pods;
use crate::lab::{Lab, Shape, cgroup, container_status};

pub fn the_deployment_runs_the_static_binary_as_65532_and_rescues(lab: &mut Lab) {
    let pod = lab.deploy_sparkfit("rescue=true");
    let status = format!("/proc/$(cat {}/cgroup.procs)/status", cgroup(&pod));
    let ids = lab
        .guest
        .sh(&format!("grep -E '^(Uid|Gid|Groups):' {status} | grep -oE '[0-9]+' | sort -u"));
    assert_eq!(ids, "65532", "its user and group ids");

    is_rescued(&lab.job("chart"), Shape::BURSTABLE);
    let pod = &lab.cluster().api.list(&pods("sparkfit"))[0];
    assert_eq!(container_status(pod)["restartCount"], 0);
}
