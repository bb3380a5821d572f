//! A kubeconfig's mistakes are located, and its secrets are never repeated.

use std::fs;

use tempfile::NamedTempFile;

use crate::support::{Process, assert_contains, sparkfit};

const SECRET: &str = "hunter2";
const HEAD: &str = "\
clusters: [{name: c, cluster: {server: 'http://127.0.0.1:1'}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
current-context: c
users:
- name: u
";

#[test]
fn no_mistake_prints_a_token() {
    let plugin = |script: &str| {
        format!(
            "  user:\n    exec: {{apiVersion: client.authentication.k8s.io/v1, command: /bin/sh, \
             args: [-c, '{script}'], env: [{{name: KEY, value: {SECRET}}}]}}\n"
        )
    };
    for (user, cause) in [
        (format!("  user:\n    token: {SECRET}\n   misaligned: true\n"), "a mistake at line 8"),
        (format!("  user:\n    token: \"{SECRET}\n"), "a mistake at line "),
        (format!("  user: {SECRET}\n"), "a mistake at line 6"),
        (plugin("echo $KEY; exit 3"), "the credential plugin ended with exit status: 3"),
        (plugin("echo \"status: [$KEY\""), "the credential plugin's output has a mistake"),
    ] {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, format!("{HEAD}{user}")).unwrap();
        let path = file.path().to_str().unwrap();
        let serve = ["serve", "--tls-cert=none", "--tls-key=none", "--kubeconfig", path];
        for args in [&serve[..], &["audit", "--kubeconfig", path], &["audit"]] {
            let output = Process::run(sparkfit().env("KUBECONFIG", path).args(args), "");
            assert!(!output.status.success());
            assert_contains(&output.stderr, cause);
            assert!(!output.stderr.contains(SECRET), "{args:?}: {}", output.stderr);
        }
    }
}
