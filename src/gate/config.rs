//! Reads a `gwcheck.toml`.

use std::path::Path;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::globs::Globs;
use super::policy::Policy;
use crate::catalogue;
use crate::diagnostic::{Diagnostic, Fallible, Severity};
use crate::options::{Cases, Check, parse_seconds, parse_size};
use crate::source::{Source, Span};
use crate::words;

const POLICY_KEYS: [&str; 8] =
    ["checks", "strict", "timeout", "max-states", "max-memory", "cases", "severity", "allow"];

#[derive(Default)]
pub struct Config {
    pub exclude: Globs,
    policy: Policy,
    overrides: Vec<(Globs, Policy)>,
}

impl Config {
    pub fn read(source: &Arc<Source>) -> Fallible<Self> {
        let document = DeTable::parse(&source.text).map_err(|error| {
            bad(format!("this is not TOML: {}", error.message()), &source.span(error.span().unwrap_or(0..0)))
        })?;
        let mut config = Self::default();
        for field in fields(source, document.get_ref()) {
            match field.key {
                "exclude" => config.exclude = field.globs()?,
                "override" => config.overrides = field.items().map(read_override).collect::<Fallible<_>>()?,
                _ => set(&mut config.policy, field, &["exclude", "override"])?,
            }
        }
        Ok(config)
    }

    /// Of several overrides that match, the last wins.
    pub fn policy_for(&self, relative: Option<&Path>) -> Policy {
        let mut policy = self.policy.clone();
        for (paths, later) in &self.overrides {
            if relative.is_some_and(|path| paths.cover(path)) {
                policy.overlay(later);
            }
        }
        policy
    }
}

fn read_override(table: Field) -> Fallible<(Globs, Policy)> {
    let (mut paths, mut policy) = (None, Policy::default());
    for field in table.fields("`[[override]]`")? {
        match field.key {
            "paths" => paths = Some(field.globs()?),
            _ => set(&mut policy, field, &["paths"])?,
        }
    }
    let no_paths = || bad("this override names no files", &table.span()).help("add `paths = [\"legacy/**\"]`");
    Ok((paths.ok_or_else(no_paths)?, policy))
}

/// `other_keys` are those that may also stand in the field's table.
fn set(policy: &mut Policy, field: Field, other_keys: &[&str]) -> Fallible<()> {
    match field.key {
        "checks" => policy.checks = Some(checks(field)?),
        "strict" => {
            policy.strict = Some(field.value.get_ref().as_bool().ok_or_else(|| field.expected("true or false"))?)
        }
        "timeout" => policy.timeout = Some(field.parse(parse_seconds)?),
        "max-states" => policy.max_states = Some(field.parse(|text| text.parse().or(Err("expected a whole number")))?),
        "max-memory" => policy.max_memory = Some(field.parse(parse_size)?),
        "cases" => policy.cases = Some(field.parse(str::parse::<Cases>)?),
        "severity" => {
            for entry in field.fields("`[severity]`")? {
                policy.severities.insert(entry.key.into(), severity(entry)?);
            }
        }
        "allow" => {
            for item in field.items() {
                catalogue::require_allowable(item.text()?, &item.span(), "bad-config")?;
                policy.allowed.insert(item.text()?.into());
            }
        }
        key => {
            let known = || POLICY_KEYS.iter().chain(other_keys).copied();
            let error = bad(format!("there is no setting `{}` here", words::brief(key)), &field.key_span());
            return error
                .help(format!("the settings are {}", Vec::from_iter(known()).join(", ")))
                .suggest(key, known())
                .fail();
        }
    }
    Ok(())
}

fn checks(field: Field) -> Fallible<Vec<String>> {
    let name = |item: Field| {
        let name = item.text()?;
        let error = |help| bad(format!("there is no check `{}`", words::brief(name)), &item.span()).help(help).into();
        Check::named(name).map(|_| name.to_owned()).map_err(error)
    };
    let names: Vec<String> = field.items().map(name).collect::<Fallible<_>>()?;
    if names.is_empty() {
        return bad("`checks` lists nothing", &field.span()).help("to leave files out, use `exclude`").fail();
    }
    Ok(names)
}

fn severity(entry: Field) -> Fallible<Severity> {
    let (name, checks) = (entry.key, || Check::ALL.iter().map(|check| check.name()));
    let is_check = checks().any(|check| check == name);
    if !is_check && catalogue::adjustable().all(|code| code != name) {
        if catalogue::code(name).is_some() || ["exclude", "override"].iter().chain(&POLICY_KEYS).any(|key| *key == name)
        {
            let error = bad(format!("`{name}` has no severity to choose"), &entry.key_span());
            return error.help("`[severity]` takes checks, warnings and notes; other settings go above it").fail();
        }
        let error = bad(format!("there is no check, warning or note `{}`", words::brief(name)), &entry.key_span());
        return error.suggest(name, checks().chain(catalogue::adjustable())).fail();
    }
    match entry.text()? {
        "error" => Ok(Severity::Error),
        "warning" => Ok(Severity::Warning),
        "note" if !is_check => Ok(Severity::Note),
        _ if is_check => entry.expected("\"error\" or \"warning\"").fail(),
        _ => entry.expected("\"error\", \"warning\" or \"note\"").help("to hide it, list it in `allow`").fail(),
    }
}

fn bad(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("bad-config", message).at(span)
}

/// A key with its value, or with one item of that.
#[derive(Clone, Copy)]
struct Field<'t> {
    source: &'t Arc<Source>,
    key: &'t str,
    key_bytes: (usize, usize),
    value: &'t Spanned<DeValue<'t>>,
}

/// In the order of the file, so that the first error is the first in it.
fn fields<'t>(source: &'t Arc<Source>, table: &'t DeTable<'t>) -> Vec<Field<'t>> {
    let mut fields = Vec::new();
    for (key, value) in table {
        fields.push(Field { source, key: key.get_ref(), key_bytes: (key.span().start, key.span().end), value });
    }
    fields.sort_by_key(|field| field.key_bytes);
    fields
}

impl<'t> Field<'t> {
    fn span(self) -> Span {
        self.source.span(self.value.span())
    }

    fn key_span(self) -> Span {
        self.source.span(self.key_bytes.0..self.key_bytes.1)
    }

    fn expected(self, what: &str) -> Diagnostic {
        bad(format!("`{}` takes {what}", self.key), &self.span())
    }

    /// A single value is a list of one.
    fn items(self) -> impl Iterator<Item = Self> {
        let values = self.value.get_ref().as_array().map_or(std::slice::from_ref(self.value), |array| array);
        values.iter().map(move |value| Self { value, ..self })
    }

    fn fields(self, example: &str) -> Fallible<Vec<Self>> {
        let table =
            self.value.get_ref().as_table().ok_or_else(|| self.expected(&format!("a table, as in {example}")))?;
        Ok(fields(self.source, table))
    }

    fn text(self) -> Fallible<&'t str> {
        Ok(self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))?)
    }

    /// As its flag would be, whether it is written as a number or in quotes.
    fn parse<T>(self, parse: impl Fn(&str) -> Result<T, &'static str>) -> Fallible<T> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text.trim(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str(),
            DeValue::Float(number) => number.as_str(),
            _ => "",
        };
        Ok(parse(text).map_err(|cause| bad(format!("`{}` cannot be this: {cause}", self.key), &self.span()))?)
    }

    fn globs(self) -> Fallible<Globs> {
        let mut globs = Globs::default();
        for item in self.items() {
            globs.add(item.text()?).map_err(|cause| bad(format!("this is no pattern: {cause}"), &item.span()))?;
        }
        Ok(globs)
    }
}
