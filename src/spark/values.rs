//! What Spark, the JVM and Kubernetes each make of one value, and what to write when they reject it.

use super::Version;
use crate::amount::spark_size::{self, Bare};
use crate::amount::{Amount, Cores, Cpu, Memory, jvm_size};
use crate::workload::{Invalid, Origin, Place, Problems, Sourced, Unreadable};

pub type Parsed<T> = Result<T, Rejection<T>>;

pub struct Rejection<T> {
    reason: String,
    replacement: String,
    /// What the value clearly means, if anything. The checks go on with that, so that the submitter
    /// learns of every fault at once.
    meant: Option<T>,
    respellable: bool,
    in_doubt: bool,
}

pub fn reject<T>(reason: impl Into<String>, replacement: impl Into<String>) -> Rejection<T> {
    Rejection {
        reason: reason.into(),
        replacement: replacement.into(),
        meant: None,
        respellable: false,
        in_doubt: false,
    }
}

impl<T> Rejection<T> {
    /// Makes it a warning, since a default or a version that cannot be seen may make the value valid.
    pub(super) fn in_doubt(self, in_doubt: bool) -> Self {
        Self { in_doubt, ..self }
    }

    pub(super) fn meaning(self, meant: Option<T>, respellable: bool) -> Self {
        Self { respellable: respellable && meant.is_some(), meant, ..self }
    }
}

impl Problems {
    /// The value, or what was meant by it. A rejection is recorded, with `shown` if that is safe.
    pub fn accept<T>(
        &mut self,
        origin: Origin,
        shown: Option<&str>,
        parsed: Parsed<T>,
    ) -> Option<Sourced<T>> {
        let rejection = match parsed {
            Ok(value) => return Some(origin.of(value)),
            Err(rejection) => rejection,
        };
        self.invalid.push(Invalid {
            text: shown.filter(|text| looks_like_an_amount(text)).map(str::to_owned),
            replacement: Some(rejection.replacement),
            respellable: rejection.respellable,
            in_doubt: rejection.in_doubt,
            ..Invalid::new(origin.clone(), rejection.reason)
        });
        rejection.meant.map(|value| origin.of(value))
    }

    /// A request or a limit. A bad one is certain to fail only if it `is_sent` to the API server:
    /// Spark overwrites most of a template's.
    pub fn quantity<A: Amount>(&mut self, place: Place, text: &str, is_sent: bool) -> Option<A> {
        match parse_as_meant(text, quantity) {
            Ok(amount) => return Some(amount),
            Err(_) if is_placeholder(text) => {
                self.unreadable.push(Unreadable::new(place, FILLED_IN_LATER));
            }
            Err(rejection) if !is_sent => {
                self.unreadable.push(Unreadable::new(place, rejection.reason));
            }
            rejected => {
                return self.accept(Origin::at(place), Some(text), rejected).map(|it| it.value);
            }
        }
        None
    }
}

/// What `parse` makes of `text`. Where a comment, quotes or stray punctuation are what is wrong,
/// the fix is the value without them.
pub fn parse_as_meant<T>(text: &str, parse: impl Fn(&str) -> Parsed<T>) -> Parsed<T> {
    parse(text).map_err(|rejection| {
        let uncommented = without_comment(text);
        let is_stray = |c: char| !c.is_ascii_graphic() || "\"',;=".contains(c);
        let bare = uncommented.trim_matches(is_stray);
        if bare == text || bare.is_empty() {
            return rejection;
        }
        let reason = if uncommented.len() < text.len() {
            "the comment after it is read as part of the value, so move that to a line of its own"
                .into()
        } else if let Some(odd) = text.chars().find(|c| !c.is_ascii()) {
            format!("the character U+{:04X} is read as part of the value", u32::from(odd))
        } else {
            "the quotes or punctuation around it are read as part of the value".into()
        };
        match parse(bare) {
            Ok(value) => reject(reason, bare).meaning(Some(value), false),
            Err(also) => Rejection {
                reason: format!("{reason}. Besides, {}", also.reason),
                respellable: false,
                in_doubt: false,
                ..also
            },
        }
    })
}

/// A properties file has comments only on lines of their own, but people add them after values.
pub fn without_comment(text: &str) -> &str {
    let marks = ["#", " //", " !", " ;", " --"].into_iter().filter_map(|mark| text.find(mark));
    &text[..marks.min().unwrap_or(text.len())]
}

