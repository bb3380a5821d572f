//! How YAML is read: its values, its limits and its errors.

use std::fmt::Write;

use serde_json::json;
use sparkfit::manifest::yaml;

use crate::support::assert_contains;

#[test]
fn values_are_those_that_kubectl_would_send() {
    for (text, expected) in [
        ("\u{feff}a: 1\na: 2\n1: x\non: z", json!({"a": 2, "1": "x", "on": "z"})),
        ("a: [1.5, '2', 2Gi, 1e3, ~, .inf]", json!({"a": [1.5, "2", "2Gi", 1000.0, null, ".inf"]})),
        (
            "a: &a {x: 1, y: 1}\nb: {x: 2, <<: *a}",
            json!({"a": {"x": 1, "y": 1}, "b": {"x": 2, "y": 1}}),
        ),
        ("a: [yes, No, on, 'yes', 010]", json!({"a": [true, false, true, "yes", 8]})),
        ("a: !Ref name\nb: !!str 2", json!({"a": "name", "b": "2"})),
    ] {
        assert_eq!(yaml::items(text).unwrap()[0].value, expected, "{text}");
    }
}

#[test]
fn each_document_has_its_line_and_empty_ones_are_left_out() {
    let items = yaml::items("\n# first\n---\n\na: 1\n---\n---\n~\n--- {b: 2}\n").unwrap();
    assert_eq!(items.iter().map(|item| item.line).collect::<Vec<_>>(), [5, 9]);
}

#[test]
fn many_merges_and_many_documents_are_within_the_limits() {
    let text = format!("a: &a {{x: 1}}\nb: [{}]\n---\n", "{<<: *a},".repeat(200));
    assert_eq!(yaml::items(&text.repeat(60)).unwrap().len(), 60);
    assert_eq!(yaml::items(&"a: 1\n---\n".repeat(2000)).unwrap().len(), 2000);
}

#[test]
fn aliases_get_round_no_limit() {
    let chain = |link: fn(usize) -> String| {
        (1..200).fold("a0: &a0 x\n".to_owned(), |mut text, n| {
            writeln!(text, "a{n}: &a{n} {}", link(n - 1)).unwrap();
            text
        })
    };
    let repeated = format!("a: &a {}\nb: [{}]", "x".repeat(10_000), "*a,".repeat(1000));
    for (text, cause) in [
        (chain(|n| format!("[*a{n}]")), "64 levels"),
        (chain(|n| format!("[*a{n}, *a{n}]")), "aliases expanded"),
        (chain(|n| format!("{{a: *a{n}, b: *a{n}}}")), "aliases expanded"),
        (repeated, "aliases expanded"),
        (format!("a: {}1{}", "[".repeat(64), "]".repeat(64)), "64 levels"),
    ] {
        assert_contains(&yaml::items(&text).err().unwrap().cause, cause);
    }
    assert!(yaml::items(&format!("a: {}1{}", "[".repeat(63), "]".repeat(63))).is_ok());
}

#[test]
fn an_error_has_its_line_and_quotes_nothing() {
    for fault in
        ["*hunter2", "!hunter2!x y", "\"hunter2\\q\"", "hunter2: x", "{[hunter2]: x}", "@hunter2"]
    {
        let error = yaml::items(&format!("a: 1\nb: {fault}\n")).err().unwrap();
        assert!(error.line == 2 && !error.cause.contains("hunter2"), "{fault}: {error}");
    }
}
