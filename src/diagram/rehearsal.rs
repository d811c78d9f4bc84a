//! Finds an order for a net with many tokens by trying orders on the same net with few, where each try is quick.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use super::events::Event;
use super::forest::{Forest, MAX_VALUE, Saturation};
use crate::budget::Budget;

/// The most tokens on a variable in the first stage. Each stage has half as many again.
const FEW: u64 = 2;
/// Tries without a gain, for each variable, after which a stage ends.
const PATIENCE: usize = 4;
/// Steps for a try while no order has finished. Those that fail raise it for the next.
const FIRST_ALLOWANCE: u64 = 160_000;

/// An order, and how to saturate under it.
pub type Plan = (Vec<usize>, Saturation);

/// A local search, which keeps a change of the order unless it makes more work.
pub struct Rehearsal {
    start: Vec<u64>,
    tokens: u64,
    /// Each stage begins with the best so far, and with these.
    given: Vec<Plan>,
    /// Still to try in this stage, the last first.
    untried: Vec<Plan>,
    best: Option<Plan>,
    /// Of the best, if that has finished in this stage.
    work: Option<u64>,
    offered: Option<Plan>,
    allowance: u64,
    fruitless_tries: usize,
    random: Rng,
}

impl Rehearsal {
    /// `None` if the tokens are few already.
    pub fn new(start: &[u64]) -> Option<Self> {
        (2 * FEW + 1..=MAX_VALUE).contains(start.iter().max()?).then(|| Self {
            start: start.to_vec(),
            tokens: FEW,
            given: Vec::new(),
            untried: Vec::new(),
            best: None,
            work: None,
            offered: None,
            allowance: FIRST_ALLOWANCE,
            fruitless_tries: 0,
            random: Rng::with_seed(0),
        })
    }

    pub fn consider(&mut self, order: &[usize]) {
        for plan in Saturation::BOTH.map(|saturation| (order.to_vec(), saturation)) {
            if !self.given.contains(&plan) {
                self.given.push(plan.clone());
                self.untried.push(plan);
            }
        }
    }

    /// Goes on until the time is up or the race is over.
    pub fn improve(&mut self, events: &[Event], budget: &Budget, is_over: &Arc<AtomicBool>) {
        let _ = budget.optional(|| {
            while !self.given.is_empty() && budget.check().is_ok() && !is_over.load(Relaxed) {
                self.try_next(events, budget, is_over);
            }
        });
    }

    /// The best plan, unless that was offered last time too.
    pub fn offer(&mut self) -> Option<Plan> {
        let last = std::mem::replace(&mut self.offered, self.best.clone());
        self.best.clone().filter(|_| self.best != last)
    }

    fn try_next(&mut self, events: &[Event], budget: &Budget, is_over: &Arc<AtomicBool>) {
        let most = self.start.iter().copied().max().unwrap_or(0);
        if self.fruitless_tries > PATIENCE * self.start.len() {
            (self.tokens, self.work, self.fruitless_tries) = (most.min(self.tokens + self.tokens / 2), None, 0);
        }
        if self.work.is_none() && self.untried.is_empty() {
            self.untried.extend(self.given.iter().chain(&self.best).cloned());
            self.allowance = self.allowance.saturating_mul(8);
        }
        let candidate =
            self.untried.last().cloned().or_else(|| self.varied()).expect("one has finished, or more are to try");
        let start = self.start.iter().map(|&tokens| (tokens * self.tokens).div_ceil(most)).collect();
        let mut forest = Forest::new(events, candidate.0.clone(), candidate.1, budget);
        forest.is_overtaken = Arc::clone(is_over);
        let most_work = self.work.unwrap_or(self.allowance);
        let states =
            forest.attempt(most_work, |forest| forest.set_of(&[start]).and_then(|start| forest.reachable_from(&start)));
        if budget.check().is_err() {
            return;
        }
        self.fruitless_tries += usize::from(self.untried.pop().is_none());
        if matches!(states, Ok(Some(_))) && forest.work() <= most_work {
            if forest.work() < most_work - most_work / 32 {
                self.fruitless_tries = 0;
            }
            (self.best, self.work, self.allowance) = (Some(candidate), Some(forest.work()), forest.work());
        }
    }

    fn varied(&mut self) -> Option<Plan> {
        let (mut order, saturation) = self.best.clone()?;
        let ends = [0; 2].map(|_| self.random.usize(..order.len()));
        let part = &mut order[ends[0].min(ends[1])..=ends[0].max(ends[1])];
        let by = if self.random.bool() { 1 } else { self.random.usize(..part.len()) };
        match self.random.u8(..5) {
            0 => part.reverse(),
            1 | 2 => part.rotate_left(by),
            _ => part.rotate_right(by),
        }
        Some((order, saturation))
    }
}
