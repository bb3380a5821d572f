//! Larger reviews, and many of them.

use serde_json::{Value, json};

use crate::load::{ROUND, ROUNDS, Target, Traffic, Until};
use crate::support::{Webhook, recordings};
use crate::{median, mib};

pub fn run() {
    by_size();
    over_time();
}

/// Grown by variables, which unlike most of a pod have to be read.
fn grown(review: &Value, times: usize) -> Value {
    let (mut grown, size) = (review.clone(), review.to_string().len());
    let var = |index| json!({"name": format!("SETTING_{index:06}"), "value": "-Dsome.property=some-value"});
    let count = size * (times - 1) / (var(0).to_string().len() + 1);
    grown["request"]["object"]["spec"]["containers"][0]["env"]
        .as_array_mut()
        .unwrap()
        .extend((0..count).map(var));
    grown
}

fn by_size() {
    let webhook = Webhook::start(&[]);
    let review = recordings::job("three-executors").review("executor-pod").unwrap();
    let reviews = [1, 10].map(|times| [grown(&review, times)]);
    let measure =
        |reviews: &[Value; 1]| Target::of(&webhook).measure(reviews, r#""allowed":true"#, ROUND);
    let rounds = [(); ROUNDS].map(|()| reviews.each_ref().map(measure));
    println!("| Review, kB | CPU time, µs | p50, ms |\n|--:|--:|--:|");
    for (index, [review]) in reviews.iter().enumerate() {
        let micros = median(rounds.iter().map(|round| 1e6 / round[index].per_cpu_second));
        let p50 = median(rounds.iter().map(|round| round[index].p50_ms));
        println!("| {:.1} | {micros:.0} | {p50:.2} |", review.to_string().len() as f64 / 1000.0);
    }
}

fn over_time() {
    let webhook = Webhook::start(&[]);
    let reviews = [Traffic::admitted().reviews, Traffic::repaired().reviews].concat();
    println!("\n| Reviews | Resident memory, MiB |\n|--:|--:|");
    for step in 1..=4 {
        Target::of(&webhook).measure(&reviews, r#""allowed":true"#, Until::Sent(250_000));
        println!("| {} | {:.1} |", step * 250_000, mib(webhook.process.memory("VmRSS").unwrap()));
    }
}
