//! A plain net in a form that is easy to change.

use std::collections::{BTreeMap, BTreeSet};

use super::recipe::{Recipe, RecipeId, Recipes};
use crate::net::{ByCounter, ByRule, CounterId, Guard, PlainNet, Rule};

/// Counts and weights above this are left alone, so that no sum of two overflows.
pub const LARGE: u64 = 1 << 30;

/// In which states a place's tokens are asked about.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    #[default]
    Never,
    AtEndings,
    Always,
}

/// What a reduction must preserve.
#[derive(Default)]
pub struct Needs {
    /// Which endings can be reached, from every state.
    pub endings: bool,
    /// Which transitions can still fire, from every state.
    pub firings: bool,
    /// Whether some run goes on for ever.
    pub endless_runs: bool,
    /// Whether the net is bounded.
    pub bounds: bool,
    /// Whether one of these can hold two tokens.
    pub one_safe: Vec<CounterId>,
    pub interests: Vec<(CounterId, Interest)>,
}

/// All the arcs between a transition and one place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub least: u64,
    pub most: u64,
    pub change: i64,
}

impl Link {
    pub const NONE: Self = Self { least: 0, most: Guard::NO_LIMIT, change: 0 };
    pub const TAKES_ONE: Self = Self { least: 1, change: -1, ..Self::NONE };

    pub fn has_limit(self) -> bool {
        self.most != Guard::NO_LIMIT
    }

    pub fn tests(self) -> bool {
        self.least > 0 || self.has_limit()
    }

    pub fn only_adds(self) -> bool {
        !self.tests() && self.change > 0
    }

    pub fn only_takes(self) -> bool {
        !self.has_limit() && self.change < 0 && self.least == self.change.unsigned_abs()
    }

    pub fn is_small(self) -> bool {
        self.least.max(self.change.unsigned_abs()) <= LARGE
    }
}

#[derive(Clone)]
pub struct Transition {
    pub arcs: BTreeMap<usize, Link>,
    pub recipe: RecipeId,
}

#[derive(Default)]
pub struct Place {
    pub tokens: u64,
    /// The transitions that have an arc to or from it.
    pub users: BTreeSet<usize>,
    /// How many of those test it, and how many for having few enough tokens.
    pub testers: usize,
    pub limiters: usize,
    pub interest: Interest,
    pub is_one_safe: bool,
    is_removed: bool,
}

/// The tokens on a removed place, in the states that the reduced net stands for.
#[derive(Clone, Copy)]
pub enum Fate {
    Constant(u64),
    /// Those of another place, and so many more.
    Follows(usize, u64),
}

#[derive(Default)]
pub struct MutableNet {
    pub places: Vec<Place>,
    pub transitions: Vec<Option<Transition>>,
    pub needs: Needs,
    pub recipes: Recipes,
    /// What has fired to make the initial marking.
    pub prelude: Vec<RecipeId>,
    /// What is put off until another transition needs it.
    pub delayed: Vec<RecipeId>,
    /// In the order of removal.
    pub fates: Vec<(usize, Fate)>,
    pub has_fewer_states: bool,
    /// Of places and transitions. Every rule that applies removes one.
    pub removals: usize,
}

impl MutableNet {
    pub fn new(rules: &ByRule<Rule>, start: &[u64], needs: Needs) -> Self {
        let mut places: ByCounter<_> = start.iter().map(|&tokens| Place { tokens, ..Place::default() }).collect();
        needs.one_safe.iter().for_each(|&id| places[id].is_one_safe = true);
        needs.interests.iter().for_each(|&(id, interest)| places[id].interest = places[id].interest.max(interest));
        let mut net = Self { places: places.raw, needs, ..Self::default() };
        for (id, rule) in rules.iter_enumerated() {
            let guards = rule
                .guards
                .iter()
                .map(|&Guard { counter, least, most }| (counter.index(), Link { least, most, change: 0 }));
            let mut arcs: BTreeMap<_, _> = guards.collect();
            rule.changes
                .iter()
                .for_each(|&(counter, change)| arcs.entry(counter.index()).or_insert(Link::NONE).change = change);
            let recipe = net.recipes.add(Recipe::Rule(id));
            net.add_transition(Transition { arcs, recipe });
        }
        net
    }

