//! Which pods belong to one job.

use serde_json::{Value, json};
use sparkfit::jobs::{JobName, without_stamps};

use super::replica::{driver, executor, owned_by, parsed, with};
use crate::support::Webhook;
use crate::support::objects::{creation, merged, policy, throttled_executor};

fn name(pod: Value, labels: &Value) -> String {
    JobName::of_pod(&parsed(&with(pod, &json!({"labels": labels})))).to_string()
}

#[test]
fn a_stamp_at_either_end_is_dropped() {
    for stamp in [
        "2027-01-02",
        "20270102",
        "2027_01_02",
        "2027.01.02",
        "02-01-2027",
        "2027-01",
        "2027010203",
        "202701020304",
        "20270102-030405",
        "20270102t030405z",
        "2027-01-02t03-04-05",
        "2027-01-02t03-04-05-00-00",
        "2027-01-02-03",
        "2027-01-02-03-04-05-123456",
        "03-04-05",
        "1798859045",
        "1798859045123",
        "1798859045123456789",
        "3f2504e0-4f89-11d3-9a0c-0305e82c3301",
        "3f2504e04f8911d39a0c0305e82c3301",
        "9c1e77ab",
        "2027-01-02-9c1e77ab",
    ] {
        for job in ["clicks", "shard-2", "etl_v2.daily"] {
            for dated in [
                format!("{job}-{stamp}"),
                format!("{stamp}_{job}"),
                format!("{stamp}-{job}-{stamp}"),
            ] {
                assert_eq!(without_stamps(&dated), job, "{dated}");
            }
        }
        for nothing_else in
            [stamp.to_owned(), format!("spark-{stamp}"), format!("arrow-spark-{stamp}")]
        {
            assert_eq!(without_stamps(&nothing_else), nothing_else);
        }
    }
    for own in [
        "shard-2",
        "top-1000",
        "census-2020",
        "customer-87654321",
        "deadbeef-etl",
        "a-2027-01-02-b",
        "q4-10-20",
        "é-1",
    ] {
        assert_eq!(without_stamps(own), own);
    }
}

#[test]
fn a_label_of_ones_own_and_an_id_are_never_changed() {
    let dated = "clicks-2027-01-02";
    assert_eq!(name(driver("d"), &json!({"spark-app-name": dated})), "clicks");
    assert_eq!(name(driver("d"), &json!({"sparkoperator.k8s.io/app-name": dated})), "clicks");
    assert_eq!(name(driver("d"), &json!({"sparkfit.dev/job": dated})), dated);
    assert_eq!(
        name(driver("d"), &json!({"spark-app-name": null, "spark-app-selector": dated})),
        dated
    );
    assert_eq!(
        name(executor("e", 1), &json!({"sparkoperator.k8s.io/connect-name": "sales"})),
        "sales"
    );
}

#[test]
fn under_a_tools_default_a_job_is_named_for_its_program_or_its_drivers_pod() {
    let default = json!({"spark-app-name": "arrow-spark"});
    let running = |class: &str, file: &str| {
        let mut pod = driver("arrow-spark-0123456789abcdef-driver");
        pod["spec"]["containers"][0]["args"] =
            json!(["driver", "--properties-file", "p", "--class", class, file, "--class", "x"]);
        name(pod, &default)
    };
    assert_eq!(running("com.example.Clicks", "local:///app.jar"), "com-example-clicks");
    assert_eq!(
        running("org.apache.spark.deploy.PythonRunner", "s3a://jobs/clicks.py"),
        "clicks-py"
    );
    assert_eq!(name(owned_by("jupyter-alice", executor("e", 1)), &default), "jupyter-alice");
    assert_eq!(name(executor("e", 1), &default), "spark-1");
}

#[test]
fn an_exemption_matches_either_form() {
    let exempt = |job: &str| json!({"namespace": "default", "job": job, "reason": "a trial", "checks": ["cores-over-limit"]});
    let exemptions = json!({"exemptions": [exempt("clicks"), exempt("views-2027-01-02")]});
    let webhook = Webhook::with_policies(&[policy("rules", &exemptions)], &[]);
    for (job, is_exempt) in
        [("clicks-2027-01-03", true), ("views-2027-01-02", true), ("views-2027-01-03", false)]
    {
        let mut review = creation(&merged(
            throttled_executor(),
            &json!({"metadata": {"labels": {"spark-app-name": job}}}),
        ));
        review["request"]["namespace"] = "default".into();
        assert_eq!(webhook.review("/mutate", &review)["patch"].is_null(), is_exempt, "{job}");
    }
}
