//! Bodies that are not reviews, and reviews that are odd.

use serde_json::{Value, json};

use super::{said, summary};
use crate::support::objects::{
    creation, healthy_executor, kubeflow, merged, throttled_executor, with_var,
};
use crate::support::{Webhook, assert_contains, recordings};

#[test]
fn a_body_that_is_no_review_gets_a_400_that_names_the_cause() {
    let webhook = Webhook::start(&[]);
    let deep_field =
        format!(r#"{{"request": {{"uid": "1", "x": {}{}}}}}"#, "[".repeat(600), "]".repeat(600));
    for (body, cause) in [
        (&b""[..], "not JSON"),
        (b"{\"request\": ", "not JSON"),
        (br#"{"a":hunter2}"#, "not JSON"),
        (br#"{"a":"hunter2\q"}"#, "not JSON"),
        (b"\xff\xfe", "not UTF-8"),
        (b"\"hunter2\"", "not an AdmissionReview"),
        (b"{}", "it has no request"),
        (br#"{"kind": "Pod"}"#, "it has another kind"),
        (br#"{"request": {}}"#, "it has no request.uid"),
        (br#"{"request": {"uid": "1", "dryRun": "hunter2"}}"#, "expected a boolean"),
        ("[".repeat(100_000).as_bytes(), "nested too deeply"),
        (deep_field.as_bytes(), "nested too deeply"),
    ] {
        let (status, text) = webhook.post("/mutate", body);
        assert_eq!(status, 400, "{text}");
        assert_contains(&text, cause);
        assert!(!text.contains("hunt") && !text.contains("ter2"), "{text}");
    }
}

#[test]
fn an_odd_review_gets_a_proper_response() {
    let webhook = Webhook::start(&[]);
    let odd = |patch: Value| {
        summary(&webhook.review(
            "/mutate",
            &merged(creation(&throttled_executor()), &json!({"request": patch})),
        ))
    };
    let repaired = "repaired cores-over-limit";
    assert_eq!(
        odd(json!({"kind": null, "operation": null, "userInfo": null, "namespace": null})),
        repaired
    );
    assert_eq!(odd(json!({"new": 1e300, "object": {"spec": {"new": [[{}]]}}})), repaired);
    assert_eq!(
        odd(json!({"object": {"metadata": {"annotations": {"a": "x".repeat(3 << 20)}}}})),
        repaired
    );
    assert_eq!(odd(json!({"object": null})), "admitted");
    assert_eq!(odd(json!({"object": {"spec": null}})), "admitted");
    assert_eq!(odd(json!({"object": {"spec": {"containers": 7}}})), "warned unreadable-value");
    assert_eq!(
        odd(json!({"object": {"spec": {"unknown": vec![0; 400_000]}}})),
        "refused unreadable-value"
    );
    assert_eq!(
        odd(json!({"object": {"spec": {"containers": vec![json!({}); 1001]}}})),
        "refused unreadable-value"
    );
    assert_eq!(webhook.verdict(&kubeflow(&json!({"arguments": vec![0; 30_000]}))), "admitted");
}

#[test]
fn an_application_nested_up_to_the_limit_gets_an_answer() {
    let webhook = Webhook::start(&[]);
    let review = creation(&kubeflow(&json!({"volumes": "HERE"}))).to_string();
    for (depth, is_read) in [(100, true), (120, true), (480, false)] {
        let nested = format!(r#"[{{"a": {}"hunter2"{}}}]"#, "[".repeat(depth), "]".repeat(depth));
        let (status, text) =
            webhook.post("/mutate", review.replace(r#""HERE""#, &nested).as_bytes());
        assert_eq!(status, 200, "{text}");
        let response = &serde_json::from_str::<Value>(&text).unwrap()["response"];
        assert_eq!(summary(response), if is_read { "admitted" } else { "warned unreadable-value" });
    }
}

#[test]
fn references_that_double_at_each_step_are_not_expanded() {
    let webhook = Webhook::start(&[]);
    let mut pod = with_var(healthy_executor(), json!({"name": "A", "value": "x".repeat(1000)}));
    for _ in 0..60 {
        pod = with_var(pod, json!({"name": "A", "value": "$(A)$(A)"}));
    }
    let response =
        webhook.create(&with_var(pod, json!({"name": "_JAVA_OPTIONS", "value": "$(A)"})));
    assert_eq!(summary(&response), "refused unreadable-value");
    assert!(said(&response).len() < 1000, "nothing that was expanded is repeated");
}

#[test]
fn settings_that_cannot_be_parsed_are_refused_only_past_a_limit() {
    let webhook = Webhook::start(&[]);
    let mut review = recordings::job("conf-cores-over-limit").review("driver-conf").unwrap();
    for (properties, verdict) in [
        (r"spark.executor.cores=\uZZZZ".into(), "warned"),
        ("spark.a=b\n".repeat(200_000), "refused"),
    ] {
        review["request"]["object"]["data"]["spark.properties"] = Value::String(properties);
        assert_eq!(
            summary(&webhook.review("/mutate", &review)),
            format!("{verdict} unreadable-value")
        );
    }
}
