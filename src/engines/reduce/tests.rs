//! Each rule on its own: a net before and after, and nets that a side condition protects.
//!
//! A net is written as `a=1 b | a > b, b !a >`: its places with their tokens, then its transitions.
//! A place that is named twice has an arc of weight two, and `!a` is an inhibitor arc.

use super::mutable_net::{Fate, Interest, Link, MutableNet, Needs, Transition};
use super::*;

/// Places are single letters, from `a` on.
fn id(name: &str) -> usize {
    usize::from(name.as_bytes()[0] - b'a')
}

fn name(place: usize) -> String {
    char::from(b'a' + place as u8).into()
}

fn parse(text: &str, needs: Needs) -> MutableNet {
    let (places, transitions) = text.split_once('|').unwrap();
    let tokens = |place: &str| place.split_once('=').map_or(0, |(_, tokens)| tokens.parse().unwrap());
    let mut net = MutableNet::new(&ByRule::new(), &Vec::from_iter(places.split_whitespace().map(tokens)), needs);
    for (rule, text) in transitions.split(',').enumerate() {
        let (inputs, outputs) = text.split_once('>').unwrap();
        let mut transition = Transition { arcs: [].into(), recipe: net.recipes.add(recipe::Recipe::Rule(rule.into())) };
        for input in inputs.split_whitespace() {
            let arc = transition.arcs.entry(id(input.trim_start_matches('!'))).or_insert(Link::NONE);
            if input.starts_with('!') {
                arc.most = 0;
            } else {
                (arc.least, arc.change) = (arc.least + 1, arc.change - 1);
            }
        }
        for output in outputs.split_whitespace() {
            transition.arcs.entry(id(output)).or_insert(Link::NONE).change += 1;
        }
        net.add_transition(transition);
    }
    net
}

fn show(net: &MutableNet) -> String {
    let place = |place: usize| match net.places[place].tokens {
        0 => name(place),
        tokens => format!("{}={tokens}", name(place)),
    };
    let transition = |(_, transition): (usize, &Transition)| {
        let (mut words, mut outputs) = (Vec::new(), vec![">".to_owned()]);
        for (&place, arc) in &transition.arcs {
            words.extend(vec![name(place); arc.least as usize]);
            if arc.has_limit() {
                assert_eq!(arc.most, 0);
                words.push(format!("!{}", name(place)));
            }
            outputs.extend(vec![name(place); (arc.least as i64 + arc.change) as usize]);
        }
        [words, outputs].concat().join(" ")
    };
    let places: Vec<_> = net.places().map(place).collect();
    format!("{} | {}", places.join(" "), Vec::from_iter(net.transitions().map(transition)).join(", "))
}

#[track_caller]
fn reduces(rule: fn(&mut MutableNet), needs: Needs, before: &str, after: &str) -> MutableNet {
    let mut net = parse(before, needs);
    rule(&mut net);
    assert_eq!((show(&net).as_str(), net.removals > 0), (after, before != after));
    net
}

#[track_caller]
fn leaves(rule: fn(&mut MutableNet), needs: Needs, net: &str) {
    reduces(rule, needs, net, net);
}

/// The transitions of the first net that the first one left stands for.
fn steps(net: &MutableNet) -> Vec<usize> {
    let mut rules = Vec::new();
    net.recipes.expand(net.transitions().take(1).map(|(_, transition)| transition.recipe), &mut rules).unwrap();
    rules.into_iter().map(RuleId::index).collect()
}

fn nothing() -> Needs {
    Needs::default()
}

fn watching(place: &str) -> Needs {
    Needs { interests: vec![(id(place).into(), Interest::Always)], ..nothing() }
}

fn one_safe(place: &str) -> Needs {
    Needs { one_safe: vec![id(place).into()], ..nothing() }
}

fn bounds() -> Needs {
    Needs { bounds: true, ..nothing() }
}

#[test]
fn a_constant_place_goes_with_the_transitions_that_it_blocks() {
    let before = "a=1 b c=1 | a c > b c, a c c > b c c, b !c > a";
    let net = reduces(constant_places::apply, nothing(), before, "a=1 b | a > b");
    assert!(matches!(net.fates[..], [(2, Fate::Constant(1))]));
}

#[test]
fn a_place_that_changes_or_is_already_unsafe_is_not_removed_as_constant() {
    leaves(constant_places::apply, nothing(), "a=1 b=1 | a b > b b");
    leaves(constant_places::apply, one_safe("b"), "a=1 b=2 | a b > b");
}

#[test]
fn transitions_that_wait_for_an_empty_siphon_go() {
    reduces(dead_parts::apply, nothing(), "a=1 b c d | a > b, a c > d, d > c", "a=1 b c d | a > b");
}

#[test]
fn a_part_that_can_get_a_token_is_not_dead() {
    leaves(dead_parts::apply, nothing(), "a=2 b c d | a > b c, a c > d, d > c");
    leaves(dead_parts::apply, nothing(), "a=1 b | a !b >");
}

#[test]
fn of_parallel_places_the_emptier_one_takes_over_the_tests() {
    let net = reduces(parallel_places::apply, nothing(), "a b=1 | > a b, a b b b > b b", "a | > a, a a > a");
    assert!(matches!(net.fates[..], [(1, Fate::Follows(0, 1))]));
}

#[test]
fn places_that_change_differently_or_would_hide_a_second_token_are_not_merged() {
    leaves(parallel_places::apply, nothing(), "a b | > a b, a b >, a >");
    leaves(parallel_places::apply, one_safe("b"), "a b=1 | > a b, a b >");
}

