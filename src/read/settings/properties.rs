//! What each `check.*` property means, wherever it was written.

use std::ops::RangeInclusive;

use super::{Owner, Setting, bad_value, gate, timing};
use crate::dataflow::MAX_CHOICES;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Finals, Item, Model, PlaceId, TokenKind, Tokens, TransitionId};
use crate::options::Fairness;
use crate::read::{payload, xml};
use crate::source::{Source, Span};
use crate::words;
use crate::xpath::{Expression, Value};

const ON_WORKFLOW: &[&str] = &["final", "deadline", "delivery", "fairness", "checks", "formula.NAME"];
const ON_PLACE: &[&str] = &["tokens", "input", "values", "shared"];
const ON_TRANSITION: &[&str] = &["result.NAME", "duration", "event", "signal", "sends", "after", "when"];
const OWNERS: [(&str, &[&str]); 4] = [
    ("the workflow", ON_WORKFLOW),
    ("a place", ON_PLACE),
    ("a transition", ON_TRANSITION),
    ("any element", &["allow.NAME"]),
];

pub fn is_known(key: &str) -> bool {
    owner_of(key).is_some()
}

fn owner_of(key: &str) -> Option<&'static str> {
    let key = key.split_once('.').map_or(key.into(), |(family, _)| format!("{family}.NAME"));
    OWNERS.iter().find(|(_, keys)| keys.contains(&key.as_str())).map(|&(owner, _)| owner)
}

pub fn states_result(setting: &Setting) -> bool {
    setting.key.starts_with("result.")
}

/// Splits at each `;` that is not inside quotes.
pub fn split_list(text: &str, span: &Span) -> Vec<(String, Span)> {
    if text.trim_start().starts_with('<') {
        return vec![(text.trim().into(), span.clone())];
    }
    let mut quote = None;
    let mut starts_word = true;
    let is_separator = |character: char| {
        match quote {
            Some(open) if open == character => quote = None,
            // An apostrophe inside a name opens no string.
            None if starts_word && ['\'', '"'].contains(&character) => quote = Some(character),
            _ => {}
        }
        starts_word = !character.is_alphanumeric();
        character == ';' && quote.is_none()
    };
    text.split(is_separator)
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(|item| (item.into(), span.clone()))
        .collect()
}

pub fn apply(model: &mut Model, setting: &Setting) -> Fallible<()> {
    if let Some(code) = setting.key.strip_prefix("allow.") {
        return gate::allow(model, code, setting);
    }
    if model.token_kind == TokenKind::Black
        && is_known(&setting.key)
        && !["final", "tokens", "fairness", "checks", "shared"].contains(&setting.key.as_str())
    {
        let error = Diagnostic::error(
            "unsupported",
            format!("a PNML net has no values, events or times, so `{}` cannot be set", setting.key),
        );
        return error.at(&setting.key_span).help("convert it with `gwcheck convert --to gwdl`").fail();
    }
    match (setting.owner, setting.key.as_str()) {
        (Owner::Workflow, "final") => model.finals = finals(model, setting)?,
        (Owner::Workflow, "checks") => require_items(setting).and_then(|()| gate::add_checks(model, setting))?,
        (Owner::Place(place), "shared") => {
            let (text, span) = timing::single(setting)?;
            let truth =
                text.trim_matches('\'').parse().map_err(|_| bad_value("`shared` is `true` or `false`", span))?;
            model.places[place].is_shared = Some(truth);
        }
        (_, "allow") => {
            let error = bad_value("an allowance names one warning, and gives a reason", &setting.key_span);
            return error.help("write it as in `allow.isolated-place = \"kept for the dashboard\"`").fail();
        }
        (Owner::Place(place), "tokens") => {
            let place = &mut model.places[place];
            place.tokens = if model.token_kind == TokenKind::Black { plain_tokens(setting)? } else { tokens(setting)? };
            place.is_stated = true;
        }
        (Owner::Transition(transition), _) if states_result(setting) => state_result(model, transition, setting)?,
        (Owner::Transition(transition), key) if ON_TRANSITION.contains(&key) => {
            timing::apply(model, transition, setting)?
        }
        (Owner::Place(place), "input") => {
            let place = &mut model.places[place];
            if place.tokens.count_of(&Value::Unknown) == 0 {
                place.tokens = Tokens::from_iter([Value::Unknown]);
            }
            place.range = whole_range(setting);
            let is_large = place.range.clone().is_some_and(|range| Item::Range(range).count() > MAX_CHOICES as u64);
            (place.choices, place.is_stated) = (if is_large { Vec::new() } else { alternatives(setting)? }, true);
        }
        (Owner::Place(place), "values") => model.places[place].values = alternatives(setting)?,
        (Owner::Workflow, "deadline") => {
            let (text, span) = timing::single(setting)?;
            model.deadline = Some((timing::time(text, span)?, span.clone()));
        }
        (Owner::Workflow, "fairness") => {
            let (name, span) = timing::single(setting)?;
            let error = || bad_value("`fairness` is `none`, `weak` or `strong`", span).suggest(name, Fairness::NAMES);
            model.fairness = Fairness::named(name).ok_or_else(error)?;
        }
        (Owner::Workflow, "delivery") => match timing::single(setting)? {
            (mode @ ("buffered" | "lost"), _) => model.buffers_signals = mode == "buffered",
            (mode, span) => {
                return bad_value("`delivery` is `buffered` or `lost`", span)
                    .suggest(mode, ["buffered", "lost"])
                    .fail();
            }
        },
        (Owner::Transition(id), key)
            if model.transitions[id].is_operation() && !is_known(key) && !key.contains('.') =>
        {
            return unknown(setting).map_err(|mut error| {
                error.help = error.help.take().map(|help| format!("{help}; a result is stated as `result.{key}`"));
                error
            });
        }
        _ => return unknown(setting),
    }
    Ok(())
}

