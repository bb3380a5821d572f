//! Files that are made from the code, or must agree with it. `UPDATE_EXPECT=1` rewrites the CRD.

use std::fs;

use expect_test::expect_file;

use jiff::Timestamp;
use sparkfit::policy;

use crate::support::repo_path;

#[test]
fn the_crd_is_current() {
    let yaml = serde_saphyr::to_string(&policy::definition()).unwrap();
    let text = format!("# Generated from src/policy by `UPDATE_EXPECT=1 cargo test`.\n{yaml}");
    expect_file![repo_path("manifests/chart/templates/crd.yaml")].assert_eq(&text);
}

#[test]
fn the_example_policies_load_and_have_no_lint() {
    for entry in fs::read_dir(repo_path("manifests/policies")).unwrap() {
        let policies = policy::parse(&fs::read_to_string(entry.unwrap().path()).unwrap()).unwrap();
        assert_eq!(policies.lint(Timestamp::MIN), []);
    }
}
