//! The kubelet's messages are as pkg/kubelet/eviction words them.

use serde_json::{Value, json};
use sparkfit::amount::{Amount, Memory};

use crate::check::Folder;
use crate::support::assert_contains;
use crate::support::objects::{client_driver, executor, merged, policy};

fn pod(requests: &Value, limits: &Value) -> Value {
    let mut pod = executor("1", "512m", "1", "896Mi");
    let resources = &mut pod["spec"]["containers"][0]["resources"];
    *resources = merged(resources.take(), &json!({"requests": requests, "limits": limits}));
    pod
}

/// The message, and the one fix. The policy shows that nothing makes more of it than a warning.
#[track_caller]
fn explained(pod: &Value, message: &str) -> (String, String) {
    let name = pod["spec"]["containers"][0]["name"].as_str().unwrap();
    let ended =
        json!({"name": name, "state": {"terminated": {"exitCode": 137, "reason": "Error"}}});
    let message = message.replace("SPARK", name);
    let status = json!({"phase": "Failed", "reason": "Evicted", "message": message, "containerStatuses": [ended]});
    let folder = Folder::with(&[]);
    folder.write("pod.json", merged(pod.clone(), &json!({"status": status})).to_string());
    folder.write(
        "policy.json",
        policy("strict", &json!({"checks": {"evicted": "deny"}})).to_string(),
    );
    let result = folder.result("--policy policy.json pod.json");
    assert!(!result.to_string().contains("oom-killed"), "{result}");
    let mut findings = result["findings"].as_array().unwrap().iter();
    let finding = findings.find(|it| it["check"] == "evicted").unwrap();
    assert_eq!(finding["outcome"], "warned");
    let [fix] = &finding["fixes"].as_array().unwrap()[..] else { panic!("{finding}") };
    (finding["message"].as_str().unwrap().into(), fix.as_str().unwrap().into())
}

#[test]
fn each_shortage_is_named_with_one_fix() {
    let none = json!({});
    let (plain, limited) = (pod(&none, &none), pod(&none, &json!({"ephemeral-storage": "3Gi"})));
    let low_disk = "The node was low on resource: ephemeral-storage. Threshold quantity: 10Gi, available: 9Gi. ";
    let low_memory =
        "The node was low on resource: memory. Threshold quantity: 100Mi, available: 88Mi. ";
    let volume = "Usage of EmptyDir volume \"spark-local-dir-1\" exceeds the limit \"2Gi\". ";
    let used = format!(
        "{low_disk}Container SPARK was using 30Gi, request is 0, has larger consumption of ephemeral-storage. "
    );
    for (pod, message, cause, fix) in [
        (
            &limited,
            "Container SPARK exceeded its local ephemeral storage limit \"3Gi\". ",
            "limit of 3Gi",
            "resources.limits.ephemeral-storage: \"6Gi\" in the executor pod template",
        ),
        (
            &plain,
            "Container logs exceeded its local ephemeral storage limit \"1Gi\". ",
            "container logs",
            "spec.containers[logs].resources.limits.ephemeral-storage: \"2Gi\"",
        ),
        (
            &plain,
            volume,
            "sizeLimit of 2Gi",
            "--conf spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1.options.sizeLimit=4Gi",
        ),
        (
            &limited,
            volume,
            "volume spark-local-dir-1",
            "resources.limits.ephemeral-storage: \"7Gi\"",
        ),
        (
            &plain,
            low_disk,
            "its node ran out of disk",
            "resources.requests.ephemeral-storage: \"10Gi\"",
        ),
        (&plain, &used, "It requests none", "resources.requests.ephemeral-storage: \"60Gi\""),
        (&limited, &used, "It requests 3Gi", "more disk to be reserved"),
        (&plain, low_memory, "did not cause that", "more memory to be reserved"),
        (
            &pod(&none, &json!({"memory": "1408Mi"})),
            low_memory,
            "only 896 MiB of its limit of 1408 MiB",
            "spark.executor.memoryOverhead by 512m",
        ),
        (
            &plain,
            "Pod was rejected: The node had condition: [DiskPressure]. ",
            "before it started",
            "leave the job as it is",
        ),
        (&plain, "The node was low on resource: pids. ", "resource: pids", "describe node"),
        (&plain, "", "gave no reason", "describe node"),
    ] {
        let said = explained(pod, message);
        assert_contains(&said.0, cause);
        assert_contains(&said.1, fix);
    }
    let total = "Pod ephemeral local storage usage exceeds the total limit of containers 20Gi. ";
    let own = explained(&client_driver(&["spark-submit", "app.py"]), total);
    assert_eq!(own.1, "resources.limits.ephemeral-storage: \"40Gi\"");
}

