//! YAML's values and lines, against serde-saphyr's own reading of the same events.

use std::fmt::Write;
use std::fs;

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned};
use sparkfit::manifest::yaml;

use crate::support::{assert_contains, repo_path};

/// Each document with its line, or `None` for an error.
type Reading = Option<Vec<(u64, Value)>>;

fn ours(text: &str) -> Reading {
    Some(yaml::objects(text).ok()?.into_iter().map(|it| (it.line, it.value)).collect())
}

fn theirs(text: &str) -> Reading {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
    };
    let documents: Vec<Spanned<Value>> =
        serde_saphyr::from_str_multiple_with_options(text, options).ok()?;
    Some(documents.into_iter().map(|it| (it.referenced.line(), it.value)).collect())
}

#[test]
fn scalars_have_the_same_types() {
    const PIECES: [&str; 24] = [
        "0",
        "1",
        "9",
        "18446744073709551616",
        "-",
        "+",
        ".",
        "_",
        "e",
        "E",
        "0x",
        "0o",
        "0b",
        "0X",
        "f",
        "g",
        "Mi",
        "no",
        "true",
        "NULL",
        "~",
        "inf",
        "nan",
        "é",
    ];
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..5000 {
        let scalar: String =
            (0..random.usize(..5)).map(|_| random.choice(PIECES).unwrap()).collect();
        let text = format!("plain: {scalar}\nquoted: '{scalar}'\ntagged: !!str {scalar}\n");
        let mut expected = theirs(&text);
        // JSON has no infinity. The library respells it, and we keep what was written.
        if let Some([(_, value)]) = expected.as_deref_mut()
            && [".inf", "-.inf", ".nan"].iter().any(|word| value["plain"] == *word)
        {
            value["plain"] = scalar.into();
        }
        assert_eq!(ours(&text), expected, "{text}");
    }
}

#[test]
fn documents_anchors_merges_and_tags_are_the_same() {
    for text in [
        "",
        "# only a comment",
        "\u{feff}a: 1",
        "\n# first\n---\n\na: 1\n---\n---\n~\n...\n%YAML 1.2\n--- {b: 2}\n",
        "a: 1\na: 2\n1: x\n1.50: y\ntrue: z\n'<<': quoted",
        "a: &x {b: &y [1, 2]}\nc: *x\nd: *y\n&k e: 1\nf: *k\ng: &x again\nh: *x",
        "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b], z: 3}",
        "a: &a {x: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: *b}\nd: {<<: null}",
        "a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc:\n  <<: *a\n  <<: *b\n",
        "a: !!int '2'\nb: !!float 1.5\nc: !!bool 'true'\nd: !!null ''\ne: ! 2\nf: !Ref name\ng: !If [1]",
        "a: |\n  1\nb: >-\n  2\nc: \"\\u00e9\"\nd: |-\ne: {f, g: }",
        "a: {<<: 1}",
        "a: !!int b",
        "a: 1\n: 2",
        "a: &a [*a]",
        "a: &a 1\n---\nb: *a",
        "a: *unknown",
        "a: {{ b }}",
        "a: [1,\nb: }",
        "a: 1\n\tb: 2",
        "a: 'open",
    ] {
        assert_eq!(ours(text), theirs(text), "{text}");
    }
}

#[test]
fn the_projects_own_manifests_are_the_same() {
    for path in
        ["manifests/install.yaml", "manifests/chart/values.yaml", "benches/inputs/kubeflow.yaml"]
    {
        let text = fs::read_to_string(repo_path(path)).unwrap();
        assert_eq!(ours(&text).unwrap(), theirs(&text).unwrap(), "{path}");
    }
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
        assert_contains(&yaml::objects(&text).err().unwrap().cause, cause);
    }
    assert!(yaml::objects(&format!("a: {}1{}", "[".repeat(63), "]".repeat(63))).is_ok());
}

#[test]
fn an_error_has_its_line_and_quotes_nothing() {
    for fault in
        ["*hunter2", "!hunter2!x y", "\"hunter2\\q\"", "hunter2: x", "{[hunter2]: x}", "@hunter2"]
    {
        let error = yaml::objects(&format!("a: 1\nb: {fault}\n")).err().unwrap();
        assert!(error.line == 2 && !error.cause.contains("hunter2"), "{fault}: {error}");
    }
}
