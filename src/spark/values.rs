//! What Spark, the JVM and Kubernetes each make of one value, and what to write when they reject it.

use super::Version;
use crate::amount::spark_size::{self, Bare};
use crate::amount::{Amount, Cores, Cpu, Memory, jvm_size};
use crate::workload::{Invalid, Origin, Problems, Sourced};

pub type Parsed<T> = Result<T, Rejection<T>>;

pub struct Rejection<T> {
    reason: String,
    replacement: String,
    /// The value's one meaning. It is judged as if it were spelled right, so that the submitter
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
    count.ok_or_else(|| reject("Spark takes a whole number here", "2"))
}

pub fn cores(text: &str) -> Parsed<Cores> {
    if let Ok(cores @ 1..) = count(text) {
        return Ok(Cores(cores));
    }
    let plain =
        text.trim_end_matches('m').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let cpu = Cpu::from_quantity(text).filter(|cpu| plain && (1..1_000_000).contains(&cpu.units()));
    let above = cpu.map_or(Cores::ONE, Cpu::whole_above);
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
    let intended = ["yes", "on", "1"].iter().any(|word| text.eq_ignore_ascii_case(word));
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
    valid.ok_or_else(|| reject(format!("{rule} here, such as 0.1 for a tenth"), "0.1"))
}

pub fn quantity<A: Amount>(text: &str, example: &str) -> Parsed<A> {
    A::from_quantity(text).ok_or_else(|| reject("it is not a Kubernetes quantity", example))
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
    reject(reason, meant.unwrap_or(Memory::mib(1024)).to_spark()).meaning(meant, respellable)
}

/// A bare number may have meant GiB, MiB or bytes, so its size only guides the suggestion.
fn reject_bare(text: &str, reason: &str) -> Rejection<Memory> {
    let likely = match text.parse::<u64>() {
        Ok(gib @ 1..256) => Memory::mib(gib * 1024),
        Ok(mib @ 256..0x20_0000) => Memory::mib(mib),
        Ok(bytes @ 0x20_0000..) => Memory::from_units(bytes),
        _ => Memory::mib(1024),
    };
    reject(reason, likely.to_spark())
}