#[test]
fn parallel_transitions_become_one_that_stands_for_both() {
    let net = reduces(parallel_transitions::apply, nothing(), "a=1 b | a > b, a > b", "a=1 b | a > b");
    let mut parts = net.recipes.ingredients(vec![net.transition(0).recipe]);
    parts.sort_unstable();
    assert_eq!(parts, [0, 1]);
}

#[test]
fn transitions_with_one_effect_but_different_tests_are_not_merged() {
    leaves(parallel_transitions::apply, nothing(), "a=1 b c | a > b, a c > b c, a !c > b");
}

#[test]
fn post_agglomeration_collapses_sequences_and_choices() {
    let rule = post_agglomeration::apply;
    let net = reduces(rule, watching("a"), "a=1 b c | a > b b, b > c", "a=1 c | a > c c");
    assert_eq!(steps(&net), [0, 1, 1]);
    reduces(rule, watching("a"), "a=1 b c d | a > b, b > c, b > d", "a=1 c d | a > c, a > d");
    assert_eq!(reduces(rule, nothing(), "a=2 b | a > b", "b=2 | ").prelude.len(), 1);
}

#[test]
fn post_agglomeration_stops_where_firing_early_could_be_seen() {
    let rule = post_agglomeration::apply;
    leaves(rule, watching("a"), "a b | > a, a > b");
    leaves(rule, watching("b"), "a b | > a, a > b");
    leaves(rule, nothing(), "a b | > a, a > b, !b >");
    leaves(rule, nothing(), "a b=1 | > a, a b >");
    leaves(rule, bounds(), "a | > a, a >");
    leaves(rule, one_safe("a"), "a b | > a, a > b");
}

#[test]
fn pre_agglomeration_puts_a_step_off_until_its_token_is_needed() {
    let net = reduces(pre_agglomeration::apply, nothing(), "a=1 b c=1 d | a > b, b c > d", "a=1 c=1 d | a c > d");
    assert_eq!((steps(&net), net.delayed.len()), (vec![0, 1], 1));
}

#[test]
fn pre_agglomeration_stops_at_a_rival_a_second_output_or_a_watched_place() {
    let rule = pre_agglomeration::apply;
    leaves(rule, nothing(), "a=1 b c=1 d | a > b, b c > d, a > d");
    leaves(rule, nothing(), "a=1 b c=1 d | a > b d, b c > d");
    leaves(rule, nothing(), "a=1 b=1 c=1 d | a > b, b c > d");
    leaves(rule, watching("a"), "a=1 b c=1 d | a > b, b c > d");
    leaves(rule, watching("b"), "a=1 b c=1 d | a > b, b c > d");
}

fn remove_redundant_places(net: &mut MutableNet) {
    redundant_places::apply(net, &Budget::unlimited());
}

const SHORTCUT: &str = "a=1 b c d | a > b d, b > c, c d > a";

#[test]
fn a_place_that_never_holds_a_transition_back_goes() {
    reduces(remove_redundant_places, nothing(), SHORTCUT, "a=1 b c | a > b, b > c, c > a");
}

#[test]
fn a_place_that_decides_or_is_asked_about_is_not_redundant() {
    leaves(remove_redundant_places, nothing(), "a=1 b c d | a > b d, b > c, c d > a, d >");
    for needs in [watching("d"), one_safe("d"), bounds()] {
        leaves(remove_redundant_places, needs, SHORTCUT);
    }
}

#[test]
fn a_self_loop_goes_if_nothing_depends_on_it_or_a_rival_stands_for_it() {
    reduces(self_loops::apply, nothing(), "a=1 b | a > b, b > b", "a=1 b | a > b");
    reduces(self_loops::apply, Needs { endings: true, ..nothing() }, "a=1 b | a > b, a > a", "a=1 b | a > b");
}

#[test]
fn a_self_loop_stays_if_it_hides_an_ending_or_runs_for_ever() {
    leaves(self_loops::apply, Needs { endings: true, ..nothing() }, "a=1 b | a > b, b > b");
    leaves(self_loops::apply, Needs { firings: true, ..nothing() }, "a=1 b | a > b, b > b");
    leaves(self_loops::apply, Needs { endless_runs: true, ..nothing() }, "a=1 b | a > b, a > a");
}

#[test]
fn transitions_that_cannot_affect_the_question_go() {
    reduces(unrelated_parts::apply, watching("b"), "a=1 b c=1 d | a > b, c > d, a > d", "a=1 b c=1 d | a > b");
}

#[test]
fn transitions_stay_if_they_lift_an_inhibitor_or_the_whole_net_matters() {
    leaves(unrelated_parts::apply, watching("b"), "a=1 b c=1 d | a !c > b, c > d");
    leaves(unrelated_parts::apply, Needs { endings: true, ..watching("b") }, "a=1 b c=1 d | a > b, c > d");
}

#[test]
fn a_place_that_nothing_tests_goes() {
    reduces(untested_places::apply, nothing(), "a=1 b | a > b", "a=1 | a >");
}

#[test]
fn a_place_stays_if_an_inhibitor_tests_it_or_it_is_asked_about() {
    leaves(untested_places::apply, nothing(), "a=1 b | a !b > b");
    for needs in [watching("b"), one_safe("b"), bounds()] {
        leaves(untested_places::apply, needs, "a=1 b | a > b");
    }
}
