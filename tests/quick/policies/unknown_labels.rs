use proptest::prelude::*;
use serde_json::{Value, json};
use sparkfit::namespace::{Labels, NAME_LABEL, Namespace};
use sparkfit::policy::Policies;

use super::{Place, policies};
use crate::support::{assert_contains, for_all};

fn refuses(policies: &Policies, labels: &Labels, cores: u32) -> bool {
    let labels: Vec<_> = labels.iter().map(|(key, value)| (&**key, &**value)).collect();
    let place = Place { namespace: "etl", labels: &labels, job: None };
    place.judge(policies, &format!("executor.cores={cores}")).refuses()
}

fn settled(policies: &Policies, cores: u32) -> Result<bool, String> {
    let judge =
        |namespace: &Namespace| refuses(policies, namespace.labels.as_ref().unwrap(), cores);
    let settled = policies.judge_in("etl", &Namespace::default(), judge, |&it| it);
    settled.map_err(|error| error.to_string())
}

fn capped(selector: &Value, cores: u32) -> Value {
    json!({"namespaceSelector": selector, "executor": {"maxCores": cores}})
}

#[test]
fn an_unknown_label_is_an_error_only_where_it_changes_the_verdict() {
    let policies = policies(&json!({
        "all": capped(&json!({}), 8),
        "elsewhere": capped(&json!({"matchLabels": {NAME_LABEL: "prod", "stage": "a"}}), 1),
        "small": capped(&json!({"matchLabels": {"team": "a"}}), 4),
    }));
    assert_eq!([settled(&policies, 4), settled(&policies, 9)], [Ok(false), Ok(true)]);
    assert_contains(
        &settled(&policies, 5).unwrap_err(),
        "labels of namespace etl, which are not known: policy small selects by team",
    );
}

#[test]
fn many_teams_under_one_label_can_still_be_settled() {
    let team = |index| {
        (format!("t{index}"), capped(&json!({"matchLabels": {"team": format!("t{index}")}}), 4))
    };
    assert_eq!(settled(&policies(&(0..300).map(team).collect()), 4), Ok(false));
}

#[test]
fn a_settled_verdict_is_the_one_under_every_set_of_labels() {
    let operator = prop::sample::select(vec!["In", "NotIn", "Exists", "DoesNotExist"]);
    let requirement = ("[ab]", operator, "[xy]").prop_map(|(key, operator, value)| {
        let values = if operator.ends_with("In") { vec![value] } else { Vec::new() };
        json!({"key": key, "operator": operator, "values": values})
    });
    let spec = (prop::collection::vec(requirement, 0..3), 1..5u32, 0..4usize).prop_map(
        |(requirements, cores, replaced)| {
            let mut spec = capped(&json!({"matchExpressions": requirements}), cores);
            spec["replaces"] = json!([format!("p{replaced}")]);
            spec
        },
    );
    for_all(200, &prop::collection::vec(spec, 1..4), |specs| {
        let named = specs.into_iter().enumerate().map(|(index, spec)| (format!("p{index}"), spec));
        let policies = policies(&named.collect());
        let values = [None, Some("x"), Some("y"), Some("z")];
        let mut verdicts: Vec<bool> = (0..16)
            .map(|index| {
                let labels = [("a", values[index / 4]), ("b", values[index % 4])].into_iter();
                let labels = labels.filter_map(|(key, value)| Some((key.into(), value?.into())));
                refuses(&policies, &labels.collect(), 3)
            })
            .collect();
        verdicts.dedup();
        assert_eq!(settled(&policies, 3).ok(), (verdicts.len() == 1).then(|| verdicts[0]));
    });
}
