//! Unfolding, as of a coloured net: turns an untimed net with data into a plain one, with a place for each
//! value that a place can hold.
//!
//! That forgets the order of a queue. It is exact where there is no order to forget: a place has
//! one possible value, or at most one token, or its arcs bind any token.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::HashMap;

use crate::budget::Budget;
use crate::dataflow::combinations;
use crate::interpreter::StepKind;
use crate::model::{ByPlace, Model, PlaceId, Query};
use crate::net::{ByRule, Counter, CounterId, Guard, Hop, Net, Path, PlainNet, Rule, RuleId};
use crate::options::TokenOrder;

const MAX_VALUES: usize = 256;
const MAX_BINDINGS: usize = 4096;
/// Rules beyond those that the net has.
const MAX_NEW_RULES: usize = 200_000;

/// A list, by its counter, and a value in it.
type Colour = (CounterId, u32);

/// One way for a rule to go.
#[derive(Default)]
struct Variant {
    picks: Vec<Colour>,
    changes: BTreeMap<Colour, i64>,
}

enum Source {
    Rule(RuleId, Variant),
    /// The choice of one of the initial states.
    Start(usize),
}

/// The original's counters keep their numbers, though some are no longer used.
pub struct Unfolding {
    pub rules: ByRule<Rule>,
    pub start: Vec<u64>,
    sources: ByRule<Source>,
    /// The counts that are left out, each with the counters that add up to it.
    sums: HashMap<CounterId, Vec<CounterId>>,
    /// Holds a token until the initial state is chosen.
    unchosen: Option<CounterId>,
}

/// The net's rules as if every condition were true. It can do all that the net can.
pub fn skeleton(net: &PlainNet) -> Option<PlainNet> {
    let computes_counts = net.rules.iter().flat_map(Rule::writes).any(|&counter| net.counters[counter].is_count());
    let bare = |rule: &Rule| Rule::plain(rule.guards.clone(), rule.changes.clone());
    (!net.is_timed() && !computes_counts)
        .then(|| PlainNet::new(net.rules.iter().map(bare).collect(), net.starts[0].clone()))
}

/// Whether it can matter in which order a place's tokens came.
fn ordered_places(model: &Model) -> ByPlace<bool> {
    let mut has_order = model.by_place(model.token_order == TokenOrder::Fifo);
    for touch in model.transitions.iter().flat_map(|transition| transition.touches()) {
        has_order[touch.place] |= touch.replaces;
    }
    has_order
}

impl Unfolding {
    /// `are_one_safe` tries to prove that none of these places ever holds two tokens.
    pub fn new(net: &Net, budget: &Budget, are_one_safe: impl FnOnce(&[PlaceId]) -> bool) -> Option<Self> {
        let bare = skeleton(net).filter(|_| net.valued().is_none())?.rules;
        let (mut values, variants) = discover(net, budget)?;
        values.retain(|_, values| values.len() > 1);
        let place_of =
            |list: &CounterId| if let Counter::Contents(place) = net.counters[*list] { Some(place) } else { None };
        // A net without lists may have no model to ask.
        let has_order = if values.is_empty() { ByPlace::new() } else { ordered_places(net.model()) };
        let one_safe: Vec<PlaceId> = values.keys().filter_map(place_of).filter(|&place| has_order[place]).collect();
        if !one_safe.is_empty() && !are_one_safe(&one_safe) {
            return None;
        }

        let initial = net.starts[0].iter().zip(&net.counters);
        let mut start: Vec<u64> = initial.map(|(&value, counter)| if counter.is_count() { value } else { 0 }).collect();
        let colours = values.iter().flat_map(|(&list, values)| values.iter().map(move |&value| (list, value)));
        let counter_of: BTreeMap<Colour, CounterId> = colours.zip((start.len()..).map(CounterId::new)).collect();
        start.resize(start.len() + counter_of.len(), 0);
        let mut lists_of_counts: HashMap<_, _> = values.keys().map(|&list| (count_of(net, list), list)).collect();
        lists_of_counts.retain(|_, list| place_of(list).is_none_or(|place| has_order[place]));
        for (id, rule) in net.rules.iter_enumerated() {
            for guard in &rule.guards {
                let is_picked = |list| !guard.has_limit() && picked_lists(net, id).any(|picked| picked == list);
                if lists_of_counts.get(&guard.counter).is_some_and(|&list| !is_picked(list)) {
                    lists_of_counts.remove(&guard.counter);
                }
            }
        }
        let parts = |list| counter_of.range((list, 0)..=(list, u32::MAX)).map(|(_, &counter)| counter).collect();
        let sums: HashMap<_, _> = lists_of_counts.into_iter().map(|(count, list)| (count, parts(list))).collect();
        sums.keys().for_each(|&count| start[count] = 0);

        let mut this = Self { rules: ByRule::new(), start, sources: ByRule::new(), sums, unchosen: None };
        for (id, variants) in variants.into_iter_enumerated() {
            variants.into_iter().for_each(|variant| this.add_rule(id, &bare[id], variant, &counter_of));
        }
        this.add_starts(net, &values, &counter_of);
        Some(this)
    }

