//! Reads a `.check.toml` file.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::properties::split_list;
use super::{Owner, Setting, bad_value};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::source::{Source, Span};

const SECTIONS: [&str; 4] = ["workflow", "place", "transition", "formulas"];

pub fn read(source: &Arc<Source>, model: &Model) -> Fallible<Vec<Setting>> {
    let document = DeTable::parse(&source.text).map_err(|error| {
        Diagnostic::error("bad-toml", format!("this is not TOML: {}", error.message()))
            .at(&source.span(error.span().unwrap_or(0..0)))
    })?;
    let mut reader = Reader { source, settings: Vec::new() };
    for (section, content) in document.get_ref() {
        let name: &str = section.get_ref();
        if !SECTIONS.contains(&name) {
            return Diagnostic::error("unknown-property", format!("a settings file has no section `{name}`"))
                .at(&source.span(section.span()))
                .help("the sections are `[workflow]`, `[place.ID]`, `[transition.ID]` and `[formulas]`")
                .suggest(name, SECTIONS)
                .fail();
        }
        if let "workflow" | "formulas" = name {
            reader.properties(Owner::Workflow, if name == "formulas" { "formula." } else { "" }, content)?;
            continue;
        }
        for (id, properties) in reader.table(content)? {
            let span = source.span(id.span());
            let owner = match name {
                "place" => Owner::Place(model.place_named(id.get_ref(), &span)?),
                _ => Owner::Transition(model.transition_named(id.get_ref(), &span)?),
            };
            reader.properties(owner, "", properties)?;
        }
    }
    Ok(reader.settings)
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    settings: Vec<Setting>,
}

impl Reader<'_> {
    fn table<'v, 'i>(&self, value: &'v Spanned<DeValue<'i>>) -> Fallible<&'v DeTable<'i>> {
        match value.get_ref() {
            DeValue::Table(table) => Ok(table),
            _ => bad_value("a table is needed here, as in `[place.ID]`", &self.source.span(value.span())).fail(),
        }
    }

    fn properties(&mut self, owner: Owner, prefix: &str, table: &Spanned<DeValue>) -> Fallible<()> {
        let mut entries: Vec<_> = self.table(table)?.iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        for (name, value) in entries {
            let key = format!("{prefix}{}", name.get_ref());
            let key_span = self.source.span(name.span());
            let items = match value.get_ref() {
                DeValue::Table(_) => {
                    self.properties(owner, &format!("{key}."), value)?;
                    continue;
                }
                DeValue::Array(items) => items.iter().map(|item| self.item(item)).collect::<Fallible<_>>()?,
                _ => self.item(value).map(|(text, span)| split_list(&text, &span))?,
            };
            self.settings.push(Setting { owner, key, key_span, items, namespaces: Arc::default() });
        }
        Ok(())
    }

    /// The value as it would be written in a property.
    fn item(&self, value: &Spanned<DeValue>) -> Fallible<(String, Span)> {
        let span = self.source.span(value.span());
        let text = match value.get_ref() {
            DeValue::String(text) if text.trim().is_empty() => {
                return bad_value("this value is blank", &span)
                    .help("fill it in; the empty text is written \"''\"")
                    .fail();
            }
            DeValue::String(text) => Some(text.trim().to_owned()),
            DeValue::Boolean(truth) => Some(format!("'{truth}'")),
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).ok().map(|number| number.to_string())
            }
            DeValue::Float(number) => {
                number.as_str().parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number.to_string())
            }
            _ => None,
        };
        text.map(|text| (text, span.clone()))
            .ok_or_else(|| bad_value("this must be a string, a finite number or a boolean", &span).into())
    }
}
