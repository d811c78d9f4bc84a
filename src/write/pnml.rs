//! A net as PNML. An operation becomes two transitions and a place, and a capacity an inhibitor arc.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{counter_name, resets, rule_name};
use crate::expr::combinations;
use crate::model::{Goal, GoalKind, Language};
use crate::net::Net;
use crate::report::xml_text;

const MOST_MARKINGS: usize = 1000;

pub fn write(net: &Net) -> String {
    let mut text = String::from(concat!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<pnml xmlns=\"http://www.pnml.org/version-2009/grammar/pnml\">\n",
        "  <net id=\"net\" type=\"http://www.pnml.org/version-2009/grammar/ptnet\">\n    <page id=\"page\">\n"
    ));
    let name = |name: String| format!("<name><text>{}</text></name>", xml_text(&name));
    for (counter, tokens) in net.starts[0].iter().enumerate() {
        let marking =
            if *tokens > 0 { format!("<initialMarking><text>{tokens}</text></initialMarking>") } else { String::new() };
        let _ = writeln!(text, "      <place id=\"p{counter}\">{}{marking}</place>", name(counter_name(net, counter)));
    }
    for rule in 0..net.rules.len() {
        let _ = writeln!(text, "      <transition id=\"t{rule}\">{}</transition>", name(rule_name(net, rule)));
        for (number, (kind, place, weight)) in arcs(net, rule).into_iter().enumerate() {
            let (place, transition) = (format!("p{place}"), format!("t{rule}"));
            let (source, target) = if kind == "output" { (transition, place) } else { (place, transition) };
            let kind = if ["input", "output"].contains(&kind) { String::new() } else { format!(" type=\"{kind}\"") };
            let _ = writeln!(
                text,
                "      <arc id=\"a{rule}-{number}\" source=\"{source}\" target=\"{target}\"{kind}><inscription><text>{weight}</text></inscription></arc>"
            );
        }
    }
    text += "    </page>\n";
    let entry = |(place, tokens): &(usize, u64)| format!("<place idref=\"p{place}\"><text>{tokens}</text></place>");
    let markings: String = final_markings(net)
        .iter()
        .map(|marking| format!("      <marking>{}</marking>\n", marking.iter().map(entry).collect::<String>()))
        .collect();
    if !markings.is_empty() {
        let _ = writeln!(text, "    <finalmarkings>\n{markings}    </finalmarkings>");
    }
    text + "  </net>\n</pnml>\n"
}

fn arcs(net: &Net, id: usize) -> Vec<(&'static str, usize, u64)> {
    let rule = &net.rules[id];
    let mut arcs = Vec::new();
    let mut outputs = BTreeMap::new();
    for guard in &rule.guards {
        arcs.extend((guard.least > 0).then_some(("input", guard.counter, guard.least)));
        arcs.extend(guard.has_limit().then(|| ("inhibitor", guard.counter, guard.most + 1)));
        outputs.insert(guard.counter, guard.least);
    }
    for &(counter, change) in &rule.changes {
        let needed = outputs.entry(counter).or_insert(0);
        // The end of an operation frees room that it is known to hold, so it has no guard for that.
        arcs.extend(needed.checked_add_signed(change).is_none().then_some((
            "input",
            counter,
            change.unsigned_abs().saturating_sub(*needed),
        )));
        *needed = needed.saturating_add_signed(change);
    }
    for (place, tokens) in resets(net, id) {
        arcs.push(("reset", place, 1));
        outputs.insert(place, tokens);
    }
    arcs.extend(outputs.into_iter().filter(|&(_, weight)| weight > 0).map(|(place, weight)| ("output", place, weight)));
    arcs
}

fn final_markings(net: &Net) -> Vec<Vec<(usize, u64)>> {
    match Goal::of(net.model).kind {
        GoalKind::Markings(markings) => markings,
        GoalKind::Items(items) => combinations(&items, MOST_MARKINGS).unwrap_or_default(),
        GoalKind::Sinks(sinks) if net.model.language == Language::GWorkflowDl => {
            sinks.into_iter().map(|sink| vec![(sink, 1)]).collect()
        }
        _ => Vec::new(),
    }
}