fn unknown(setting: &Setting) -> Fallible<()> {
    let key = &setting.key;
    let error = |message| Diagnostic::error("unknown-property", message).at(&setting.key_span);
    if let Some(owner) = owner_of(key) {
        return error(format!("`check.{key}` belongs on {owner}")).fail();
    }
    let name = key.split_once('.').map_or("NAME", |(_, name)| name);
    let known: Vec<_> = OWNERS.iter().flat_map(|(_, keys)| *keys).map(|key| key.replace("NAME", name)).collect();
    let error = error(format!("there is no property `check.{key}`"));
    let error = error.help(format!("the properties are {}", known.join(", ")));
    error.suggest(key, known.iter().map(String::as_str)).fail()
}

fn require_items(setting: &Setting) -> Fallible<()> {
    if setting.items.is_empty() {
        return bad_value(format!("`{}` lists nothing", setting.key), &setting.key_span)
            .help("fill in its value")
            .fail();
    }
    Ok(())
}

fn finals(model: &Model, setting: &Setting) -> Fallible<Finals> {
    require_items(setting)?;
    for (text, span) in &setting.items {
        let finals = match text.as_str() {
            "none" => Finals::None,
            "no-token-left" => Finals::NoTokenLeft,
            _ => continue,
        };
        // A place keeps its name, whatever that is.
        if model.find_place(text).is_some() {
            continue;
        }
        if setting.items.len() > 1 {
            return bad_value(format!("`{text}` cannot be one of several items"), span)
                .help(format!("give either `{text}` alone, or only places"))
                .fail();
        }
        return Ok(finals);
    }
    let alternatives = |text: &str, span: &Span| -> Fallible<Vec<(PlaceId, u64)>> {
        let Some((name, count)) = text.rsplit_once(">=") else {
            return Ok(model.places_named(text.trim(), span)?.into_iter().map(|place| (place, 1)).collect());
        };
        Ok(vec![(model.place_named(name.trim(), span)?, xml::count(count, "the count", || span.clone())?)])
    };
    let item = |(text, span): &(String, Span)| match model.find_place(text) {
        Some(place) => Ok(vec![(place, 1)]),
        None => Ok(text.split('|').map(|text| alternatives(text, span)).collect::<Fallible<Vec<_>>>()?.concat()),
    };
    Ok(Finals::Items(setting.items.iter().map(item).collect::<Fallible<_>>()?))
}

fn bounds(text: &str) -> Option<(i64, i64)> {
    let (low, high) = text.split_once("..")?;
    Some((low.trim().parse().ok()?, high.trim().parse().ok()?))
}

/// A list that is just one range narrows a symbol, so it may be as large as XPath's integers.
fn whole_range(setting: &Setting) -> Option<RangeInclusive<i64>> {
    const EXACT: RangeInclusive<i64> = -(1 << 53)..=1 << 53;
    let [(text, _)] = &setting.items[..] else { return None };
    bounds(text)
        .filter(|(low, high)| low <= high && EXACT.contains(low) && EXACT.contains(high))
        .map(|(low, high)| low..=high)
}

