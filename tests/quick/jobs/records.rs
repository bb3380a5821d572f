//! What a record holds: how two are merged, how large one gets, and what other releases make of it.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use sparkfit::jobs::{End, Hours, Note, Outcome, Part, Record, Reserved, Run, Standing, Usage};

use super::replica::{
    DAY, NAMESPACE, Replica, at, driver, executor, killed, of_job, owned_by, stored, with,
};
use crate::support::repo_path;

fn fixture(name: &str) -> Value {
    serde_json::from_slice(
        &fs::read(repo_path(&format!("tests/fixtures/records/{name}.json"))).unwrap(),
    )
    .unwrap()
}

fn old_record() -> Record {
    serde_json::from_value(fixture("record-0.2.0")).unwrap()
}

/// The part of a value that a schema names. Panics where that breaks the schema.
fn as_read_with(schema: &Value, value: &Value) -> Value {
    assert!(schema["enum"].as_array().is_none_or(|words| words.contains(value)), "{value}");
    let within = |limit: &str, size: usize| {
        assert!(schema[limit].as_u64().is_none_or(|it| size as u64 <= it));
    };
    match (schema["type"].as_str().unwrap(), value) {
        ("object", Value::Object(fields)) => {
            for name in schema["required"].as_array().into_iter().flatten() {
                assert!(fields.contains_key(name.as_str().unwrap()), "{value} has no {name}");
            }
            let known = fields.iter().filter_map(|(name, field)| {
                Some((name, as_read_with(schema["properties"].get(name)?, field)))
            });
            known.collect()
        }
        ("array", Value::Array(items)) => {
            within("maxItems", items.len());
            items.iter().map(|item| as_read_with(&schema["items"], item)).collect()
        }
        ("string", Value::String(text)) => {
            within("maxLength", text.len());
            value.clone()
        }
        ("integer", Value::Number(_)) | ("boolean", Value::Bool(_)) => value.clone(),
        (kind, _) => panic!("{value} is not of type {kind}"),
    }
}

#[test]
fn a_record_of_0_2_0_opens_whole_and_0_2_0_reads_ours() {
    let (schema, old) = (fixture("schema-0.2.0"), fixture("record-0.2.0"));
    assert_eq!(as_read_with(&schema, &old), old, "the fixture is one that 0.2.0 could store");
    let rewritten = merged(Record::new("clicks-2027-01-02", at(0)), &old_record());
    assert_eq!(as_read_with(&schema, &json!(rewritten)), old);

    let mut replica = Replica::default();
    for index in 0..50 {
        let name = format!("d{index}");
        let pod = owned_by(&name, executor(&format!("e{index}"), 2048));
        replica.store(&driver(&name));
        replica.review(&pod, Outcome::Repaired);
        replica.store(&pod);
        replica.store(&killed(pod));
        if index > 0 {
            replica.delete(&driver(&name));
        }
        replica.pass(60);
    }
    let mut ours = replica.records["job"].clone();
    ours.runs[0].usage = Some(Usage::default().into());
    ours.fix = Some(note("check", 0, Outcome::Refused, "fix"));
    assert!(!ours.earlier.is_empty() && !ours.kills.is_empty() && !ours.precedents.is_empty());
    let read = as_read_with(&schema, &json!(ours));
    assert_eq!(
        (read["runs"].as_array().unwrap().len(), &read["runs"][0]["oomKills"]),
        (20, &json!(1))
    );
}

#[test]
fn the_kills_and_precedents_of_a_dated_record_count_under_its_new_name() {
    let mut replica = Replica::default();
    replica.table.stored(&stored(&old_record()), at(0));
    assert!(replica.table.kills(NAMESPACE, "clicks").is_some());
    assert!(
        replica.table.kills(NAMESPACE, "clicks-2027-01-02").is_some(),
        "the name may be a label's"
    );

    let named = |pod| with(pod, &json!({"labels": {"spark-app-name": "clicks-2027-01-02"}}));
    let pod = named(owned_by("d", executor("1", 2048)));
    replica.list(&[named(driver("d"))]);
    assert_eq!(replica.given(&pod), Some(2048));
    replica.pass(5);
    let runs = &replica.records["clicks"].runs;
    assert_eq!((runs.len(), &*runs[0].user, &*runs[0].driver), (1, "alice", "d"));

    replica.table.record_gone(NAMESPACE, "clicks-2027-01-02");
    replica.table.record_gone(NAMESPACE, "clicks");
    assert!(replica.table.kills(NAMESPACE, "clicks").is_none());
}

#[test]
fn a_refusal_outlasts_all_other_history() {
    let mut replica = Replica::default();
    replica.judge(&of_job("refused", driver("")), Part::Other, Outcome::Refused);
    for index in 0..1200 {
        replica.judge(&of_job(&format!("job-{index}"), driver("")), Part::Other, Outcome::Admitted);
        if index % 50 == 0 {
            replica.pass(700);
        }
    }
    assert!(!replica.records.contains_key("job-1") && replica.records.contains_key("refused"));
}

fn merged(mut record: Record, other: &Record) -> Record {
    record.merge(other);
    record.trim_runs();
    record
}

fn note(check: &str, second: i64, verdict: Outcome, text: &str) -> Note {
    let (check, message, fix) = (check.into(), text.into(), text.into());
    Note {
        at: at(second),
        verdict,
        would: None,
        check,
        application: second.to_string(),
        driver: String::new(),
        message,
        fix,
        fix_note: String::new(),
    }
}

