//! The server's memory over many reviews.

use crate::load::{Target, Traffic, Until};
use crate::mib;
use crate::support::Webhook;

const STEP: usize = 100_000;

pub fn run() {
    let webhook = Webhook::start(&[]);
    let reviews = [Traffic::admitted().review, Traffic::repaired().review];
    println!("| Reviews | Resident memory, MiB |\n|--:|--:|");
    for step in 1..=4 {
        Target::of(&webhook).measure(&reviews, r#""allowed":true"#, Until::Sent(STEP));
        println!("| {} | {:.1} |", step * STEP, mib(webhook.process.memory("VmRSS").unwrap()));
    }
}