/// The number that starts `text`, and the word after it: `8 gigs`, `1,5 cores`, `20%`.
fn leading_number(text: &str) -> (String, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || ".,_".contains(c));
    let number = &text[..text.len() - rest.len()];
    let groups_thousands = number.rsplit_once(',').is_some_and(|(_, last)| last.len() == 3);
    (
        number.replace('_', "").replace(',', if groups_thousands { "" } else { "." }),
        rest.trim_start(),
    )
}

/// The size that a slip such as `8 gigs`, `8Go` or `1,5g` most likely means.
fn likely_size(text: &str) -> Option<Memory> {
    let (number, unit) = leading_number(text);
    spark_size::meaning(&[&number, unit.get(..1)?].concat())
}

/// The same for CPUs and counts, such as `4 cores`, `1,5` or `10.0`.
fn likely_cpu(text: &str) -> Option<Cpu> {
    let (number, unit) = leading_number(text);
    let cpu = Cpu::from_quantity(&(number + if unit.starts_with('m') { "m" } else { "" }))?;
    (1..1_000_000_000).contains(&cpu.units()).then_some(cpu)
}

/// Whether Spark, a shell or a template engine has yet to fill `text` in.
pub fn is_placeholder(text: &str) -> bool {
    text.contains(['$', '`']) || text.contains("{{")
}

/// Completes "... was not read: ".
pub const FILLED_IN_LATER: &str = "it refers to a variable that is expanded later";
pub const MAY_BE_IN_ENV_FROM: &str = "it may come from a Secret or ConfigMap in envFrom";

/// Whether two values are one amount, as `1g` and `1024m` are.
pub fn same_amount(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim(), other.trim());
    let size = |text| spark_size::parse(text, Bare::Mib, true);
    one.eq_ignore_ascii_case(other)
        || size(one).is_some_and(|one| Some(one) == size(other))
        || Cpu::from_quantity(one).is_some_and(|one| Some(one) == Cpu::from_quantity(other))
}

/// Whether it is safe to quote. A stray quote can put a command line, with passwords, into a setting.
pub fn looks_like_an_amount(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || "+-., ".contains(c));
    text.len() <= 24 && unit.len() <= 5 && unit.bytes().all(|byte| byte.is_ascii_alphabetic())
}

pub fn count(text: &str) -> Parsed<u64> {
    let count = text.parse::<i32>().ok().and_then(|count| count.try_into().ok());
    count.ok_or_else(|| {
        let likely = likely_cpu(text).map_or(2, |count| count.whole_above().0);
        reject("Spark takes a whole number here", likely.to_string())
    })
}

pub fn cores(text: &str) -> Parsed<Cores> {
    if let Ok(cores @ 1..) = count(text) {
        return Ok(Cores(cores));
    }
    let plain =
        text.trim_end_matches('m').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let cpu = Cpu::from_quantity(text).filter(|cpu| plain && (1..1_000_000).contains(&cpu.units()));
    let above = cpu
        .or_else(|| likely_cpu(text).filter(|cpu| cpu.units() < 1_000_000))
        .map_or(Cores::ONE, Cpu::whole_above);
    let rejection = reject("Spark takes a whole number of cores, at least 1", above.0.to_string());
    Err(rejection.meaning(Some(above).filter(|above| Some(above.cpu()) == cpu), true))
}

pub fn task_cpus(text: &str, version: Version) -> Parsed<Cpu> {
    if !version.has_fractional_task_cpus() {
        let reason =
            || reject(format!("Spark {version} takes a whole number here, at least 1"), "1");
        return count(text)
            .ok()
            .filter(|&cpus| cpus > 0)
            .map(|cpus| Cores(cpus).cpu())
            .ok_or_else(reason);
    }
    let cpus =
        Cpu::from_quantity(text).filter(|cpus| cpus.units() > 0 && text.parse::<f64>().is_ok());
    cpus.ok_or_else(|| reject("Spark takes a number above 0 here", "1"))
}

