//! Precedents and records, with two replicas of the chart.

mod precedent;
mod records;
mod scale;
pub mod site;
mod upgrade;
mod usage;
