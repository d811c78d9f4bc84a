//! A net as PNML. An operation becomes two transitions and a place, and a capacity a place that holds the free room.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::data::{DataMarkup, GuardMarkup};
use super::{counter_name, rule_name};
use crate::dataflow::combinations;
use crate::model::{Goal, GoalKind, Language, PlaceId};
use crate::net::{Counter, CounterId, Guard, Net, RuleId};
use crate::report::xml_text;

const MAX_MARKINGS: usize = 1000;

/// A place that makes up a counter to a constant total, so that an upper limit on one is a lower limit on the other.
/// Place/transition nets have no other way to say a capacity.
struct Complement {
    /// Its number in the result.
    id: CounterId,
    of: PlaceId,
    total: u64,
}

type Complements = BTreeMap<CounterId, Complement>;

fn complements(net: &Net) -> Complements {
    let mut complements = Complements::new();
    for guard in net.rules.iter().flat_map(|rule| &rule.guards).filter(|guard| guard.has_limit()) {
        if let Counter::Tokens(of) | Counter::Occupancy(of) = net.counters[guard.counter]
            && let Some(capacity) = net.model().places[of].capacity
        {
            let total = capacity.max(net.starts[0][guard.counter]);
            complements.insert(guard.counter, Complement { id: guard.counter, of, total });
        }
    }
    for (id, complement) in (net.counters.len()..).zip(complements.values_mut()) {
        complement.id = CounterId::new(id);
    }
    complements
}

pub fn write(net: &Net, data: &DataMarkup) -> String {
    let mut text = String::from(concat!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<pnml xmlns=\"http://www.pnml.org/version-2009/grammar/pnml\">\n",
        "  <net id=\"net\" type=\"http://www.pnml.org/version-2009/grammar/ptnet\">\n    <page id=\"page\">\n"
    ));
    let name = |name: String| format!("<name><text>{}</text></name>", xml_text(&name));
    let complements = complements(net);
    let counters =
        net.counters.indices().zip(&net.starts[0]).map(|(counter, &tokens)| (counter_name(net, counter), tokens));
    let rooms = complements.iter().map(|(&counter, complement)| {
        (format!("{} (free)", net.model().places[complement.of].name()), complement.total - net.starts[0][counter])
    });
    for (counter, (label, tokens)) in counters.chain(rooms).enumerate() {
        let marking =
            if tokens > 0 { format!("<initialMarking><text>{tokens}</text></initialMarking>") } else { String::new() };
        let _ = writeln!(text, "      <place id=\"p{counter}\">{}{marking}</place>", name(label));
    }
    for rule in net.rules.indices() {
        let guard = net.rules[rule].action().map(|action| data.guards[action.transition].clone());
        let (GuardMarkup { attribute, children }, label) = (guard.unwrap_or_default(), name(rule_name(net, rule)));
        let _ = writeln!(text, "      <transition id=\"t{rule}\"{attribute}>{label}{children}</transition>");
        for (number, (kind, place, weight)) in arcs(net, &complements, rule).into_iter().enumerate() {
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
    let entry = |(place, tokens): &(CounterId, u64)| format!("<place idref=\"p{place}\"><text>{tokens}</text></place>");
    let markings: String = final_markings(net, &complements)
        .iter()
        .map(|marking| format!("      <marking>{}</marking>\n", marking.iter().map(entry).collect::<String>()))
        .collect();
    if !markings.is_empty() {
        let _ = writeln!(text, "    <finalmarkings>\n{markings}    </finalmarkings>");
    }
    text + &data.variables + "  </net>\n</pnml>\n"
}

fn arcs(net: &Net, complements: &Complements, id: RuleId) -> Vec<(&'static str, CounterId, u64)> {
    let rule = &net.rules[id];
    let mut arcs = Vec::new();
    let mut inputs = BTreeMap::new();
    for guard @ &Guard { counter, least, most } in &rule.guards {
        inputs.insert(counter, least);
        match complements.get(&counter) {
            Some(complement) => _ = inputs.insert(complement.id, complement.total.saturating_sub(most)),
            None if guard.has_limit() => arcs.push(("inhibitor", counter, most + 1)),
            None => {}
        }
    }
    let mut changes = rule.changes.clone();
    for (counter, change) in &rule.changes {
        if let Some(complement) = complements.get(counter) {
            changes.push((complement.id, -change));
        }
    }
    let mut outputs = inputs.clone();
    for (place, change) in changes {
        // The end of an operation frees room that it is known to hold, so it has no guard for that.
        let taken = inputs.entry(place).or_insert(0);
        *taken = (*taken).max(change.min(0).unsigned_abs());
        outputs.insert(place, taken.saturating_add_signed(change));
    }
    for (place, tokens) in net.resets(id) {
        arcs.push(("reset", place, 1));
        outputs.insert(place, tokens);
        if let Some(complement) = complements.get(&place) {
            arcs.push(("reset", complement.id, 1));
            outputs.insert(complement.id, complement.total.saturating_sub(tokens));
        }
    }
    let inputs = inputs.into_iter().map(|(place, weight)| ("input", place, weight));
    let outputs = outputs.into_iter().map(|(place, weight)| ("output", place, weight));
    inputs.chain(arcs).chain(outputs).filter(|&(_, _, weight)| weight > 0).collect()
}

fn final_markings(net: &Net, complements: &Complements) -> Vec<Vec<(CounterId, u64)>> {
    // With complements, a reader can no longer tell the end by the shape of the net.
    let must_be_stated = net.model().language == Language::GWorkflowDl || !complements.is_empty();
    let markings = match Goal::of(net.model()).kind {
        GoalKind::Markings(markings) => markings,
        GoalKind::Items(items) => combinations(&items, MAX_MARKINGS).unwrap_or_default(),
        GoalKind::Sinks(sinks) if must_be_stated => sinks.into_iter().map(|sink| vec![(sink, 1)]).collect(),
        GoalKind::NoTokenLeft if !complements.is_empty() => vec![Vec::new()],
        _ => Vec::new(),
    };
    let mut occupancies = BTreeMap::new();
    for (id, counter) in net.counters.iter_enumerated() {
        if let Counter::Occupancy(place) = counter {
            occupancies.insert(*place, id);
        }
    }
    let in_counters = |places: Vec<(PlaceId, u64)>| {
        let mut wanted = BTreeMap::new();
        for (place, tokens) in places {
            let most = wanted.entry(place).or_insert(0);
            *most = tokens.max(*most);
        }
        let mut marking: Vec<_> = wanted.iter().map(|(&place, &tokens)| (place.into(), tokens)).collect();
        for (place, &tokens) in &wanted {
            if let Some(&counter) = occupancies.get(place) {
                marking.push((counter, tokens));
            }
        }
        for complement in complements.values() {
            let tokens = wanted.get(&complement.of).copied().unwrap_or(0);
            marking.push((complement.id, complement.total.saturating_sub(tokens)));
        }
        marking.retain(|&(_, tokens)| tokens > 0);
        marking
    };
    markings.into_iter().map(in_counters).collect()
}
