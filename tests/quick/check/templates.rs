//! Manifests with `{{ ... }}` in them.

use sparkfit::entrances::files::template::mask;

use super::samples::{REFUSED, TEMPLATE, findings_of};
use crate::check::Folder;
use crate::support::assert_contains;

#[test]
fn tags_go_and_every_line_stays_where_it_was() {
    for (template, expected, has_gaps) in [
        ("a: {{ x }}g\nb: '{{ y | default(\"}\") }}'", "a: $?g\nb: '$?'", false),
        ("{{- if a }}\nb: 1\n{{- end }}\nc: 2", "\nb: 1\n\nc: 2", false),
        ("{% if a %}\nb: 1\n{% else %}\nb: 2\n{% endif %}\nc", "\nb: 1\n\n\n\nc", true),
        (
            "{{ if a }}\n{{ else }}\n{{ if b }}\nx\n{{ end }}\ny\n{{ end }}\nz",
            "\n\n\n\n\n\n\nz",
            true,
        ),
        ("a: {{ if b }}1g{{ else }}2g{{ end }}", "a: 1g$?", false),
        ("{{/* one\ntwo */}}\n{{ $a := 1 }}\nb", "\n\n\nb", false),
        ("a: {{ toYaml .b | nindent 2 }}", "a: ", true),
        ("a:\n  {{ include \"b\" . }}", "a:\n  ", true),
        ("a: {{ b }} {{ c", "a: $? {{ c", false),
    ] {
        let (masked, rendering) = mask(template).unwrap();
        assert_eq!((masked.as_str(), rendering.has_gaps), (expected, has_gaps), "{template}");
    }
    assert_eq!(mask("a: {b: {c: 1}}"), None);
}

#[test]
fn a_templated_value_is_unknown_and_the_rest_is_judged() {
    let judged = |old, new| findings_of("job.yaml", &TEMPLATE.replace(old, new));
    assert_eq!(judged("", ""), [format!("{REFUSED}, warned unreadable-value")]);
    for unknown in
        ["{{ .Values.cores }}", "\"{{ cores }}\"", "{{ if a }}4{{ else }}1{{ end }}", "${CORES}"]
    {
        assert_eq!(judged("4", unknown), ["warned unreadable-value"], "{unknown}");
    }
}

#[test]
fn a_field_that_a_template_may_fill_in_is_not_taken_for_absent() {
    let range = "kind: LimitRange\nmetadata: {name: r}\nspec: {limits: [{type: Container, default: {memory: 512Mi}}]}\n---\n";
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n      \
        - command: [spark-submit, --master, local, --driver-memory, 2g, a.py]\n        resources:\n";
    let plain = findings_of("a.yaml", &format!("{range}{deployment}"));
    assert_eq!(plain, ["refused heap-over-limit"]);
    let templated = format!("{range}{deployment}{{{{ toYaml .Values.resources | indent 10 }}}}\n");
    assert_eq!(findings_of("a.yaml", &templated), ["warned unreadable-value"]);
}

#[test]
fn a_template_that_cannot_be_read_says_how_to_render_it() {
    let folder =
        Folder::with(&[("job.yaml", &TEMPLATE.replace("spec:", "{{ .key }} a: b: c\nspec:"))]);
    let output = folder.check("job.yaml");
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&output.stderr, "job.yaml, line 5: not judged");
    assert_contains(&output.stderr, "helm template CHART | sparkfit check -");
}
