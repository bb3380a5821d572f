//! A container's variables, as the kubelet resolves them.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use super::settings::Read;
use super::shell;
use super::values::{self, Parsed};
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::{Container, EnvVar, ResourceFieldRef};
use crate::workload::{Allowance, InputPart, Origin, Pod, ResourceField, Unreadable};

pub struct Env<'a> {
    pub vars: &'a [EnvVar],
    pub container_name: &'a str,
    /// There may be more variables than these, as with `envFrom`.
    pub open: bool,
    /// The origin of the variable of this name at this index.
    pub origin: &'a dyn Fn(&'static str, usize) -> Origin,
    pub budget: &'a Budget,
}

/// The work that is left for one object's scripts and `$(VAR)` references. Each reference may double
/// a value, and any number of words may repeat one.
pub struct Budget {
    references: Cell<usize>,
    bytes: Cell<usize>,
    pub scripts: RefCell<shell::ScriptBudget>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { references: Cell::new(1000), bytes: Cell::new(1 << 20), scripts: RefCell::default() }
    }
}

impl Budget {
    pub fn without_scripts() -> Self {
        Self { scripts: shell::ScriptBudget::NONE.into(), ..Self::default() }
    }
}

fn spend(left: &Cell<usize>, amount: usize) -> Result<(), Unexpanded> {
    left.set(left.get().checked_sub(amount).ok_or(Unexpanded::OverBudget)?);
    Ok(())
}

/// Why a text has no final value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unexpanded {
    FromElsewhere,
    OverBudget,
}

impl Unexpanded {
    pub fn problem(self, what: impl Into<InputPart>) -> Unreadable {
        match self {
            Self::FromElsewhere => Unreadable::new(
                what,
                "it comes from a Secret, a ConfigMap or a field that is set later",
            ),
            Self::OverBudget => Unreadable::over_limit(
                what,
                "its $(...) references expand too far: the limit is 1,000 of them and 1 MiB in all",
            ),
        }
    }
}

/// A variable's final text.
pub struct Resolved<'a> {
    pub origin: Origin,
    /// `None` if it cannot be read. A problem says why.
    pub text: Option<Cow<'a, str>>,
}

impl Resolved<'_> {
    /// Text that came from other variables is not ours to show.
    pub fn is_literal(&self) -> bool {
        matches!(self.text, Some(Cow::Borrowed(_)))
    }

    fn read<T>(self, pod: &mut Pod, parse: impl Fn(&str) -> Parsed<T>) -> Read<T> {
        let literal = self.is_literal();
        let Some(text) = self.text.as_deref().map(str::trim) else {
            return Read::Unknown;
        };
        // A `$(...)` that is still here is one that the kubelet leaves, so the JVM gets it as it is.
        if values::is_placeholder(text) && !text.contains("$(") {
            let place = self.origin.written_at().clone();
            pod.problems.unreadable.push(Unreadable::new(place, values::FILLED_IN_LATER));
            return Read::Unknown;
        }
        pod.problems
            .accept(self.origin, literal.then_some(text), values::parse_as_meant(text, parse))
            .into()
    }
}

