//! The short forms that the text report and the page share.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Novelty};
use crate::report::ModelReport;
use crate::words;

const SHOWN_OF_A_KIND: usize = 20;

pub fn is_known(novelty: Option<Novelty>) -> bool {
    novelty == Some(Novelty::Known)
}

/// So many of each kind, the new ones first, and then a count of the rest.
pub fn abridged<'d>(diagnostics: impl Iterator<Item = &'d Diagnostic>) -> Vec<Diagnostic> {
    let mut ordered = Vec::from_iter(diagnostics);
    ordered.sort_by_key(|diagnostic| is_known(diagnostic.baseline));
    let (mut shown, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for diagnostic in ordered {
        let count = counts.entry((diagnostic.severity, &diagnostic.code)).or_default();
        *count += diagnostic.tallied().unwrap_or(1);
        if *count <= SHOWN_OF_A_KIND {
            shown.push(diagnostic.clone());
        }
    }
    for ((severity, code), count) in counts.into_iter().filter(|&(_, count)| count > SHOWN_OF_A_KIND) {
        let hidden = count - shown.iter().filter(|it| it.code == *code).count();
        shown.push(Diagnostic { severity, ..Diagnostic::tally(code, hidden) });
    }
    shown.sort_by_key(|diagnostic| diagnostic.severity);
    shown
}

/// "8 places, 7 transitions, 17 states, 4.6 ms".
pub fn figures(model: &ModelReport) -> String {
    let states = match &model.exact {
        Some(exact) if model.states == u64::MAX => format!("{} states", words::grouped(&exact.states)),
        _ => format!("{}{}", words::count(model.states, "state"), if model.complete { "" } else { " visited" }),
    };
    let (places, transitions) = (words::count(model.places, "place"), words::count(model.transitions, "transition"));
    format!("{places}, {transitions}, {states}, {}", words::seconds(model.seconds))
}

/// What `explore` has found, if this is its report.
pub fn exploration_rows(model: &ModelReport) -> Vec<(&'static str, String)> {
    if let Some(exact) = &model.exact {
        return vec![
            ("states", words::grouped(&exact.states)),
            ("edges", words::grouped(&exact.edges)),
            ("most tokens", most_tokens(&exact.bounds, exact.max_tokens_per_marking)),
            ("time", format!("{}, by {}", words::seconds(model.seconds), exact.method)),
            ("memory", words::bytes(exact.memory_bytes)),
        ];
    }
    let Some(figures) = &model.exploration else { return Vec::new() };
    let rates = [(figures.states_per_second, "states"), (figures.edges_per_second, "edges")];
    let bits = words::count(figures.state_bits, "bit");
    let mut rows = vec![
        ("states", words::number(model.states)),
        ("edges", words::number(model.edges)),
        ("dead markings", words::number(figures.dead_markings)),
        ("depth", words::number(figures.depth)),
        ("most tokens", most_tokens(&figures.bounds, figures.max_tokens_per_marking)),
        ("time", words::seconds(model.seconds)),
        ("memory", format!("{}, with states of {bits}", words::bytes(figures.memory_bytes))),
        ("each second", rates.map(|(rate, unit)| format!("{} {unit}", words::number(rate))).join(", ")),
    ];
    rows.extend(figures.bytes_sent.map(|bytes| ("sent", words::bytes(bytes))));
    rows
}

fn most_tokens(bounds: &BTreeMap<String, u64>, in_a_state: u64) -> String {
    let fullest = bounds.iter().rev().max_by_key(|(_, bound)| **bound);
    let on_a_place = fullest
        .map_or("0 on a place".into(), |(place, &bound)| format!("{} on a place (`{place}`)", words::number(bound)));
    format!("{on_a_place}, {} in a state", words::number(in_a_state))
}
