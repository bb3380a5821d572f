//! Ordinary inputs, and the same grown tenfold in the part that costs most to read.

use std::fs;

use serde_json::{Value, json};

use crate::support::objects::merged;
use crate::support::{recordings, repo_path};

/// Recorded jobs with no finding, and with more cores than their CPU limit.
pub const HEALTHY_JOB: &str = "pyspark-off-heap";
pub const THROTTLED_JOB: &str = "cores-over-limit-spark4";

const FILLER: &str = "-Dsome.property=some-value";

pub fn recorded(job: &str, step: &str) -> Value {
    recordings::job(job).review(step).unwrap()
}

/// A file of `benches/inputs`. Each is healthy, at 2 cores on 2 CPUs.
pub fn file(name: &str) -> String {
    fs::read_to_string(repo_path("benches/inputs").join(name)).unwrap()
}

/// Kubeflow's SparkApplication, whose executors have this many cores on 2 CPUs.
pub fn application(cores: u32) -> Value {
    let application = serde_saphyr::from_str(&file("kubeflow.yaml")).unwrap();
    merged(application, &json!({"spec": {"executor": {"cores": cores}}}))
}

/// A review of ten times the size.
pub fn tenfold_review(review: &Value) -> Value {
    let mut review = review.clone();
    let added = 9 * size(&review);
    let objects = ["object", "oldObject"].map(|field| format!("/request/{field}"));
    let objects: Vec<_> =
        objects.iter().filter(|at| review.pointer(at).is_some_and(Value::is_object)).collect();
    for at in &objects {
        grow(review.pointer_mut(at).unwrap(), added / objects.len());
    }
    review
}

pub fn tenfold(object: &Value) -> Value {
    let mut grown = object.clone();
    grow(&mut grown, 9 * size(object));
    grown
}

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Adds variables to a pod and settings to anything else, since those have to be read.
fn grow(object: &mut Value, bytes: usize) {
    let key = |index| format!("spark.hadoop.setting{index:06}");
    if object["kind"] == "Pod" {
        let var = |index| json!({"name": format!("SETTING_{index:06}"), "value": FILLER});
        let env = object["spec"]["containers"][0]["env"].as_array_mut().unwrap();
        env.extend((0..bytes / (size(&var(0)) + 1)).map(var));
    } else if let Some(Value::String(properties)) = object.pointer_mut("/data/spark.properties") {
        let line = |index| format!("{}={FILLER}\n", key(index));
        properties.extend((0..bytes / (line(0).len() + 1)).map(line));
    } else {
        let settings = object["spec"]["sparkConf"].as_object_mut().unwrap();
        let count = bytes / (size(&json!({key(0): FILLER})) - 1);
        settings.extend((0..count).map(|index| (key(index), FILLER.into())));
    }
}
