//! Notes on the times that calls are assumed to take.

use hashbrown::HashMap;

use super::known::CallTime;
use crate::diagnostic::Diagnostic;
use crate::model::{Duration, Model, in_seconds};
use crate::words;

/// One more note names the other calls.
const MAX_NOTES: usize = 20;

/// One note for all calls that take the same time from the same file.
pub fn assumptions(model: &Model, calls: &[CallTime]) -> Vec<Diagnostic> {
    let (mut groups, mut positions) = (Vec::<Vec<&CallTime>>::new(), HashMap::new());
    for call in calls {
        let position = *positions.entry((&call.file, call.time)).or_insert(groups.len());
        groups.resize(groups.len().max(position + 1), Vec::new());
        groups[position].push(call);
    }
    let mut notes = Vec::from_iter(groups.iter().take(MAX_NOTES).map(|group| assumption(model, group)));
    if groups.len() > MAX_NOTES {
        let others = words::names(groups[MAX_NOTES..].iter().flatten().map(|call| words::brief(&call.transition)));
        notes.push(Diagnostic::note("assumption", format!("the times of their workflows are assumed for {others}")));
    }
    notes
}

fn assumption(model: &Model, group: &[&CallTime]) -> Diagnostic {
    let CallTime { transition, file, time } = group[0];
    let names = words::names(group.iter().map(|call| words::brief(&call.transition)));
    let (verb, proved) = (if group.len() == 1 { "is" } else { "are" }, describe(time.proved));
    let basis = match time.found {
        _ if time.is_exact() => format!("as {file} does on its own"),
        Some(found) => format!("as is proved for {file}, whose runs found take {}", describe(found)),
        None => format!("since no more is known of {file}"),
    };
    let note = Diagnostic::note("assumption", format!("{names} {verb} assumed to take {proved}, {basis}"))
        .help("to use other times, state `check.duration` on the call");
    let caller = model.transitions.iter().find(|it| it.id == *transition);
    match caller.and_then(|it| it.operation.as_ref()?.call.as_ref()) {
        Some(call) => note.at(&call.span),
        None => note,
    }
}

fn describe(duration: Duration) -> String {
    let show = |time| words::duration(in_seconds(time));
    match (duration.least, duration.most) {
        (0, None) => "any time".into(),
        (least, None) => format!("{} or more", show(least)),
        (least, Some(most)) if least == most => show(least),
        (least, Some(most)) => format!("{} to {}", show(least), show(most)),
    }
}
