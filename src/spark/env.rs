//! A container's variables, as the kubelet resolves them.

use std::borrow::Cow;

use super::settings::Read;
use super::values::Parsed;
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::{Container, EnvVar, ResourceFieldRef};
use crate::workload::{Allowance, Origin, Pod, ResourceField, Unreadable};

/// Each `$(VAR)` may double a value, so both the lookups and the result are bounded.
const MAX_REFERENCES: usize = 64;
const MAX_EXPANDED_BYTES: usize = 256 << 10;

const FROM_ELSEWHERE: &str = "it comes from a Secret, a ConfigMap or a field that is set later";
const TOO_LARGE: &str = "its $(...) references expand too far";

pub struct Env<'a> {
    pub vars: &'a [EnvVar],
    pub container_name: &'a str,
    /// There may be more variables than these, as with `envFrom`.
    pub open: bool,
    /// The origin of the variable of this name at this index.
    pub origin: &'a dyn Fn(&'static str, usize) -> Origin,
}

/// A variable's final text.
pub struct Value<'a> {
    pub origin: Origin,
    /// `None` if it cannot be read. A problem says why.
    pub text: Option<Cow<'a, str>>,
}

impl Value<'_> {
    /// Text that came from other variables is not ours to show.
    pub fn is_literal(&self) -> bool {
        matches!(self.text, Some(Cow::Borrowed(_)))
    }
}

impl<'a> Env<'a> {
    pub fn of(container: &'a Container, origin: &'a dyn Fn(&'static str, usize) -> Origin) -> Self {
        Self {
            vars: &container.env,
            container_name: &container.name,
            open: !container.env_from.is_empty(),
            origin,
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        EnvVar::winner(self.vars, name)
    }

    /// A variable that a check needs. If it cannot be read, that is a problem of `pod`.
    pub fn get(&self, name: &'static str, pod: &mut Pod) -> Option<Value<'a>> {
        let (origin, text) = self.resolve(name, pod)?;
        if let Err(why) = text {
            pod.problems.unreadable.push(Unreadable::new(origin.written_at().clone(), why));
        }
        Some(Value { origin, text: text.ok() })
    }

    /// A variable that no verdict depends on, if it can be read.
    pub fn peek(&self, name: &'static str, pod: &mut Pod) -> Option<Value<'a>> {
        let (origin, text) = self.resolve(name, pod)?;
        Some(Value { origin, text: Some(text.ok()?) })
    }

    pub fn read<T>(
        &self,
        name: &'static str,
        pod: &mut Pod,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Read<T> {
        let Some(value) = self.get(name, pod) else {
            return Read::Unset;
        };
        let literal = value.is_literal();
        let Some(text) = value.text.as_deref().map(str::trim) else {
            return Read::Unknown;
        };
        pod.problems.accept(value.origin, literal.then_some(text), parse(text)).into()
    }

    /// A word of the container's command, with its `$(VAR)` references expanded where they can be.
    pub fn expand_word(&self, word: &'a str, pod: &mut Pod) -> Cow<'a, str> {
        let mut expansion = Expansion { env: self, pod, references: 0 };
        expansion.expand(word, self.vars.len()).unwrap_or(word.into())
    }

    fn resolve(
        &self,
        name: &'static str,
        pod: &mut Pod,
    ) -> Option<(Origin, Result<Cow<'a, str>, &'static str>)> {
        let index = self.position(name)?;
        let mut expansion = Expansion { env: self, pod, references: 0 };
        Some(((self.origin)(name, index), expansion.value(index)))
    }
}

struct Expansion<'e, 'a> {
    env: &'e Env<'a>,
    pod: &'e mut Pod,
    references: usize,
}

impl<'a> Expansion<'_, 'a> {
    fn value(&mut self, index: usize) -> Result<Cow<'a, str>, &'static str> {
        let var = &self.env.vars[index];
        match &var.value_from {
            Some(from) if var.value.is_empty() => {
                let amount =
                    from.resource_field_ref.as_ref().and_then(|field| self.resource(field));
                amount.map(|amount| amount.to_string().into()).ok_or(FROM_ELSEWHERE)
            }
            _ => self.expand(&var.value, index),
        }
    }

    /// A reference sees only the variables before `end`. One that finds nothing stays as it is.
    fn expand(&mut self, text: &'a str, end: usize) -> Result<Cow<'a, str>, &'static str> {
        if !text.contains('$') {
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
            self.references += 1;
            if self.references > MAX_REFERENCES || expanded.len() > MAX_EXPANDED_BYTES {
                return Err(TOO_LARGE);
            }
            let found = reference.split_once(')');
            match found.map(|(name, after)| (EnvVar::winner(&self.env.vars[..end], name), after)) {
                Some((Some(index), after)) => {
                    expanded.push_str(&self.value(index)?);
                    rest = after;
                }
                Some((None, _)) if self.env.open => return Err(FROM_ELSEWHERE),
                _ => {
                    expanded.push_str("$(");
                    rest = reference;
                }
            }
        }
        expanded.push_str(rest);
        if expanded.len() > MAX_EXPANDED_BYTES { Err(TOO_LARGE) } else { Ok(expanded.into()) }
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