    pub fn places(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.places.len()).filter(|&id| !self.places[id].is_removed).collect::<Vec<_>>().into_iter()
    }

    pub fn transitions(&self) -> impl Iterator<Item = (usize, &Transition)> {
        self.transitions.iter().enumerate().filter_map(|(id, transition)| Some((id, transition.as_ref()?)))
    }

    pub fn transition(&self, id: usize) -> &Transition {
        self.transitions[id].as_ref().expect("a removed transition is not used")
    }

    pub fn arc(&self, id: usize, place: usize) -> Link {
        self.transition(id).arcs.get(&place).copied().unwrap_or(Link::NONE)
    }

    /// With their transitions.
    pub fn arcs_of(&self, place: usize) -> impl Iterator<Item = (usize, Link)> {
        self.places[place].users.iter().map(move |&id| (id, self.arc(id, place)))
    }

    pub fn set_arc(&mut self, id: usize, place: usize, arc: Link) {
        let Some(transition) = &mut self.transitions[id] else { return };
        let old = if arc == Link::NONE { transition.arcs.remove(&place) } else { transition.arcs.insert(place, arc) };
        let (old, place) = (old.unwrap_or(Link::NONE), &mut self.places[place]);
        place.testers = place.testers + usize::from(arc.tests()) - usize::from(old.tests());
        place.limiters = place.limiters + usize::from(arc.has_limit()) - usize::from(old.has_limit());
        if arc == Link::NONE {
            place.users.remove(&id);
        } else {
            place.users.insert(id);
        }
    }

    /// Gives a transition a recipe that is made from its present one.
    pub fn revise(&mut self, id: usize, revised: impl FnOnce(RecipeId) -> Recipe) {
        if let Some(transition) = &mut self.transitions[id] {
            transition.recipe = self.recipes.add(revised(transition.recipe));
        }
    }

    pub fn add_transition(&mut self, Transition { arcs, recipe }: Transition) -> usize {
        let id = self.transitions.len();
        self.transitions.push(Some(Transition { arcs: BTreeMap::new(), recipe }));
        arcs.into_iter().for_each(|(place, arc)| self.set_arc(id, place, arc));
        id
    }

    pub fn remove_transition(&mut self, id: usize) -> Transition {
        let transition = self.transition(id).clone();
        transition.arcs.keys().for_each(|&place| self.set_arc(id, place, Link::NONE));
        self.transitions[id] = None;
        self.removals += 1;
        transition
    }

    /// `fate` matters only if there is an interest in the place.
    pub fn remove_place(&mut self, place: usize, fate: Fate) {
        self.places[place].users.clone().into_iter().for_each(|id| self.set_arc(id, place, Link::NONE));
        self.places[place].is_removed = true;
        self.fates.push((place, fate));
        self.removals += 1;
    }

    /// The net as it is now, and for each place that is left its counter.
    pub fn compile(&self) -> (PlainNet, Vec<Option<CounterId>>) {
        let mut counter_of = vec![None; self.places.len()];
        self.places().enumerate().for_each(|(counter, place)| counter_of[place] = Some(CounterId::new(counter)));
        let rule = |(_, transition): (usize, &Transition)| {
            let arcs = || transition.arcs.iter().filter_map(|(&place, &arc)| Some((counter_of[place]?, arc)));
            let tests = arcs().filter(|(_, arc)| arc.tests());
            let guards = tests.map(|(counter, Link { least, most, .. })| Guard { counter, least, most });
            let changes = arcs().map(|(counter, arc)| (counter, arc.change)).filter(|change| change.1 != 0);
            Rule::plain(guards.collect(), changes.collect())
        };
        let start = self.places().map(|id| self.places[id].tokens).collect();
        (PlainNet::new(self.transitions().map(rule).collect(), start), counter_of)
    }
}
