//! A query compiled for one layout, answered for a whole block at once.

use super::layout::Layout;
use super::linear::{Sum, Test};
use super::program::Program;
use crate::model::Query;
use crate::net::timed::quiescence;
use crate::net::{Guard, Net, Rule, RuleId};
use crate::search::Block;
use crate::simd::{self, InstructionSet, vectorised};

#[derive(Clone, Debug)]
pub enum Predicate {
    Test(Test),
    Fires(RuleId),
    /// Asked of each state by itself, unpacked.
    Unpacked(Query),
    Ending,
    /// Some step from the state could not be worked out.
    Open,
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

/// A kind of state for a search to look out for.
#[derive(Clone, Debug)]
pub struct Watch {
    pub query: Query,
    /// How many of them to remember, the nearest first.
    pub keep: usize,
}

/// What firing the rules on a block has shown, as masks of lanes.
#[derive(Default)]
pub struct Activity {
    pub fires: Vec<u64>,
    pub ending: u64,
    pub open: u64,
}

impl Predicate {
    pub fn new(query: &Query, net: &Net, layout: &Layout) -> Self {
        let compile = |queries: &[Query]| queries.iter().map(|query| Self::new(query, net, layout)).collect();
        let in_quiescence = |least: u64, most: u64| {
            net.timed().map(|timed| Self::Test(layout.test(timed.reactive.quiescence, least.into(), most.into())))
        };
        match query {
            Query::AtLeast(terms, least) => Self::Test(Sum::new(layout, terms).within(*least, i128::MAX)),
            Query::Enabled(transition) => Self::Fires(net.beginnings[*transition]),
            Query::Ready(id) if net.has_conditions(net.untimed_beginning(*id)) => {
                Self::all(vec![Self::new(&net.relaxed(query), net, layout), Self::Unpacked(query.clone())])
            }
            Query::Ready(_) | Query::Running(_) | Query::Value(_) => Self::new(&net.relaxed(query), net, layout),
            Query::Ending => in_quiescence(quiescence::ENDED, quiescence::HELD_BACK).unwrap_or(Self::Ending),
            Query::NeedsEnvironment => in_quiescence(quiescence::NEEDS_ENVIRONMENT, quiescence::NEEDS_ENVIRONMENT)
                .unwrap_or(Self::Test(Test::Constant(false))),
            Query::HeldBack => in_quiescence(quiescence::HELD_BACK, quiescence::HELD_BACK).unwrap_or_else(|| {
                let passes =
                    |guard: &Guard| Self::Test(layout.test(guard.counter, guard.least.into(), guard.most.into()));
                let admits = |rule: &Rule| Self::all(rule.guards.iter().map(passes).collect());
                Self::any(net.conditional_rules().map(admits).collect())
            }),
            Query::Not(inner) => match Self::new(inner, net, layout) {
                Self::Test(Test::Constant(truth)) => Self::Test(Test::Constant(!truth)),
                inner => Self::Not(Box::new(inner)),
            },
            Query::All(parts) => Self::all(compile(parts)),
            Query::Any(parts) => Self::any(compile(parts)),
        }
    }

    fn all(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::All, true)
    }

    fn any(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::Any, false)
    }

    fn join(mut parts: Vec<Self>, junction: fn(Vec<Self>) -> Self, neutral: bool) -> Self {
        parts.retain(|part| !part.is_constant(neutral));
        match parts.len() {
            _ if parts.iter().any(|part| part.is_constant(!neutral)) => Self::Test(Test::Constant(!neutral)),
            0 => Self::Test(Test::Constant(neutral)),
            1 => parts.remove(0),
            _ => junction(parts),
        }
    }

    pub fn is_constant(&self, truth: bool) -> bool {
        matches!(self, Self::Test(Test::Constant(constant)) if *constant == truth)
    }

    /// Which of `lanes` satisfy it. Parts that cannot matter any more are not evaluated.
    pub(super) fn select(
        &self,
        lanes: u64,
        block: &Block,
        activity: &Activity,
        program: &Program,
        instructions: InstructionSet,
    ) -> u64 {
        let narrow = |parts: &[Self], keep: fn(u64, u64) -> u64| {
            let next = |left: u64, part: &Self| {
                Some(keep(left, part.select(left, block, activity, program, instructions))).filter(|&left| left != 0)
            };
            parts.iter().try_fold(lanes, next).unwrap_or(0)
        };
        lanes
            & match self {
                Self::Test(test) => vectorised!(instructions, |simd| test.select(simd, block)),
                Self::Fires(rule) => activity.fires[rule.index()],
                Self::Unpacked(query) => {
                    let holds =
                        |&lane: &usize| program.net.satisfies(&program.layout.unpack(&block.state(lane)), query);
                    simd::lanes(lanes).filter(holds).fold(0, |mask, lane| mask | 1 << lane)
                }
                Self::Ending => activity.ending,
                Self::Open => activity.open,
                Self::Not(inner) => !inner.select(lanes, block, activity, program, instructions),
                Self::All(parts) => narrow(parts, |_, passed| passed),
                Self::Any(parts) => !narrow(parts, |left, passed| left & !passed),
            }
    }
}
