//! Notes on what the verdicts assume about values that are known only at run time.

use crate::dataflow::{Cases, List, MissedCase, Origin, StatedList, stated_lists};
use crate::diagnostic::Diagnostic;
use crate::interpreter::Interpreter;
use crate::model::Model;
use crate::source::Span;
use crate::words;
use crate::xpath::parse_number;

/// Of each kind. One more note names the other values.
const MAX_NOTES: usize = 20;

pub fn notes(interpreter @ Interpreter { model, dataflow, .. }: Interpreter) -> Vec<Diagnostic> {
    let split = dataflow.decided().filter(|(_, cases)| !cases.assumptions.is_empty());
    let mut notes = about_unknowns(model, split.map(|(origin, cases)| (vec![origin], about_cases(cases))).collect());
    notes.extend(about_lists(interpreter));
    notes
}

/// Each group of unknown values comes with the rest of its sentence.
pub fn about_unknowns(model: &Model, unknowns: Vec<(Vec<Origin>, String)>) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for (origins, assumed) in unknowns.iter().take(MAX_NOTES) {
        let (span, property) = setting(model, List::Of(origins[0]));
        let names = words::list(origins.iter().map(|origin| origin.describe(model)), "and");
        let note = Diagnostic::note("assumption", format!("{names} {assumed}")).at(span);
        notes.push(note.help(format!("to try other values, such as `''`, list them in `{property}`")));
    }
    if unknowns.len() > MAX_NOTES {
        let others = words::list(
            unknowns[MAX_NOTES..].iter().flat_map(|group| &group.0).map(|origin| origin.describe(model)),
            "and",
        );
        notes.push(Diagnostic::note("assumption", format!("the like is assumed of {others}")));
    }
    notes
}

pub fn about_lists(Interpreter { model, dataflow, .. }: Interpreter) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    let mut stated = stated_lists(model, dataflow);
    stated.sort_by_key(|list| list.missed.is_empty());
    for list in stated.iter().take(MAX_NOTES) {
        notes.push(about_list(model, list));
    }
    if stated.len() > MAX_NOTES {
        let others = words::list(stated[MAX_NOTES..].iter().map(|stated| describe(model, stated.list)), "and");
        notes.push(Diagnostic::note("assumption", format!("only the stated values were tried for {others}")));
    }
    notes
}

fn about_cases(cases: &Cases) -> String {
    let mut claims = Vec::new();
    for about_one_part in cases.assumptions.chunk_by(|a, b| a.0 == b.0) {
        let part = about_one_part[0].0.strip_prefix('/').map_or("it".into(), |path| format!("`{path}`"));
        claims.push(format!("{part} {}", words::list(about_one_part.iter().map(|claim| &claim.1), "and")));
    }
    format!("was tried in {}, assuming that {}", words::count(cases.values.len(), "case"), claims.join(", and "))
}

fn about_list(model: &Model, StatedList { list, missed }: &StatedList) -> Diagnostic {
    let (span, property) = setting(model, *list);
    let mut message = format!("only the stated values were tried for {}", describe(model, *list));
    let mut help = format!("if it can have others, add them to `{property}`");
    if !missed.is_empty() {
        message += &format!("; the conditions treat none of them like {}", words::list(missed.iter().map(show), "or"));
        help = format!("if that can happen, add it to `{property}`");
    }
    Diagnostic::note("assumption", message).at(span).help(help)
}

fn show(case: &MissedCase) -> String {
    let part = |(path, text): &(String, String)| {
        // As it must be written in a list, where `5.0` without quotes is 5.
        let is_plain = parse_number(text).is_some_and(|number| number.to_string() == *text);
        let value = if is_plain { words::brief(text) } else { format!("'{}'", words::brief(text)) };
        match path.strip_prefix('/') {
            Some(path) => format!("`{path}` = {value}"),
            None => value,
        }
    };
    words::list(case.iter().map(part), "with")
}

fn describe(model: &Model, list: List) -> String {
    match list {
        List::Of(origin) => origin.describe(model),
        List::Environment(place) => format!("what the environment puts on `{}`", model.places[place].name()),
    }
}

/// Where the value comes from, and the property that lists its values.
fn setting(model: &Model, list: List) -> (&Span, String) {
    match list {
        List::Of(Origin::Input(place)) => (&model.places[place].span, "check.input".into()),
        List::Environment(place) => (&model.places[place].span, "check.values".into()),
        List::Of(Origin::Result(id, index)) => {
            let result = &model.transitions[id].results[index];
            (&result.span, format!("check.result.{}", result.name))
        }
    }
}
