//! A decision as the API server wants it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::patch;
use crate::decision::{Decision, Outcome, Ruling};
use crate::entrances::{Review, review};

/// Once there are many, the API server cuts each warning to this.
const MAX_WARNING_BYTES: usize = 256;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Denial>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Denial {
    code: u16,
    message: String,
}

pub fn write(review: &Review, decision: Option<&Decision>) -> Vec<u8> {
    let mut response = Response { uid: &review.uid, allowed: true, ..Response::default() };
    if let Some(decision) = decision {
        let with = |wanted: fn(Outcome) -> bool| {
            decision.rulings.iter().filter(move |ruling| wanted(ruling.outcome))
        };
        if decision.refuses() {
            response.allowed = false;
            // Spark 3 would put a false "doesn't have permission" before a 403's message.
            response.status = Some(Denial { code: 400, message: decision.refusal() });
        } else {
            response.warnings = with(Outcome::is_reported).map(warning).collect();
            response.patch = patch::of(&review.object, decision)
                .map(|patch| BASE64_STANDARD.encode(to_json(&patch)));
            response.patch_type = response.patch.is_some().then_some("JSONPatch");
        }
        let exemptions: Vec<String> =
            with(|outcome| outcome == Outcome::Exempted).map(exemption).collect();
        if !exemptions.is_empty() {
            response.audit_annotations.insert("exemption", exemptions.join("; "));
        }
    }
    to_json(&Reply { api_version: review::API_VERSION, kind: review::KIND, response })
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("its keys are strings")
}

/// What `warn` is holding back.
pub fn held_back(ruling: &Ruling) -> Option<&'static str> {
    Some(match ruling.would? {
        Outcome::Refused => "Would be refused if enforced.",
        _ => "Would be repaired if enforced.",
    })
}

/// One line. If it is too long it loses the other fixes, then the values' origins, then its end.
fn warning(ruling: &Ruling) -> String {
    let mut remedies = ruling.finding.remedies();
    let sentences = held_back(ruling).into_iter().chain(ruling.note.as_deref());
    let mut tail = String::with_capacity(MAX_WARNING_BYTES);
    tail.extend(sentences.flat_map(|sentence| [" ", sentence]));
    tail.extend(remedies.next().iter().flat_map(|first| [" Fix: ", first]));

    let mut text = ruling.statement();
    if text.len() + tail.len() > MAX_WARNING_BYTES {
        text = format!("[{}] {}", ruling.finding.check.id, ruling.finding.brief());
    }
    text.reserve(MAX_WARNING_BYTES);
    text.push_str(&tail);
    for other in remedies {
        if text.len() + ", or ".len() + other.len() <= MAX_WARNING_BYTES {
            text.extend([", or ", &other]);
        }
    }
    if text.len() > MAX_WARNING_BYTES {
        // Half a fix is worse than none.
        let fitting = &text[..text.floor_char_boundary(MAX_WARNING_BYTES)];
        text.truncate(fitting.rfind(" Fix: ").unwrap_or(fitting.len()));
    }
    text
}

fn exemption(ruling: &Ruling) -> String {
    format!("[{}] {}", ruling.finding.check.id, ruling.note.as_deref().unwrap_or_default())
}
