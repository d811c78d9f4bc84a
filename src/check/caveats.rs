//! Verdicts that say less than their author may think. Whether they do depends on which states
//! there are, so each is a small question of its own.

use std::cell::LazyCell;
use std::time::Duration;

use super::{overlap, start_values};
use crate::diagnostic::Diagnostic;
use crate::engines::{Brief, Question, inquire};
use crate::explain::Subject;
use crate::model::{
    ByPlace, Comparison, Formula, Model, Pairing, Property, Query, Requirement, Runs, Transition, Written,
};
use crate::options::{Check, Options};
use crate::properties::temporal::TemporalProperty;
use crate::properties::terminates;
use crate::report::{CheckReport, Verdict};
use crate::space::{Explorer, Purpose};
use crate::words;
use crate::xpath::Value;

/// The verdicts are in, and should not wait long for these.
const MAX_TIME: Duration = Duration::from_secs(5);
/// A limit on tokens is not this many times the most that there can be.
const MAX_HEADROOM: i128 = 10;

/// A property, and what to say for each verdict on it.
struct Probe {
    property: Property,
    remarks: Vec<(Verdict, Diagnostic)>,
}

pub fn find(subject: Subject, checks: &[CheckReport], options: &Options) -> Vec<Diagnostic> {
    let model = subject.model;
    let holds = |name: &str| checks.iter().any(|check| check.name == name && check.verdict == Verdict::Holds);
    let has_values = LazyCell::new(|| places_with_values(model));
    let mut probes = Vec::new();
    for requirement in &model.requirements {
        for comparison in &requirement.comparisons {
            probes.extend(count_for_value(subject, comparison, &has_values));
        }
        if holds(&requirement.name) {
            probes.extend(overlapping_cases(model, requirement));
            probes.extend(instant_loop(model, requirement));
        }
    }
    let mut found = decide(subject, probes, options);
    if holds(Check::Reversible.name()) {
        found.extend(start_values::warning(subject));
    }
    found
}

fn decide(subject: Subject, probes: Vec<Probe>, options: &Options) -> Vec<Diagnostic> {
    if probes.is_empty() {
        return Vec::new();
    }
    let budget = subject.explorer.budget.part(MAX_TIME);
    let hurried = Subject { explorer: Explorer { budget: &budget, ..subject.explorer }, ..subject };
    let posed: Vec<_> = probes.iter().map(|probe| TemporalProperty::bare(probe.property.clone(), hurried)).collect();
    let questions: Vec<_> = posed.iter().map(|property| property as &dyn Question).collect();
    let brief =
        Brief { questions: &questions, purpose: Purpose::Check, reduce: options.reduce, wants_all_states: false };
    let mut found = Vec::new();
    for (probe, ruling) in probes.into_iter().zip(inquire(hurried, &brief, Vec::new, |_| ()).rulings) {
        found.extend(probe.remarks.into_iter().filter(|remark| remark.0 == ruling.verdict).map(|remark| remark.1));
    }
    found
}

fn never(query: Query) -> Property {
    Property::Ctl(Formula::always(Runs::Every, Formula::State(!query)))
}

fn overlapping_cases(model: &Model, requirement: &Requirement) -> Option<Probe> {
    let pairing = requirement.pairing.as_ref()?;
    let states = overlap::states(model, pairing);
    if states == Query::FALSE {
        return None;
    }
    let text = words::brief(&requirement.text);
    let consequence = match pairing {
        Pairing::Before { .. } => "what comes first for one of them counts for all",
        Pairing::LeadsTo { .. } => "the answer to one of them counts for all",
    };
    let help = "check the pattern with a single case, and compare counts for several, as in \
                `AG tokens(shipped) <= tokens(paid)`; if one for all is meant, write the requirement in LTL";
    let message = format!("`{text}` does not tell cases apart: several can be under way at once, and {consequence}");
    let warning = Diagnostic::warning("overlapping-cases", message).at(&requirement.span).help(help);
    let message = format!("`{text}` does not tell cases apart, and it is not known whether they can overlap");
    let note = Diagnostic::note("assumption", message).at(&requirement.span).help(help);
    Some(Probe { property: never(states), remarks: vec![(Verdict::Violated, warning), (Verdict::Unknown, note)] })
}

/// Where `within` holds, only a loop that takes no time can keep the effect from coming. One
/// of events alone is no loop of the workflow, and is not worth a note.
fn instant_loop(model: &Model, requirement: &Requirement) -> Option<Probe> {
    let Property::Within { cause, effect, .. } = &requirement.property else { return None };
    if !model.has_instant_loop() {
        return None;
    }
    let text = words::brief(&requirement.text);
    let message = format!("`{text}` holds assuming that a loop that takes no time is left when it can be");
    let note = Diagnostic::note("assumption", message)
        .at(&requirement.span)
        .help("to see such a loop, check the same pattern without `within`");
    Some(Probe {
        property: Property::Ltl(Formula::disjunction([cause.leads_to(effect), terminates::steps_cease(model)])),
        remarks: vec![(Verdict::Violated, note.clone()), (Verdict::Unknown, note)],
    })
}

fn places_with_values(model: &Model) -> ByPlace<bool> {
    let is_data = |value: &Value| ![Value::control(true), Value::control(false)].contains(value);
    let mut has_values: ByPlace<bool> =
        model.places.iter().map(|place| place.tokens.runs().any(|(value, _)| is_data(value))).collect();
    for (place, written) in model.transitions.iter().flat_map(Transition::writes) {
        has_values[place] |= !matches!(written, Written::Control);
    }
    has_values
}

/// A count of tokens that carry values, compared with a number that it never comes near.
fn count_for_value(subject: Subject, comparison: &Comparison, has_values: &ByPlace<bool>) -> Option<Probe> {
    let places = &comparison.places;
    let place = *places.iter().find(|&&place| has_values[place])?;
    // The greatest count that the comparison treats like the smaller ones.
    let mut limit = 0;
    comparison.query.for_each_atom(&mut |atom| {
        if let Query::AtLeast(_, least) = *atom {
            limit = limit.max(if least > 0 { least - 1 } else { -least });
        }
    });
    let one_each = places.len() as i128;
    if limit <= one_each {
        return None;
    }
    let mut plausible = one_each + 1;
    if subject.interpreter.dataflow.sees(place) {
        plausible = plausible.max(limit / MAX_HEADROOM);
    }
    let crowded = Query::sum_at_least(places.iter().map(|&place| (place, 1)), plausible);
    let name = subject.model.places[place].name();
    let message = format!("`tokens({name})` is the number of tokens, not their value, and there are never that many");
    let warning = Diagnostic::warning("count-not-value", message).at(&comparison.span).help(Comparison::VALUE_HELP);
    Some(Probe { property: never(crowded), remarks: vec![(Verdict::Holds, warning)] })
}
