//! Traffic from real Spark.

use std::fmt::Write;

use expect_test::expect_file;

use super::{said, summary};
use crate::support::objects::patched;
use crate::support::{Webhook, recordings, repo_path};

#[test]
fn every_recorded_executor_gets_its_expected_result() {
    let webhook = Webhook::start(&[]);
    for job in recordings::jobs().iter().filter(|job| !job.expect.executor.is_null()) {
        let mut review = job.review("executor-pod").unwrap();
        let response = webhook.review("/mutate", &review);
        assert_eq!(response["allowed"], true, "{}", job.name);
        let pod = patched(&review["request"]["object"], &response);
        job.assert_executor(&pod);

        review["request"]["object"] = pod;
        assert!(webhook.review("/mutate", &review)["patch"].is_null(), "{}", job.name);
        assert_eq!(summary(&webhook.review("/validate", &review)), "admitted", "{}", job.name);
    }
}

#[test]
fn no_step_of_a_healthy_job_is_refused_even_with_nothing_to_look_up() {
    let webhook = Webhook::start(&[]);
    for job in
        recordings::jobs().iter().filter(|job| job.expect.submit == recordings::Submit::Admit)
    {
        for (step, review) in job.reviews() {
            let response = webhook.review("/mutate", &review);
            assert!(
                response["allowed"] == true && response["patch"].is_null(),
                "{} {step}",
                job.name
            );
        }
    }
}

#[test]
fn pods_get_the_golden_messages() {
    let webhook = Webhook::start(&[]);
    let mut messages = String::new();
    for job in recordings::jobs() {
        for (step, review) in job.reviews().iter().filter(|(step, _)| step.ends_with("-pod")) {
            let response = webhook.review("/mutate", review);
            if summary(&response) != "admitted" {
                writeln!(
                    messages,
                    "# {} {step}: {}\n{}\n",
                    job.name,
                    summary(&response),
                    said(&response)
                )
                .unwrap();
            }
        }
    }
    expect_file![repo_path("tests/fixtures/messages/recorded-pods.txt")].assert_eq(&messages);
}
