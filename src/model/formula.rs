//! Requirements in temporal logic, reduced to few operators.

use super::query::Query;
use super::timing::Time;
use super::{PlaceId, TransitionId};
use crate::source::Span;

/// The automaton for a formula keeps one bit for each.
pub const MAX_OPERATORS: usize = 60;

/// Which runs an operator speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runs {
    /// In LTL, the one at hand.
    This,
    Some,
    Every,
}

/// The starts of some transitions, or their ends. A firing is both.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Steps {
    pub transitions: Vec<TransitionId>,
    pub are_ends: bool,
}

/// Made by the functions below, which keep it simple: what is about one state is one `State`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    State(Query),
    /// The step that leads on from here is one of these.
    Step(Steps),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// Never of `Every` run.
    Next(Runs, Box<Self>),
    Until(Runs, Box<Self>, Box<Self>),
}

/// What a pattern speaks of: a state that satisfies the query, or one of the steps.
#[derive(Clone)]
pub struct Happening {
    pub state: Query,
    pub steps: Steps,
}

/// A [`Happening`] whose steps may count only if they leave certain states.
pub struct Occasion {
    state: Query,
    /// True where the step that leads on counts.
    step: Formula,
}

#[derive(Clone)]
pub enum Property {
    Ctl(Formula),
    Ltl(Formula),
    AtMost(Steps, u64),
    Within { cause: Happening, effect: Happening, limit: Time },
}

#[derive(Clone)]
pub struct Requirement {
    pub name: String,
    pub text: String,
    pub span: Span,
    pub property: Property,
    /// For a pattern, what it means that it is violated.
    pub complaint: Option<String>,
    /// Whether the author wrote `X`.
    pub counts_steps: bool,
    /// Each `running(t)` that the author wrote.
    pub running: Vec<(TransitionId, Span)>,
    pub comparisons: Vec<Comparison>,
    pub pairing: Option<Pairing>,
}

/// A comparison of token counts, as the author wrote it.
#[derive(Clone)]
pub struct Comparison {
    pub places: Vec<PlaceId>,
    pub query: Query,
    pub span: Span,
}

impl Comparison {
    pub const VALUE_HELP: &str = "to test a token's value, write `value($p > 5)`, or `p when $p > 5` in a pattern";
}

/// A pattern that reads as if it were about each case by itself. Its steps are without their tests of values.
#[derive(Clone)]
pub enum Pairing {
    Before { later: Happening },
    LeadsTo { cause: Happening, effect: Happening },
}

impl Formula {
    pub const TRUE: Self = Self::State(Query::TRUE);

    pub fn constant(truth: bool) -> Self {
        Self::State(Query::constant(truth))
    }

    pub fn as_constant(&self) -> Option<bool> {
        [true, false].into_iter().find(|&truth| *self == Self::constant(truth))
    }

    pub fn step(steps: &Steps) -> Self {
        if steps.transitions.is_empty() { Self::constant(false) } else { Self::Step(steps.clone()) }
    }

    /// Itself, or its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }

    pub fn conjunction(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(true, parts)
    }

    pub fn disjunction(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(false, parts)
    }

    /// A conjunction or a disjunction. The part that is about one state comes first.
    pub fn joined(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut queries, mut rest) = (Vec::new(), Vec::new());
        let flatten = |part| match part {
            Self::All(inner) if is_all => inner,
            Self::Any(inner) if !is_all => inner,
            part => vec![part],
        };
        for part in parts.into_iter().flat_map(flatten) {
            match part {
                Self::State(query) => queries.push(query),
                part if !rest.contains(&part) => rest.push(part),
                _ => {}
            }
        }
        let state = Self::State(Query::joined(is_all, queries));
        match state.as_constant() {
            Some(truth) if truth == is_all && !rest.is_empty() => {}
            Some(_) => return state,
            None => rest.insert(0, state),
        }
        match rest.len() {
            1 => rest.remove(0),
            _ if is_all => Self::All(rest),
            _ => Self::Any(rest),
        }
    }

    pub fn next(runs: Runs, then: Self) -> Self {
        match (runs, then.as_constant()) {
            (Runs::Every, _) => !Self::next(Runs::Some, !then),
            (Runs::This, Some(_)) | (Runs::Some, Some(false)) => then,
            _ => Self::Next(runs, then.into()),
        }
    }

    pub fn until(runs: Runs, holding: Self, goal: Self) -> Self {
        match (holding.as_constant(), goal) {
            (truth, goal) if truth == Some(false) || goal.as_constant().is_some() || goal == holding => goal,
            (Some(true), Self::Until(inner, _, goal)) if inner == runs || runs == Runs::Some => {
                Self::eventually(runs, *goal)
            }
            (_, Self::Until(inner, first, goal)) if *first == Self::TRUE && inner != Runs::Every => {
                Self::Until(inner, first, goal)
            }
            (_, goal) => Self::Until(runs, holding.into(), goal.into()),
        }
    }

    pub fn eventually(runs: Runs, goal: Self) -> Self {
        Self::until(runs, Self::TRUE, goal)
    }

    pub fn always(runs: Runs, holding: Self) -> Self {
        let dual = match runs {
            Runs::This => Runs::This,
            Runs::Some => Runs::Every,
            Runs::Every => Runs::Some,
        };
        !Self::eventually(dual, !holding)
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::State(_) | Self::Step(_) => Vec::new(),
            Self::Not(inner) | Self::Next(_, inner) => vec![inner],
            Self::All(parts) | Self::Any(parts) => parts.iter().collect(),
            Self::Until(_, holding, goal) => vec![holding, goal],
        }
    }

    /// Itself and all that is inside it, the inner first.
    pub fn everything(&self) -> Vec<&Self> {
        self.parts().into_iter().flat_map(Self::everything).chain([self]).collect()
    }

    pub fn with_queries(&self, replace: &mut impl FnMut(&Query) -> Query) -> Self {
        match self {
            Self::State(query) => Self::State(replace(query)),
            Self::Step(_) => self.clone(),
            Self::Not(inner) => !inner.with_queries(replace),
            Self::All(parts) => Self::conjunction(Vec::from_iter(parts.iter().map(|part| part.with_queries(replace)))),
            Self::Any(parts) => Self::disjunction(Vec::from_iter(parts.iter().map(|part| part.with_queries(replace)))),
            Self::Next(runs, then) => Self::next(*runs, then.with_queries(replace)),
            Self::Until(runs, holding, goal) => {
                Self::until(*runs, holding.with_queries(replace), goal.with_queries(replace))
            }
        }
    }

    /// What it waits for, if it is `EF` or `F` of something.
    pub fn awaited(&self) -> Option<&Self> {
        match self {
            Self::Until(Runs::This | Runs::Some, holding, goal) if **holding == Self::TRUE => Some(goal),
            _ => None,
        }
    }

    pub fn negated(&self) -> Option<&Self> {
        if let Self::Not(inner) = self { Some(inner) } else { None }
    }

    pub fn query(&self) -> Option<&Query> {
        if let Self::State(query) = self { Some(query) } else { None }
    }
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            _ if let Some(truth) = self.as_constant() => Self::constant(!truth),
            Self::State(query) => Self::State(!query),
            Self::Not(inner) => *inner,
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::not).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::not).collect()),
            formula => Self::Not(formula.into()),
        }
    }
}

