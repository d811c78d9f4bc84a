//! Structural reductions: smaller nets that give the same answers.
//!
//! Each file holds one rule, and says what that preserves. All of them keep one thing true: a state
//! of the reduced net stands for a reachable state of the original, and a rule for a run between
//! two such states. So whatever is found in a reduced net can be retold in the original's steps.

mod constant_places;
mod dead_parts;
mod mutable_net;
mod parallel_places;
mod parallel_transitions;
mod post_agglomeration;
mod pre_agglomeration;
mod recipe;
mod redundant_places;
mod self_loops;
#[cfg(test)]
mod tests;
mod unfold;
mod unrelated_parts;
mod untested_places;

use self::mutable_net::{Fate, MutableNet};
pub use self::mutable_net::{Interest, Needs};
use self::recipe::{RecipeId, Recipes};
pub use self::unfold::{Unfolding, skeleton};
use crate::budget::Budget;
use crate::model::Query;
use crate::net::{ByCounter, ByRule, CounterId, Net, Path, RuleId};

const RULES: [fn(&mut MutableNet); 8] = [
    constant_places::apply,
    unrelated_parts::apply,
    untested_places::apply,
    parallel_places::apply,
    parallel_transitions::apply,
    self_loops::apply,
    post_agglomeration::apply,
    pre_agglomeration::apply,
];

/// A reduced net, and the way back to the unfolding that it was made from.
pub struct Reduction<'a> {
    pub net: Net<'a>,
    /// The counters that hold two tokens if, and only if, one of [`Needs::one_safe`] can.
    pub one_safe: Vec<CounterId>,
    /// Whether it has fewer states, and not only fewer counters or rules.
    pub is_smaller: bool,
    recipes: Recipes,
    recipe_of: ByRule<RecipeId>,
    /// What leads to the reduced net's initial state.
    prelude: Vec<RecipeId>,
    delayed: Vec<RecipeId>,
    /// By counter of the unfolding: the counter here that it follows, if any, and what to add to that.
    values: ByCounter<(Option<CounterId>, u64)>,
}

impl<'a> Reduction<'a> {
    /// `solver` is the time for the rules that need one.
    pub fn new(unfolding: &Unfolding, needs: Needs, solver: &Budget, budget: &'a Budget) -> Self {
        let mut net = MutableNet::new(&unfolding.rules, &unfolding.start, needs);
        dead_parts::apply(&mut net);
        while budget.check().is_ok() {
            let before = net.removals;
            RULES.iter().for_each(|apply| apply(&mut net));
            if net.removals == before {
                redundant_places::apply(&mut net, solver);
            }
            if net.removals == before {
                break;
            }
        }
        let (plain, counter_of) = net.compile();
        let mut values: ByCounter<_> = counter_of.iter().map(|&counter| (counter, 0)).collect();
        for &(place, fate) in net.fates.iter().rev() {
            values[place] = match fate {
                Fate::Constant(tokens) => (None, tokens),
                Fate::Follows(leader, more) => (values[leader].0, values[leader].1.saturating_add(more)),
            };
        }
        Self {
            net: Net::plain(plain, budget),
            one_safe: net.places().filter(|&id| net.places[id].is_one_safe).filter_map(|id| counter_of[id]).collect(),
            is_smaller: net.has_fewer_states,
            recipe_of: net.transitions.iter().flatten().map(|transition| transition.recipe).collect(),
            recipes: net.recipes,
            prelude: net.prelude,
            delayed: net.delayed,
            values,
        }
    }

    /// A query on counters of the unfolding that [`Needs`] had an interest in, on this net's counters.
    pub fn translate(&self, query: &Query) -> Query {
        query.rewritten(true, &|atom, truth| match atom {
            Query::AtLeast(terms, least) => {
                let offsets =
                    terms.iter().map(|&(place, factor)| i128::from(self.values[place].1) * i128::from(factor));
                let terms = terms.iter().filter_map(|&(place, factor)| Some((self.values[place].0?, factor)));
                Query::sum_at_least(terms, offsets.fold(*least, i128::saturating_sub))
            }
            _ if truth => atom.clone(),
            _ => !atom.clone(),
        })
    }

    /// The unfolding's rules that a path stands for, and how many of them its first `split` hops make.
    pub fn expand(&self, path: &Path, split: usize) -> Option<(Vec<RuleId>, usize)> {
        let mut rules = Vec::new();
        let recipes = |hops: std::ops::Range<usize>| path.hops[hops].iter().map(|hop| self.recipe_of[hop.rule]);
        self.recipes.expand(self.prelude.iter().copied().chain(recipes(0..split)), &mut rules)?;
        let middle = rules.len();
        self.recipes.expand(recipes(split..path.hops.len()), &mut rules)?;
        Some((rules, middle))
    }

    /// The unfolding's rules that can fire wherever these can.
    pub fn parts_of(&self, rules: impl Iterator<Item = RuleId>) -> Vec<RuleId> {
        self.recipes.ingredients(rules.map(|rule| self.recipe_of[rule]).collect())
    }

    /// The unfolding's rules that fire on the way to this net's initial state.
    pub fn prelude(&self) -> Vec<RuleId> {
        self.recipes.ingredients(self.prelude.clone())
    }

    /// The unfolding's rules that may fire although no rule here that they are part of does.
    pub fn delayed(&self) -> Vec<RuleId> {
        self.recipes.ingredients(self.delayed.clone())
    }
}
