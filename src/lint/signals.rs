//! Warnings about signals whose other end is missing, and about events with several receivers.

use std::collections::BTreeSet;

use super::Warnings;
use crate::diagnostic::closest;
use crate::model::{Model, Trigger};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    shared_parameters(model, warnings);
    let sends = || model.transitions.iter().flat_map(|transition| &transition.timing.sends);
    let sent = || sends().map(|(name, span)| (name.as_str(), span));
    let awaited = || {
        model.transitions.iter().filter_map(|transition| match &transition.timing.trigger {
            Some((Trigger::Signal(name), span)) => Some((name.as_str(), span)),
            _ => None,
        })
    };
    let (sent_names, awaited_names): (BTreeSet<_>, BTreeSet<_>) =
        (sent().map(|found| found.0).collect(), awaited().map(|found| found.0).collect());
    let fix = |name: &str, others: &BTreeSet<&str>, otherwise: &str| {
        closest(name, others.iter().copied()).map_or(otherwise.into(), |meant| format!("did you mean `{meant}`?"))
    };
    for (name, span) in awaited().filter(|(name, _)| !sent_names.contains(name)) {
        let help = "list it in the sender's `check.sends`, or use `check.event` if it comes from outside";
        warnings.add("unsent-signal", span, || {
            (format!("nothing sends the signal `{name}`"), fix(name, &sent_names, help))
        });
    }
    for (name, span) in sent().filter(|(name, _)| !awaited_names.contains(name)) {
        warnings.add("unheard-signal", span, || {
            let message = format!("nothing waits for the signal `{name}`");
            (message, fix(name, &awaited_names, "name it in the receiver's `check.signal`"))
        });
    }
}

fn shared_parameters(model: &Model, warnings: &mut Warnings) {
    let mut received = BTreeSet::new();
    for transition in &model.transitions {
        let Some((Trigger::Event(event), _)) = &transition.timing.trigger else { continue };
        for result in transition.results.iter().filter(|result| !received.insert((event, &result.name))) {
            warnings.add("shared-parameter", &result.span, || {
                let shared = format!("several transitions receive `{}` from the event `{event}`", result.name);
                let help = "if they can receive one event together, let one transition copy the value to the others";
                (format!("{shared}, and its value is chosen for each by itself"), help.into())
            });
        }
    }
}