    fn add_rule(&mut self, id: RuleId, bare: &Rule, variant: Variant, counter_of: &BTreeMap<Colour, CounterId>) {
        let mut rule = bare.clone();
        rule.guards.retain(|guard| !self.sums.contains_key(&guard.counter));
        rule.changes.retain(|change| !self.sums.contains_key(&change.0));
        let picks = variant.picks.iter().filter_map(|colour| counter_of.get(colour));
        rule.guards.extend(picks.map(|&counter| Guard::at_least(counter, 1)));
        rule.changes
            .extend(variant.changes.iter().filter_map(|(colour, &change)| Some((*counter_of.get(colour)?, change))));
        self.rules.push(rule);
        self.sources.push(Source::Rule(id, variant));
    }

    /// Of several initial states, a rule chooses one.
    fn add_starts(&mut self, net: &Net, values: &Values, counter_of: &BTreeMap<Colour, CounterId>) {
        let mut markings = Vec::new();
        for start in &net.starts {
            let mut marking = BTreeMap::<CounterId, i64>::new();
            for &list in values.keys() {
                net.list(list, start[list])
                    .into_iter()
                    .for_each(|value| *marking.entry(counter_of[&(list, value)]).or_default() += 1);
            }
            markings.push(marking);
        }
        if let [only] = &markings[..] {
            return only.iter().for_each(|(&counter, &tokens)| self.start[counter] = tokens as u64);
        }
        let counter = *self.unchosen.insert(CounterId::new(self.start.len()));
        self.start.push(1);
        for (index, marking) in markings.into_iter().enumerate() {
            let changes = marking.into_iter().chain([(counter, -1)]).collect();
            self.rules.push(Rule::plain(vec![Guard::at_least(counter, 1)], changes));
            self.sources.push(Source::Start(index));
        }
    }

    pub fn original_rule(&self, rule: RuleId) -> Option<RuleId> {
        if let Source::Rule(original, _) = self.sources[rule] { Some(original) } else { None }
    }

    /// The counters that add up to one of the original's.
    pub fn summands<'s>(&'s self, counter: &'s CounterId) -> &'s [CounterId] {
        self.sums.get(counter).map_or(std::slice::from_ref(counter), Vec::as_slice)
    }

    /// The original's step for a rule that is not the choice of a start.
    pub fn hop(&self, net: &Net, rule: RuleId, counters: &[u64]) -> Option<Hop> {
        let Source::Rule(id, variant) = &self.sources[rule] else { return None };
        let matches = |hop: &Hop| changes(net, *id, |list| counters[list], &hop.written) == variant.changes;
        net.hops(*id, counters).into_iter().find(matches)
    }

    /// The same question about a state of the unfolding, in sums of counters and `Ending`.
    pub fn translate(&self, net: &Net, query: &Query) -> Query {
        let as_stated = |query: Query, truth| query.rewritten(truth, &|atom, _| atom.clone());
        let with_truth = |atom: &Query, truth| if truth { atom.clone() } else { !atom.clone() };
        let in_colours = |query: Query| {
            query.rewritten(true, &|atom, _| {
                let Query::AtLeast(terms, least) = atom else { return atom.clone() };
                let terms = terms
                    .iter()
                    .flat_map(|(counter, factor)| self.summands(counter).iter().map(|&part| (part, *factor)));
                Query::sum_at_least(terms, *least)
            })
        };
        let translated = query.rewritten(true, &|atom, truth| match atom {
            Query::Enabled(id) => {
                let own = self.rules.indices().filter(|&rule| self.original_rule(rule) == Some(net.beginnings[*id]));
                as_stated(Query::any(own.map(|rule| self.rules[rule].query())), truth)
            }
            Query::Ending => with_truth(atom, truth),
            _ => in_colours(net.relaxed(&with_truth(atom, truth))),
        });
        let is_chosen = self.unchosen.map(|counter| as_stated(Query::marked(counter), false));
        Query::conjunction(is_chosen.into_iter().chain([translated]))
    }