impl Happening {
    pub fn leads_to(&self, effect: &Self) -> Formula {
        self.or_tested(&[]).leads_to(&effect.or_tested(&[]))
    }

    pub fn comes_before(&self, later: &Self) -> Formula {
        self.or_tested(&[]).comes_before(&later.or_tested(&[]))
    }

    /// Itself, or the start of one of these transitions from a state in which the probe with that index succeeds.
    pub fn or_tested(&self, tested: &[(TransitionId, usize)]) -> Occasion {
        let tested_start = |&(id, probe): &(TransitionId, usize)| {
            let start = Formula::step(&Steps { transitions: vec![id], are_ends: false });
            Formula::conjunction([Formula::State(Query::Value(probe)), start])
        };
        let steps = [Formula::step(&self.steps)].into_iter().chain(tested.iter().map(tested_start));
        Occasion { state: self.state.clone(), step: Formula::disjunction(steps) }
    }
}

impl Occasion {
    fn formula(&self) -> Formula {
        Formula::disjunction([Formula::State(self.state.clone()), self.step.clone()])
    }

    /// A step comes after the state that it leaves, so that state cannot be its effect.
    pub fn leads_to(&self, effect: &Self) -> Formula {
        let comes = || Formula::eventually(Runs::This, effect.formula());
        let of_state = Formula::disjunction([!Formula::State(self.state.clone()), comes()]);
        let of_step = [!self.step.clone(), effect.step.clone(), Formula::next(Runs::This, comes())];
        Formula::always(Runs::This, Formula::conjunction([of_state, Formula::disjunction(of_step)]))
    }

    pub fn comes_before(&self, later: &Self) -> Formula {
        let early_step = Formula::conjunction([later.step.clone(), !self.step.clone()]);
        let early = Formula::disjunction([Formula::State(later.state.clone()), early_step]);
        let too_early = Formula::conjunction([!Formula::State(self.state.clone()), early]);
        !Formula::until(Runs::This, !self.formula(), too_early)
    }
}

impl Property {
    pub fn formula(&self) -> Option<&Formula> {
        if let Self::Ctl(formula) | Self::Ltl(formula) = self { Some(formula) } else { None }
    }

    pub fn with_queries(&self, mut replace: impl FnMut(&Query) -> Query) -> Self {
        match self {
            Self::Ctl(formula) => Self::Ctl(formula.with_queries(&mut replace)),
            Self::Ltl(formula) => Self::Ltl(formula.with_queries(&mut replace)),
            other => other.clone(),
        }
    }

    pub fn has_atom(&self, is_meant: impl Fn(&Query) -> bool) -> bool {
        let mut queries =
            Vec::from_iter(self.formula().into_iter().flat_map(Formula::everything).filter_map(Formula::query));
        if let Self::Within { cause, effect, .. } = self {
            queries.extend([&cause.state, &effect.state]);
        }
        let mut has_one = false;
        queries.into_iter().for_each(|query| query.for_each_atom(&mut |atom| has_one |= is_meant(atom)));
        has_one
    }

    /// If it only asks whether a state can be reached: which, and whether it should be.
    pub fn reachability(&self) -> Option<(&Query, bool)> {
        match (self, self.formula()?.negated()) {
            (_, Some(inner)) => Some((inner.awaited()?.query()?, false)),
            (Self::Ctl(formula), None) => Some((formula.awaited()?.query()?, true)),
            _ => None,
        }
    }
}
