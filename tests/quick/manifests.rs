//! Files that are made from the code, or must agree with it. `UPDATE_EXPECT=1` rewrites the CRD.

use expect_test::expect_file;

use sparkfit::policy;

use crate::support::repo_path;

#[test]
fn the_crd_is_current() {
    let yaml = serde_saphyr::to_string(&policy::definition()).unwrap();
    let text = format!("# Generated from src/policy by `UPDATE_EXPECT=1 cargo test`.\n{yaml}");
    expect_file![repo_path("manifests/chart/templates/crd.yaml")].assert_eq(&text);
}