    /// The original's path, and how many of its hops the first `split` rules make.
    pub fn fold(&self, net: &Net, rules: &[RuleId], split: usize) -> Option<(Path, usize)> {
        let choice = |&rule: &RuleId| if let Source::Start(index) = self.sources[rule] { Some(index) } else { None };
        let mut path =
            Path { start: net.starts[rules.iter().find_map(choice).unwrap_or(0)].clone(), ..Path::default() };
        let mut counters = path.start.clone();
        for &rule in rules.iter().filter(|rule| choice(rule).is_none()) {
            let hop = self.hop(net, rule, &counters)?;
            net.apply(&mut counters, &hop);
            path.hops.push(hop);
        }
        Some((path, rules[..split].iter().filter_map(|&rule| self.original_rule(rule)).count()))
    }
}

/// By list.
type Values = BTreeMap<CounterId, BTreeSet<u32>>;

/// The counter for the length of a list.
fn count_of(net: &Net, list: CounterId) -> CounterId {
    match net.counters[list] {
        Counter::Instances(id) => net.running(id).expect("only an operation has instances"),
        Counter::Contents(place) => place.into(),
        _ => list,
    }
}

/// The lists of which a rule looks at one value.
fn picked_lists<'n>(net: &'n Net, rule: RuleId) -> impl Iterator<Item = CounterId> + 'n {
    let action = net.rules[rule].action();
    net.rules[rule].inputs().filter(move |&list| match (net.counters[list], action) {
        (Counter::Contents(place), Some(action)) => {
            let touch = net.model().transitions[action.transition].touch(place);
            touch.is_some_and(|touch| if action.kind == StepKind::End { touch.replaces } else { touch.needs > 0 })
        }
        (_, action) => action.is_some_and(|action| action.kind == StepKind::End),
    })
}

fn changes(net: &Net, rule: RuleId, before: impl Fn(CounterId) -> u64, written: &[u64]) -> BTreeMap<Colour, i64> {
    let mut changes = BTreeMap::new();
    for (&list, &after) in net.rules[rule].writes().iter().zip(written) {
        for (name, sign) in [(before(list), -1), (after, 1)] {
            net.list(list, name).into_iter().for_each(|value| *changes.entry((list, value)).or_default() += sign);
        }
    }
    changes.retain(|_, change| *change != 0);
    changes
}

/// Tries every rule on every combination of the values found so far, until no new ones appear.
fn discover(net: &Net, budget: &Budget) -> Option<(Values, ByRule<Vec<Variant>>)> {
    let lists = net.counters.indices().filter(|&id| !net.counters[id].is_count());
    let initial = |list: CounterId| net.starts.iter().flat_map(|start| net.list(list, start[list])).collect();
    let mut values: Values = lists.map(|list| (list, initial(list))).collect();
    let mut pickers = HashMap::<CounterId, Vec<RuleId>>::new();
    for rule in net.rules.indices() {
        picked_lists(net, rule).for_each(|list| pickers.entry(list).or_default().push(rule));
    }
    let mut variants: ByRule<Vec<Variant>> = net.rules.iter().map(|_| Vec::new()).collect();
    let (mut pending, mut is_pending) = (VecDeque::from_iter(net.rules.indices()), net.by_rule(true));
    let mut total = 0;
    while let Some(rule) = pending.pop_front() {
        is_pending[rule] = false;
        total -= variants[rule].len();
        variants[rule] = variants_of(net, rule, &values, budget)?;
        total += variants[rule].len();
        for &(list, value) in variants[rule].iter().flat_map(|variant| variant.changes.keys()) {
            let known = values.get_mut(&list)?;
            if !known.insert(value) {
                continue;
            }
            // These values may never occur in a run, and must not pass for a runaway.
            if known.len() > MAX_VALUES || (known.len().is_multiple_of(8) && net.is_near_suspicion()) {
                return None;
            }
            let pickers = pickers.get(&list).into_iter().flatten();
            pending.extend(pickers.filter(|&&picker| !std::mem::replace(&mut is_pending[picker], true)));
        }
        if total > net.rules.len() + MAX_NEW_RULES {
            return None;
        }
    }
    Some((values, variants))
}

fn variants_of(net: &Net, rule: RuleId, values: &Values, budget: &Budget) -> Option<Vec<Variant>> {
    if net.rules[rule].computed.is_none() {
        return Some(vec![Variant::default()]);
    }
    let options = |list| values[&list].iter().map(|&value| (list, value)).collect();
    let mut variants = Vec::new();
    for picks in combinations(&picked_lists(net, rule).map(options).collect::<Vec<Vec<Colour>>>(), MAX_BINDINGS)? {
        budget.check().ok()?;
        let before = |list| picks.iter().find(|pick| pick.0 == list).map_or(0, |pick| net.singleton(list, pick.1));
        for written in net.outcomes(rule, before).ok()? {
            variants.push(Variant { picks: picks.clone(), changes: changes(net, rule, before, &written) });
        }
    }
    Some(variants)
}
