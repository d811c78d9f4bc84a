//! Parses the plain patterns, such as `A before B`.

use std::ops::Range;

use super::formula::{Parser, Until};
use super::timing;
use crate::diagnostic::Fallible;
use crate::model::{Formula, Happening, Pairing, Property, Query, Runs, Steps, TransitionId};
use crate::words;

/// Each has a pair with every other.
const MAX_RIVALS: usize = 200;

/// A part of a pattern, and how to name it.
struct Operand {
    happening: Happening,
    /// The transitions with a `when`, each with the index of its probe.
    tested: Vec<(TransitionId, usize)>,
    name: String,
    bytes: Range<usize>,
}

impl Operand {
    fn without_tests(&self) -> Happening {
        let mut happening = self.happening.clone();
        happening.steps.transitions.extend(self.tested.iter().map(|&(id, _)| id));
        happening
    }

    fn refuse_tests(&self, parser: &Parser, pattern: &str) -> Fallible<()> {
        if self.tested.is_empty() {
            return Ok(());
        }
        parser
            .error(format!("a transition cannot have a `when` in a pattern with `{pattern}`"), self.bytes.clone())
            .help("put the test in the condition of a transition of its own, and name that")
            .fail()
    }
}

/// The property, and what it means that it is violated.
pub fn read(parser: &mut Parser) -> Fallible<(Property, String)> {
    if parser.eat("never") {
        return if parser.eat("together") { never_together(parser) } else { never(parser) };
    }
    let first = operand(parser)?;
    if parser.eat("before") {
        return before(parser, &first);
    }
    if parser.eat("leads") {
        parser.expect("to")?;
        return leads_to(parser, &first);
    }
    if !parser.eat("at") {
        return parser.expected("`before`, `leads to` or `at most`").fail();
    }
    parser.expect("most")?;
    at_most(parser, first)
}

fn before(parser: &mut Parser, first: &Operand) -> Fallible<(Property, String)> {
    let mut second = operand(parser)?;
    second.happening.steps.are_ends = false;
    parser.pairing = Some(Pairing::Before { later: second.without_tests() });
    let complaint = format!("{} can come without {} before it", second.name, first.name);
    let [earlier, later] = [first, &second].map(|operand| operand.happening.or_tested(&operand.tested));
    Ok((Property::Ltl(earlier.comes_before(&later)), complaint))
}

fn leads_to(parser: &mut Parser, first: &Operand) -> Fallible<(Property, String)> {
    let second = operand(parser)?;
    let complaint = format!("{} is not always followed by {}", first.name, second.name);
    let (cause, effect) = (first.without_tests(), second.without_tests());
    parser.pairing = Some(Pairing::LeadsTo { cause: cause.clone(), effect: effect.clone() });
    if !parser.eat("within") {
        let [cause, effect] = [first, &second].map(|operand| operand.happening.or_tested(&operand.tested));
        return Ok((Property::Ltl(cause.leads_to(&effect)), complaint));
    }
    first.refuse_tests(parser, "within")?;
    second.refuse_tests(parser, "within")?;
    let (text, from) = (parser.rest(), parser.at);
    parser.at += text.len();
    let limit = timing::time(text, &parser.span(from..parser.at))?;
    if !parser.model.states_time() {
        let error = parser.error("this model states no times, so nothing can be said about them", from..parser.at);
        return error.help("give its operations a `check.duration`").fail();
    }
    let allowed = words::duration(crate::model::in_seconds(limit));
    Ok((Property::Within { cause, effect, limit }, format!("{complaint} within {allowed}")))
}

fn at_most(parser: &mut Parser, counted: Operand) -> Fallible<(Property, String)> {
    let most = if parser.eat("once") { 1 } else { parser.number("a number")? };
    let _ = parser.eat("times") || parser.eat("time");
    counted.refuse_tests(parser, "at most")?;
    if counted.happening.state != Query::FALSE {
        let error = parser.error("only the steps of transitions can be counted", counted.bytes);
        return error
            .help("name the transitions that put the token there, as in `retry | restart at most 3 times`")
            .fail();
    }
    let complaint = format!("{} can happen more than {}", counted.name, words::count(most, "time"));
    Ok((Property::AtMost(Steps { are_ends: false, ..counted.happening.steps }, most), complaint))
}

fn never(parser: &mut Parser) -> Fallible<(Property, String)> {
    let banned = operand(parser)?;
    if parser.rest().starts_with(',') {
        let error = parser.expected("`|` or the end");
        return error.help("write `never a | b` to rule out each, or `never together: a, b`").fail();
    }
    let plain = banned.happening.steps.transitions.iter().map(|&id| Query::Enabled(id));
    let tested = banned.tested.iter().map(|&(id, probe)| Query::conjunction([Query::Enabled(id), Query::Value(probe)]));
    let happens = Query::disjunction(plain.chain(tested).chain([banned.happening.state.clone()]));
    Ok((unreachable(happens), what_can_happen(parser, &banned)))
}

fn what_can_happen(parser: &Parser, banned: &Operand) -> String {
    let model = parser.model;
    let begins = |id: TransitionId| {
        let transition = &model.transitions[id];
        format!("`{}` can {}", transition.name(), if transition.is_operation() { "start" } else { "fire" })
    };
    let test = |probe: usize| words::brief(&parser.probes[probe].test.text);
    let marked = |query: &Query| model.places.indices().find(|&place| *query == Query::marked(place));
    match (&banned.happening.state, &banned.happening.steps.transitions[..], &banned.tested[..]) {
        (state, &[id], []) if *state == Query::FALSE => begins(id),
        (state, [], &[(id, probe)]) if *state == Query::FALSE => format!("{} with {}", begins(id), test(probe)),
        (state, [], []) if let Some(place) = marked(state) => {
            format!("`{}` can have a token", model.places[place].name())
        }
        (Query::All(parts), [], [])
            if let [state, Query::Value(probe)] = &parts[..]
                && let Some(place) = marked(state)
                && parser.probes[*probe].transition.is_none() =>
        {
            format!("`{}` can have a token with {}", model.places[place].name(), test(*probe))
        }
        _ => format!("{} can happen", banned.name),
    }
}

