//! What the chart renders. `UPDATE_EXPECT=1` rewrites the files that are made from it.

use expect_test::expect_file;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::tools;
use crate::support::{Output, Process, repo_path};

fn helm_template(args: &[&str]) -> Output {
    let home = TempDir::new().unwrap();
    let mut helm = tools::kubernetes("helm", home.path());
    helm.args(["template", "sparkfit", "--namespace=sparkfit"])
        .arg(repo_path("manifests/chart"))
        .args(args);
    Process::run(&mut helm, "")
}

fn render(values: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(&helm_template(&["--set", values]).success()).unwrap()
}

fn hooks(objects: &[Value]) -> impl Iterator<Item = &Value> {
    let lists = objects.iter().filter_map(|each| each["webhooks"].as_array());
    lists.flatten()
}

fn pod_spec(objects: &[Value]) -> &Value {
    let deployment = objects.iter().find(|each| each["kind"] == "Deployment");
    &deployment.unwrap()["spec"]["template"]["spec"]
}

#[test]
fn install_yaml_is_current() {
    let rendered = helm_template(&["--set=createNamespace=true"]).success();
    expect_file![repo_path("manifests/install.yaml")].assert_eq(&rendered);
}

#[test]
fn cert_manager_yaml_is_current() {
    let args = ["--set=certificate.source=certManager", "--show-only=templates/cert-manager.yaml"];
    expect_file![repo_path("certs/cert-manager.yaml")].assert_eq(&helm_template(&args).success());
}

#[test]
fn it_renders_nothing_that_would_drift() {
    for source in ["builtIn", "certManager"] {
        let values = "monitoring.alerts=true,monitoring.serviceMonitor=true";
        let values = format!("{values},certificate.source={source}");
        let objects = render(&values);
        assert_eq!(objects, render(&values));
        assert!(hooks(&objects).all(|hook| hook["clientConfig"]["caBundle"].is_null()));
        assert!(objects.iter().all(|object| object["data"].is_null()));
    }
}

#[test]
fn only_new_submissions_fail_closed_and_never_in_warn_mode() {
    let closed = |values| -> Vec<Value> {
        let objects = render(values);
        let closed = hooks(&objects).filter(|hook| hook["failurePolicy"] != "Ignore");
        closed.map(|hook| hook["name"].clone()).collect()
    };
    let names = ["drivers", "submissions", "applications"].map(|it| format!("{it}.sparkfit.dev"));
    assert_eq!(closed("failClosed=true"), [&names[..], &names].concat());
    assert_eq!(closed("failClosed=true,webhooks.validating=false"), names);
    assert_eq!(closed("mode=enforce"), [""; 0]);
    assert_eq!(closed("failClosed=true,mode=warn"), [""; 0]);
}

#[test]
fn flags_and_rights_follow_the_values_that_need_them() {
    for (values, flags, may_resize) in [
        ("mode=enforce", &[][..], false),
        ("failClosed=true,rescue=true", &["--fail-closed", "--rescue"], true),
        ("failClosed=true,rescue=true,mode=warn", &["--mode=warn", "--rescue"], false),
    ] {
        let objects = render(values);
        let args = pod_spec(&objects)["containers"][0]["args"].as_array().unwrap();
        let last_usual = args.iter().position(|arg| arg == "--webhook-configuration=sparkfit");
        assert_eq!(args[last_usual.unwrap() + 1..], *flags);
        let rules: String = objects.iter().map(|it| it["rules"].to_string()).collect();
        assert_eq!(rules.contains("pods/resize"), may_resize, "{values}");
    }
}

#[test]
fn executors_and_servers_go_only_to_the_mutating_configuration() {
    let objects = render("mode=enforce");
    for name in ["executors.sparkfit.dev", "servers.sparkfit.dev"] {
        let named = hooks(&objects).filter(|hook| hook["name"] == name);
        let paths: Vec<_> = named.map(|hook| &hook["clientConfig"]["service"]["path"]).collect();
        assert_eq!(paths, ["/mutate"]);
    }
}

#[test]
fn a_namespace_selector_adds_to_the_exclusions() {
    let objects = render(
        "webhooks.excludedNamespaces={a},webhooks.hooks.applications=false,\
         webhooks.namespaceSelector.matchExpressions[0].key=team,\
         webhooks.namespaceSelector.matchExpressions[0].operator=Exists",
    );
    let selector = json!({"matchExpressions": [
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["a", "sparkfit"]},
        {"key": "team", "operator": "Exists"},
    ]});
    let selectors: Vec<_> = hooks(&objects).map(|it| &it["namespaceSelector"]).collect();
    assert_eq!(selectors, [&selector; 8]);
}

#[test]
fn network_and_scheduling_values_reach_the_pod() {
    let objects = render("hostNetwork=true,port=9443,listenAddress=::,priorityClassName=high");
    let pod = pod_spec(&objects);
    assert_eq!(pod["hostNetwork"], true);
    assert_eq!(pod["priorityClassName"], "high");
    assert_eq!(pod["containers"][0]["args"][1], "--listen=[::]:9443");
}

#[test]
fn with_cert_manager_it_mounts_the_secret_and_may_not_touch_the_bundle() {
    let objects = render("certificate.source=certManager");
    let certificate = objects.iter().find(|it| it["spec"]["dnsNames"].is_array());
    assert_eq!(
        pod_spec(&objects)["volumes"][0]["secret"]["secretName"],
        certificate.unwrap()["spec"]["secretName"]
    );
    for configuration in objects.iter().filter(|it| it["webhooks"].is_array()) {
        let source = &configuration["metadata"]["annotations"]["cert-manager.io/inject-ca-from"];
        assert_eq!(source, "sparkfit/sparkfit");
    }
    let rules: String = objects.iter().map(|it| it["rules"].to_string()).collect();
    assert!(!rules.contains("secrets") && !rules.contains("webhookconfigurations"));
}

#[test]
fn a_bad_value_is_an_error_that_names_it() {
    for (values, complaint) in [
        ("failclosed=true", "failclosed"),
        ("mode=audit", "/mode"),
        ("webhooks.timeoutSeconds=2", "/webhooks/timeoutSeconds"),
        ("certificate.lifetime=90d", "/certificate/lifetime"),
        ("certificate.source=ownSecret", "certificate.secretName"),
        ("service.type=ExternalName", "service.externalName"),
        ("hostNetwork=true", "the kubelet listens on 10250"),
        ("port=8080", "must differ"),
    ] {
        let output = helm_template(&["--set", values]);
        assert!(!output.status.success(), "{values}");
        assert!(output.stderr.contains(complaint), "{}", output.stderr);
    }
}

#[test]
fn the_network_policy_is_optional_and_never_shuts_the_api_server_out() {
    let policy = |values| render(values).into_iter().find(|it| it["kind"] == "NetworkPolicy");
    assert_eq!(policy("mode=enforce"), None);
    let refusal = helm_template(&["--set=networkPolicy.enabled=true"]).stderr;
    assert!(refusal.contains("needs networkPolicy.webhookFrom"), "{refusal}");
    let values =
        "networkPolicy.enabled=true,networkPolicy.webhookFrom[0].ipBlock.cidr=192.0.2.0/28";
    assert_eq!(
        policy(values).unwrap()["spec"]["ingress"],
        json!([
            {"ports": [{"port": "https"}], "from": [{"ipBlock": {"cidr": "192.0.2.0/28"}}]},
            {"ports": [{"port": "admin"}]},
        ])
    );
}
