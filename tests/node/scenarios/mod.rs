//! To add a scenario, write a function of the lab, and list it here.

mod chart;
mod eviction;
mod kills;
mod rescue;
mod spark;
mod usage;

use crate::lab::Lab;

pub type Scenario = (&'static str, fn(&mut Lab));

macro_rules! scenarios {
    ($($function:path,)*) => { &[$((stringify!($function), $function)),*] };
}

/// Neighbours that ask for the same values of the chart share a replica.
pub const ALL: &[Scenario] = scenarios![
    rescue::a_burstable_executor_grows_in_place,
    rescue::a_guaranteed_executor_grows_in_place,
    rescue::an_executor_with_a_sidecar_grows_in_place,
    rescue::a_deferred_resize_is_reported_and_applies_once_there_is_room,
    kills::a_wave_is_one_step,
    kills::exit_137_with_the_reason_error_is_rescued,
    kills::exit_137_under_a_disk_limit_is_rescued_though_its_pod_is_deleted,
    kills::twenty_in_a_row_are_each_one_step,
    eviction::a_full_disk_is_no_kill,
    spark::a_job_on_3_5_finishes_with_rescue,
    spark::a_job_on_4_3_finishes_with_rescue,
    spark::a_job_on_3_5_aborts_without_rescue,
    spark::a_job_on_4_3_aborts_without_rescue,
    usage::only_a_job_that_can_spare_its_heap_is_told_a_smaller_one,
    chart::the_deployment_runs_the_static_binary_as_65532_and_rescues,
];