/// Few names and times, so that two records often speak of the same thing.
fn records() -> impl Strategy<Value = Record> {
    let verdict = || prop::sample::select(&[Outcome::Admitted, Outcome::Refused][..]);
    let run = ("[a-d]", 0..4_i64, prop::option::of(verdict()), 0..4_u32).prop_map(
        |(id, second, verdict, executors)| Run {
            verdict,
            reserved: Reserved { executors, ..Reserved::default() },
            ..Run::new(&id, at(second))
        },
    );
    let notes = ("[a-c]", 0..4_i64, verdict(), "[xy]")
        .prop_map(|(check, second, verdict, text)| note(&check, second, verdict, &text));
    (0..4_i64, prop::collection::vec(run, 0..5), prop::collection::vec(notes, 0..5)).prop_map(
        |(second, runs, findings)| {
            let empty = Record::new("job", at(second));
            merged(empty.clone(), &Record { runs, findings, ..empty })
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn replicas_agree_whatever_the_order_and_however_often_they_merge(
        a in records(), b in records(), c in records(),
    ) {
        let all = merged(merged(a.clone(), &b), &c);
        prop_assert_eq!(&merged(merged(c, &a), &b), &all);
        prop_assert_eq!(&merged(all.clone(), &b), &all);
        let json = serde_json::to_string(&all).unwrap();
        prop_assert_eq!(serde_json::from_str::<Record>(&json).unwrap(), all);
    }
}

#[test]
fn a_record_keeps_the_newest_of_everything_and_has_a_largest_size() {
    let long = "é".repeat(5000);
    let mut record = Record::new("job", at(0));
    for index in 0..300 {
        let id = format!("{index:0>253}");
        let mut run = Run::new(&id, at(index));
        run.merge(&Run { user: long.clone(), ..run.clone() });
        record.merge(&Record {
            runs: vec![run],
            findings: vec![note(&format!("check-{index}"), index, Outcome::Warned, &long)],
            precedents: vec![Standing::new(&id, "driver", 0, at(index))],
            ..Record::new("job", at(index))
        });
        record.trim_runs();
    }
    let sizes = [record.runs.len(), record.findings.len(), record.precedents.len()];
    assert_eq!(sizes, [20, 32, 100]);
    let newest = [record.runs[0].started, record.findings[0].at, record.precedents[0].last_seen];
    assert_eq!(newest, [at(299); 3]);
    assert_eq!(record.findings[0].fix, "");
    assert!(serde_json::to_string(&record).unwrap().len() < 120_000);
}

#[test]
fn a_check_keeps_its_gravest_word_on_its_last_run() {
    let with_note = |note: Note| Record {
        fix: Some(note.clone()),
        findings: vec![note],
        ..Record::new("job", at(0))
    };
    let said =
        |record: &Record| [record.findings[0].message.clone(), record.fix.clone().unwrap().message];
    let same_run = Note { at: at(1), ..note("check", 0, Outcome::Repaired, "executor") };
    let record =
        merged(with_note(note("check", 0, Outcome::Refused, "gate")), &with_note(same_run));
    assert_eq!(said(&record), ["gate"; 2]);
    assert_eq!(
        said(&merged(record, &with_note(note("check", 2, Outcome::Warned, "next run")))),
        ["next run"; 2]
    );
}

#[test]
fn it_expires_after_14_days_or_45_with_a_kill() {
    let expired = |days: i64, record: &Record| {
        let mut replica = Replica::default();
        replica.table.stored(&stored(record), at(0));
        !replica.table.surplus_records(at(days * DAY)).is_empty()
    };
    let plain = Record::new("job", at(0));
    assert_eq!([expired(14, &plain), expired(15, &plain)], [false, true]);
    assert_eq!([expired(45, &old_record()), expired(46, &old_record())], [false, true]);
}

#[test]
fn a_run_is_added_to_its_day_once_however_late_and_often_it_is_written() {
    let mut random = fastrand::Rng::with_seed(1);
    let run = |index: i64| Run {
        // Apache's operator gives each run the same id.
        driver: format!("uid-{index}"),
        followed: Some(at(index * 600 + 60)),
        ended: Some(at(index * 600 + 60)),
        end: Some(End::Failed),
        oom_kills: 1,
        requested: Hours { millicore_seconds: 1000, mib_seconds: 1 },
        ..Run::new("same", at(index * 600))
    };
    let mut writes: Vec<_> =
        (0..3000).map(|write| (write / 3 + random.i64(0..150), write / 3)).collect();
    writes.sort_unstable();
    let mut record = Record::new("job", at(0));
    for (_, index) in writes.into_iter().chain([(0, 3)]) {
        record = merged(record, &Record { runs: vec![run(index)], ..Record::new("job", at(0)) });
    }
    let days: Vec<_> = record
        .earlier
        .days
        .iter()
        .map(|it| (it.tally.runs, it.tally.failed, it.tally.oom_kills))
        .collect();
    assert_eq!(days, [116, 144, 144, 144, 144, 144, 144].map(|count| (count, count, count)));
    assert_eq!(record.runs.len(), 20);
}

#[test]
fn running_applications_are_written_a_few_at_a_time_and_a_killed_one_at_once() {
    let mut replica = Replica::default();
    let pod = |job: u32, name: &str| {
        of_job(&format!("job-{job}"), executor(&format!("{name}-{job}"), 2048))
    };
    (0..10).for_each(|job| drop(replica.store(&pod(job, "survivor"))));
    replica.store(&killed(pod(7, "victim")));
    let mut written = |most_running| -> Vec<String> {
        let updates = replica.table.take_updates(at(60), most_running).into_iter();
        updates.filter(|it| !it.record.precedents.is_empty()).map(|it| it.record.job).collect()
    };
    assert_eq!(written(0), ["job-7"]);
    assert_eq!([4, 4, 4, 4].map(|most| written(most).len()), [4, 4, 1, 0]);
}