impl<'a> Env<'a> {
    pub fn of(
        container: &'a Container,
        origin: &'a dyn Fn(&'static str, usize) -> Origin,
        budget: &'a Budget,
    ) -> Self {
        Self {
            vars: &container.env,
            container_name: &container.name,
            open: !container.env_from.is_empty(),
            origin,
            budget,
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        EnvVar::winner(self.vars, name)
    }

    /// A variable that a check needs. If it cannot be read, that is a problem of `pod`.
    pub fn get(&self, name: &'static str, pod: &mut Pod) -> Option<Resolved<'a>> {
        let (origin, text) = self.resolve(name, pod)?;
        if let Err(why) = text {
            pod.problems.unreadable.push(why.problem(origin.written_at().clone()));
        }
        Some(Resolved { origin, text: text.ok() })
    }

    /// A variable that no verdict depends on, if it can be read.
    pub fn peek(&self, name: &'static str, pod: &mut Pod) -> Option<Resolved<'a>> {
        let (origin, text) = self.resolve(name, pod)?;
        Some(Resolved { origin, text: Some(text.ok()?) })
    }

    pub fn read<T>(
        &self,
        name: &'static str,
        pod: &mut Pod,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Read<T> {
        self.get(name, pod).map_or(Read::Unset, |value| value.read(pod, parse))
    }

    /// For the variables that Spark passes over when they are empty.
    pub fn read_unless_empty<T>(
        &self,
        name: &'static str,
        pod: &mut Pod,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Read<T> {
        match self.get(name, pod) {
            Some(value) if value.text.as_deref() != Some("") => value.read(pod, parse),
            _ => Read::Unset,
        }
    }

    /// The final text of any variable, if it can be had.
    pub fn text(&self, name: &str, pod: &mut Pod) -> Option<Cow<'a, str>> {
        spend(&self.budget.references, 1).ok()?;
        let index = self.position(name)?;
        Expansion { env: self, pod }.referenced(index).ok()
    }

    /// A word of the container's command. A reference that cannot be resolved stays as it is, since
    /// it may as well be a shell's `$(command)`.
    pub fn expand_word(&self, word: &'a str, pod: &mut Pod) -> Result<Cow<'a, str>, Unexpanded> {
        Expansion { env: self, pod }.expand(word, self.vars.len(), Unresolved::Keep)
    }

    fn resolve(
        &self,
        name: &'static str,
        pod: &mut Pod,
    ) -> Option<(Origin, Result<Cow<'a, str>, Unexpanded>)> {
        let index = self.position(name)?;
        Some(((self.origin)(name, index), Expansion { env: self, pod }.value(index)))
    }
}

struct Expansion<'e, 'a> {
    env: &'e Env<'a>,
    pod: &'e mut Pod,
}

/// What to do with a reference whose value comes from elsewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unresolved {
    Keep,
    Fail,
}

impl<'a> Expansion<'_, 'a> {
    fn value(&mut self, index: usize) -> Result<Cow<'a, str>, Unexpanded> {
        let var = &self.env.vars[index];
        match &var.value_from {
            Some(from) if var.value.is_empty() => {
                let amount =
                    from.resource_field_ref.as_ref().and_then(|field| self.resource(field));
                amount.map(|amount| amount.to_string().into()).ok_or(Unexpanded::FromElsewhere)
            }
            _ => self.expand(&var.value, index, Unresolved::Fail),
        }
    }

    /// A value that is about to be copied into another text.
    fn referenced(&mut self, index: usize) -> Result<Cow<'a, str>, Unexpanded> {
        let value = self.value(index)?;
        spend(&self.env.budget.bytes, value.len())?;
        Ok(value)
    }

    /// A reference sees only the variables before `end`. One that finds nothing stays as it is.
    fn expand(
        &mut self,
        text: &'a str,
        end: usize,
        unresolved: Unresolved,
    ) -> Result<Cow<'a, str>, Unexpanded> {
        if !text.contains("$(") && !text.contains("$$") {
            return Ok(text.into());
        }
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let Some(reference) = after.strip_prefix('(') else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            spend(&self.env.budget.references, 1)?;
            let Some((name, after)) = reference.split_once(')') else {
                expanded.push_str("$(");
                rest = reference;
                continue;
            };
            match self.follow(name, end) {
                Ok(Some(value)) => expanded.push_str(&value),
                Err(why) if why == Unexpanded::OverBudget || unresolved == Unresolved::Fail => {
                    return Err(why);
                }
                Ok(None) | Err(_) => expanded.extend(["$(", name, ")"]),
            }
            rest = after;
        }
        expanded.push_str(rest);
        Ok(expanded.into())
    }

    fn follow(&mut self, name: &str, end: usize) -> Result<Option<Cow<'a, str>>, Unexpanded> {
        match EnvVar::winner(&self.env.vars[..end], name) {
            Some(index) => self.referenced(index).map(Some),
            None if self.env.open => Err(Unexpanded::FromElsewhere),
            None => Ok(None),
        }
    }

    fn resource(&mut self, field: &ResourceFieldRef) -> Option<u64> {
        if !field.container_name.is_empty() && &*field.container_name != self.env.container_name {
            return None;
        }
        let (side, resource) = field.resource.split_once('.')?;
        let limit = side == "limits";
        let (amount, source) = match resource {
            Cpu::KEY if limit => {
                (divided(&self.pod.cpu, limit, &field.divisor), ResourceField::CpuLimit)
            }
            Cpu::KEY => (divided(&self.pod.cpu, limit, &field.divisor), ResourceField::CpuRequest),
            Memory::KEY => {
                (divided(&self.pod.memory, limit, &field.divisor), ResourceField::Memory)
            }
            _ => return None,
        };
        self.pod.computed_from.push(source);
        amount
    }
}

/// With no limit, Kubernetes gives the node's capacity, which is not known here.
fn divided<A: Amount>(allowance: &Allowance<A>, limit: bool, divisor: &str) -> Option<u64> {
    let amount = if limit { allowance.binding_limit() } else { allowance.request.as_ref() }?;
    let divisor = A::from_quantity(divisor)
        .filter(|divisor| divisor.units() > 0)
        .or(A::from_quantity("1"))?;
    Some(amount.value.units().div_ceil(divisor.units()))
}