fn never_together(parser: &mut Parser) -> Fallible<(Property, String)> {
    parser.eat(":");
    let (mut states, mut names) = (Vec::new(), Vec::new());
    while states.len() < 2 || (states.len() < MAX_RIVALS && !parser.rest().is_empty()) {
        if !states.is_empty() && !parser.eat("and") {
            parser.expect(",")?;
        }
        let rival = operand(parser)?;
        rival.refuse_tests(parser, "never together")?;
        let Operand { happening: Happening { state, steps }, name, bytes, .. } = rival;
        if let Some(instant) =
            steps.transitions.iter().map(|&id| &parser.model.transitions[id]).find(|found| !found.is_operation())
        {
            let error =
                parser.error(format!("`{}` takes no time, so nothing is ever together with it", instant.name()), bytes);
            return error.help("name a place or an operation").fail();
        }
        states.push(Query::disjunction(steps.transitions.into_iter().map(Query::Running).chain([state])));
        names.push(name);
    }
    let with_later =
        |index: usize| Query::conjunction([states[index].clone(), Query::disjunction(states[index + 1..].to_vec())]);
    let clash = Query::disjunction((0..states.len()).map(with_later));
    let complaint =
        format!("{}{} can come together", if names.len() > 2 { "two of " } else { "" }, words::list(names, "and"));
    Ok((unreachable(clash), complaint))
}

fn unreachable(states: Query) -> Property {
    Property::Ctl(Formula::always(Runs::Every, !Formula::State(states)))
}

fn operand(parser: &mut Parser) -> Fallible<Operand> {
    parser.rest();
    let (from, formula) = (parser.at, parser.implication(Until::Left)?);
    let text = parser.text[from..parser.at].trim_end();
    let mut operand = Operand {
        happening: Happening { state: Query::FALSE, steps: Steps { transitions: Vec::new(), are_ends: true } },
        tested: Vec::new(),
        name: format!("`{}`", words::brief(text)),
        bytes: from..from + text.len(),
    };
    for part in if let Formula::Any(parts) = formula { parts } else { vec![formula] } {
        match part {
            Formula::State(query) => operand.happening.state = query,
            Formula::Step(steps) => operand.happening.steps.transitions.extend(steps.transitions),
            // Only `when` makes a start.
            Formula::All(ref parts)
                if let [Formula::State(Query::Value(probe)), Formula::Step(steps)] = &parts[..]
                    && !steps.are_ends =>
            {
                operand.tested.push((steps.transitions[0], *probe));
            }
            _ => return parser.error("transitions can only be joined with `|` here", operand.bytes).fail(),
        }
    }
    Ok(operand)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Model;
    use crate::options::Options;
    use crate::read::{self, Start};
    use crate::source::{Source, Span};

    const WORKFLOW: &str = r#"<workflow><place ID="bill"/><place ID="paid"/>
        <transition ID="pay"><inputPlace placeID="bill" edgeExpression="sum"/><outputPlace placeID="paid"/><operation/></transition>
        </workflow>"#;

    fn with_requirements(texts: &[&str]) -> Model {
        let options = Options { formulas: texts.iter().map(|&text| text.into()).collect(), ..Options::default() };
        let document = read::read(&Source::new("test", WORKFLOW), || Ok(None), Start::OnItsOwn, &options).unwrap();
        document.into_model(&Span::detached("test", "")).unwrap()
    }

    #[test]
    fn each_test_is_a_probe_with_the_variables_that_it_sees() {
        let model =
            with_requirements(&["never pay when $sum > 1", "never bill when $token > 2", "AG value($paid = $bill)"]);
        let (pay, bill) = (model.find_transition("pay").unwrap(), model.find_place("bill").unwrap());
        let expected = [
            (Some(pay), "$sum > 1", vec![("sum", "bill")]),
            (None, "$token > 2", vec![("token", "bill")]),
            (None, "$paid = $bill", vec![("bill", "bill"), ("paid", "paid")]),
        ];
        assert_eq!(model.probes.len(), expected.len());
        for (probe, expected) in model.probes.iter().zip(expected) {
            let variables = probe.variables.iter().map(|it| (it.name.as_str(), model.places[it.place].name()));
            assert_eq!((probe.transition, probe.test.text.as_str(), variables.collect()), expected);
        }
        for (index, state) in [Query::Enabled(pay), Query::marked(bill)].into_iter().enumerate() {
            let banned = Query::conjunction([state, Query::Value(index)]);
            assert_eq!(model.requirements[index].property.reachability(), Some((&banned, false)));
        }
    }

    #[test]
    fn a_tested_operation_counts_when_it_starts() {
        let model = with_requirements(&["paid leads to pay when $sum > 1"]);
        let start = Formula::Step(Steps { transitions: vec![model.find_transition("pay").unwrap()], are_ends: false });
        let comes = Formula::eventually(Runs::This, Formula::conjunction([Formula::State(Query::Value(0)), start]));
        let unpaid = Formula::State(!Query::marked(model.find_place("paid").unwrap()));
        let expected = Formula::always(Runs::This, Formula::disjunction([unpaid, comes]));
        assert_eq!(model.requirements[0].property.formula(), Some(&expected));
    }
}