#[test]
fn the_kubelets_words_stay_text() {
    let hostile = format!(
        "Usage of EmptyDir volume \"$(id)\u{1b}[2J\" exceeds the limit \"1Gi\".\n{}",
        "x".repeat(9000)
    );
    let (message, fix) = explained(&pod(&json!({}), &json!({})), &hostile);
    assert!(message.len() < 600 && !message.contains(char::is_control), "{message}");
    assert!(!fix.contains("$("), "{fix}");
}

#[test]
fn the_fix_for_a_full_disk_holds_more_than_what_ran_out_and_is_a_size_that_kubernetes_takes() {
    for seed in 0..30 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [request, used] = [rng.u64(1..9000), rng.u64(9000..90_000)];
        let limit = rng.bool().then(|| used + rng.u64(..90_000));
        let disk =
            |mib: Option<u64>| json!({"ephemeral-storage": mib.map(|mib| format!("{mib}Mi"))});
        let (message, too_little) = match limit.filter(|_| rng.bool()) {
            Some(limit) => (
                format!(
                    "Container SPARK exceeded its local ephemeral storage limit \"{limit}Mi\". "
                ),
                limit,
            ),
            None => (
                format!(
                    "The node was low on resource: ephemeral-storage. Container SPARK was using {used}Mi, request is {request}Mi, has larger consumption of ephemeral-storage. "
                ),
                used,
            ),
        };
        let (_, fix) = explained(&pod(&disk(Some(request)), &disk(limit)), &message);
        let set = |side: &str| {
            let (_, rest) = fix.split_once(&format!("resources.{side}.ephemeral-storage: \""))?;
            Some(Memory::from_quantity(rest.split('"').next()?)?.whole_mib())
        };
        let [new_request, new_limit] = [set("requests"), set("limits")];
        assert!(new_request.max(new_limit) >= Some(too_little), "{message} {fix}");
        let (new_request, new_limit) = (new_request.unwrap_or(request), new_limit.or(limit));
        assert!(
            new_request >= request
                && new_limit >= limit
                && new_limit.is_none_or(|it| new_request <= it),
            "{message} {fix}"
        );
    }
}

#[test]
fn a_doubled_volume_fits_in_the_disk_limit_that_the_fix_leaves() {
    for seed in 0..20 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (size, limit) = (rng.u64(1..9000), rng.bool().then(|| rng.u64(1..20_000)));
        let disk = json!({"ephemeral-storage": limit.map(|mib| format!("{mib}Mi"))});
        let message =
            format!("Usage of EmptyDir volume \"scratch\" exceeds the limit \"{size}Mi\". ");
        let (_, fix) = explained(&pod(&json!({}), &disk), &message);
        let after = |lead: &str| {
            let text = fix.split_once(lead)?.1.split(['"', ')']).next()?;
            Some(Memory::from_quantity(text)?.whole_mib())
        };
        assert_eq!([after("sizeLimit: \""), after("sizeLimit=")], [Some(2 * size); 2], "{fix}");
        let new_limit = after("limits.ephemeral-storage: \"").or(limit);
        assert!(new_limit >= limit && new_limit.is_none_or(|it| it > 2 * size), "{fix}");
    }
}