pub fn boolean(text: &str) -> Parsed<bool> {
    let intended =
        ["yes", "y", "on", "1", "enabled"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let parsed = text.to_ascii_lowercase().parse();
    parsed.map_err(|_| reject("Spark takes true or false here", intended.to_string()))
}

/// `spark.ROLE.memoryOverheadFactor`.
pub fn role_factor(text: &str) -> Parsed<f64> {
    factor(text, |factor| factor > 0.0, "Spark takes a number above 0")
}

/// `spark.kubernetes.memoryOverheadFactor`.
pub fn shared_factor(text: &str, version: Version) -> Parsed<f64> {
    if version.has_role_overhead_factor() {
        factor(text, |factor| factor >= 0.0, "Spark takes a number from 0 up")
    } else {
        factor(
            text,
            |factor| (0.0..1.0).contains(&factor),
            &format!("Spark {version} takes a number from 0 to below 1"),
        )
    }
}

fn factor(text: &str, allowed: fn(f64) -> bool, rule: &str) -> Parsed<f64> {
    // Java reads `0.2f` and `0.2d` too.
    let number = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text).parse::<f64>().ok();
    let valid = number.filter(|&factor| factor.is_finite() && allowed(factor));
    valid.ok_or_else(|| {
        let (number, unit) = leading_number(text);
        let likely = number.parse::<f64>().ok().map(|it| if unit == "%" { it / 100.0 } else { it });
        let likely = likely.filter(|&factor| factor.is_finite() && allowed(factor)).unwrap_or(0.1);
        reject(format!("{rule} here, such as 0.1 for a tenth"), likely.to_string())
    })
}

/// A Kubernetes quantity. People write Spark's `4g` for Kubernetes' `4Gi`.
pub fn quantity<A: Amount>(text: &str) -> Parsed<A> {
    A::from_quantity(text).ok_or_else(|| {
        let (meant, likely) = if A::KEY == Memory::KEY {
            let likely = likely_size(text).unwrap_or(Memory::mib(1024)).to_spark();
            (
                spark_size::meaning(text).map(|it| A::from_units(it.units())),
                likely.to_uppercase() + "i",
            )
        } else {
            (None, likely_cpu(text).unwrap_or(Cores::ONE.cpu()).to_quantity())
        };
        reject("it is not a Kubernetes quantity", likely).meaning(meant, false)
    })
}

/// A size that only Spark reads, in whole MiB.
pub fn size(text: &str, bare: Bare, version: Version) -> Parsed<Memory> {
    let size = spark_size::parse(text, bare, version.has_iec_sizes()).map(Memory::round_down);
    size.ok_or_else(|| {
        let reason = format!("Spark {version} takes a whole number and a unit such as m or g");
        reject_size(text, reason, false)
    })
}

/// `spark.executor.memory`, or a cluster-mode `spark.driver.memory` as Spark reads it.
pub fn pod_heap(text: &str, version: Version) -> Parsed<Memory> {
    if spark_size::is_bare(text) {
        return Err(reject_bare(
            text,
            "without a unit, Spark sizes the pod in MiB but reads the heap as bytes",
        ));
    }
    size(text, Bare::Mib, version)
}

/// What a standalone worker offers. Nothing says which Spark it runs.
pub fn offered_memory(text: &str) -> Parsed<Memory> {
    let size = size(text, Bare::Bytes, Version::NEWEST)?;
    if size.units() == 0 {
        Err(reject_bare(
            text,
            "it is under 1 MiB, since a number without a unit counts bytes, so the worker will not start",
        ))
    } else if spark_size::parse(text, Bare::Bytes, false).is_none() {
        Err(reject_size(text, "Spark before 4.2 takes only a unit such as m or g", false)
            .in_doubt(true))
    } else {
        Ok(size)
    }
}

/// Text that is pasted after `-Xmx`.
pub fn jvm_heap(text: &str) -> Parsed<Memory> {
    match jvm_size::parse(text) {
        Some(heap) if heap < Memory::mib(2) && spark_size::is_bare(text) => {
            Err(reject_bare(text, "without a unit the JVM reads it as bytes, and will not start"))
        }
        Some(heap) if heap > Memory::default() => Ok(heap),
        _ => Err(reject_size(
            text,
            "the JVM takes a whole number and one of k, m, g or t, and will not start",
            true,
        )),
    }
}

fn reject_size(text: &str, reason: impl Into<String>, respellable: bool) -> Rejection<Memory> {
    let meant = spark_size::meaning(text);
    reject(
        reason,
        likely_size(text).unwrap_or_else(|| likely_bare(&leading_number(text).0)).to_spark(),
    )
    .meaning(meant, respellable)
}

/// A bare number may have meant GiB, MiB or bytes, so its size only guides the suggestion.
fn reject_bare(text: &str, reason: &str) -> Rejection<Memory> {
    reject(reason, likely_bare(text).to_spark())
}

fn likely_bare(number: &str) -> Memory {
    match number.parse::<u64>() {
        Ok(mib @ 256..0x20_0000) => Memory::mib(mib),
        Ok(bytes @ 0x20_0000..) => Memory::from_units(bytes),
        _ => spark_size::meaning(&format!("{number}g")).unwrap_or(Memory::mib(1024)),
    }
}