fn items(setting: &Setting) -> Fallible<Vec<Item>> {
    let mut total = 0u64;
    let item = |(text, span): &(String, Span)| {
        let range = bounds(text);
        total = total.saturating_add(range.map_or(0, |(low, high)| high.abs_diff(low))).saturating_add(1);
        match range {
            Some((low, high)) if low > high => {
                bad_value(format!("the range `{text}` is empty"), span).help(format!("write `{high}..{low}`")).fail()
            }
            _ if total > MAX_CHOICES as u64 => {
                let message = format!("a list can have at most {}", words::count(MAX_CHOICES, "value"));
                Diagnostic::error("input-limit", message).at(span).fail()
            }
            Some((low, high)) => Ok(Item::Range(low..=high)),
            None if let Some((low, high)) =
                text.split_once('-').filter(|(low, high)| [low, high].iter().all(|end| end.parse::<u64>().is_ok())) =>
            {
                bad_value(format!("`{text}` would be a subtraction"), span)
                    .help(format!("write `{low}..{high}` for a range, or `'{text}'` for text"))
                    .fail()
            }
            None if text.starts_with('<') => {
                let source = Source::new("", text);
                let document = xml::parse(&source).map_err(|error| error.at(span))?;
                Ok(Item::Payload(payload::content(document.root_element()).into()))
            }
            None => Ok(Item::Expression(Box::new(Expression::parse(text, span, &setting.namespaces)?))),
        }
    };
    setting.items.iter().map(item).collect()
}

/// In a list, a word without quotes would silently become an empty value.
fn reject_bare_words(expression: &Expression, is_variable: impl Fn(&str) -> bool) -> Fallible<()> {
    match expression.uses.children.iter().find(|name| !is_variable(name)) {
        Some(word) => bad_value(format!("`{word}` is neither a value nor a variable"), &expression.span)
            .help(format!("put text in single quotes, as in `'{word}'`"))
            .fail(),
        None => Ok(()),
    }
}

/// The values of a list that has no variables to draw on.
pub fn tokens(setting: &Setting) -> Fallible<Tokens> {
    let mut values = Vec::new();
    for item in items(setting)? {
        if let Item::Expression(expression) = &item {
            reject_bare_words(expression, |_| false)?;
            if let Some(name) = expression.uses.variables.first() {
                return Diagnostic::error("unbound-variable", format!("`${name}` has no value here"))
                    .at(&expression.span)
                    .fail();
            }
        }
        values
            .extend(item.values(&[]).map_err(|_| bad_value("this value is too costly to compute", &setting.key_span))?);
    }
    Ok(values.into_iter().collect())
}

fn alternatives(setting: &Setting) -> Fallible<Vec<Value>> {
    require_items(setting)?;
    Ok(tokens(setting)?.runs().map(|(value, _)| value.clone()).collect())
}

/// Plain tokens have no values, so a single number is their count.
fn plain_tokens(setting: &Setting) -> Fallible<Tokens> {
    Ok(Tokens::plain(match &setting.items[..] {
        [(text, span)] => xml::count(text, "the number of tokens on a PNML place", || span.clone())?,
        _ => tokens(setting)?.len(),
    }))
}

fn state_result(model: &mut Model, id: TransitionId, setting: &Setting) -> Fallible<()> {
    let transition = &mut model.transitions[id];
    let name = &setting.key["result.".len()..];
    let Some(index) = transition.results.iter().position(|result| result.name == name) else {
        let names = || transition.results.iter().map(|result| result.name.as_str());
        let help = match names().next() {
            Some(_) => format!("its results are {}", words::names(names())),
            None => "a result is a name on an output or write arc of an operation".into(),
        };
        let error = Diagnostic::error("unknown-result", format!("`{}` has no result `{name}`", transition.id));
        return error.at(&setting.key_span).help(help).suggest(name, names()).fail();
    };
    require_items(setting)?;
    transition.results[index].stated = Some(match whole_range(setting) {
        Some(range) => vec![Item::Range(range)],
        None => items(setting)?,
    });
    transition.results[index].expressions().try_for_each(|expression| {
        reject_bare_words(expression, |name| transition.variable(name).is_some())?;
        transition.require_bound(expression)
    })
}
