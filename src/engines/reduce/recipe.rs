//! Which steps of the original net a reduced transition stands for.

use crate::net::RuleId;

/// A longer trace is of no use to anyone.
const MAX_STEPS: usize = 4_000_000;

pub type RecipeId = usize;

#[derive(Clone, Copy)]
pub enum Recipe {
    Rule(RuleId),
    Then(RecipeId, RecipeId),
    /// The first; wherever that is possible, so is the second.
    Either(RecipeId, RecipeId),
    Times(RecipeId, u64),
}

#[derive(Default)]
pub struct Recipes(Vec<Recipe>);

impl Recipes {
    pub fn add(&mut self, recipe: Recipe) -> RecipeId {
        if let Recipe::Times(once, 1) = recipe {
            return once;
        }
        self.0.push(recipe);
        self.0.len() - 1
    }

    /// Appends the rules to fire, unless they are too many.
    pub fn expand(&self, recipes: impl Iterator<Item = RecipeId>, rules: &mut Vec<RuleId>) -> Option<()> {
        for recipe in recipes {
            let mut pending = vec![self.0[recipe]];
            while let Some(recipe) = pending.pop() {
                match recipe {
                    Recipe::Rule(_) if rules.len() >= MAX_STEPS => return None,
                    Recipe::Rule(rule) => rules.push(rule),
                    Recipe::Then(first, second) => pending.extend([self.0[second], self.0[first]]),
                    Recipe::Either(first, _) => pending.push(self.0[first]),
                    Recipe::Times(_, 0) => {}
                    Recipe::Times(once, times) => pending.extend([Recipe::Times(once, times - 1), self.0[once]]),
                }
            }
        }
        Some(())
    }

    /// Every rule that these mention.
    pub fn ingredients(&self, mut pending: Vec<RecipeId>) -> Vec<RuleId> {
        let (mut is_known, mut rules) = (vec![false; self.0.len()], Vec::new());
        while let Some(recipe) = pending.pop() {
            match self.0[recipe] {
                _ if std::mem::replace(&mut is_known[recipe], true) => {}
                Recipe::Rule(rule) => rules.push(rule),
                Recipe::Then(first, second) | Recipe::Either(first, second) => pending.extend([first, second]),
                Recipe::Times(once, _) => pending.push(once),
            }
        }
        rules
    }
}
