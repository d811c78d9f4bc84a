//! Some claims, on the smallest net that preserves them. Engines work on a view, and it retells
//! what they find in the original's steps.

use std::sync::{Arc, Mutex, PoisonError};

use super::board::Board;
use super::claim::{Claim, Finding};
use super::method::{Method, Technique};
use super::reduce::{Interest, Needs, Reduction, Unfolding};
use crate::budget::Budget;
use crate::model::{Query, TransitionId};
use crate::net::runs::{Walker, without_cycles};
use crate::net::{ByRule, Net, Path, RuleId};
use crate::search::Tuning;
use crate::space::{Explorer, Lasso, Purpose};

/// Steps that a reduction may have put off until after an ending.
const MAX_LATE_STEPS: usize = 1_000_000;
/// Counter values to hold while confirming a pump.
const LARGEST_PUMP: usize = 1 << 24;

/// How often each rule might fire on the way to a violation.
pub type Hint = ByRule<u64>;

pub struct View<'a> {
    original: Explorer<'a>,
    pub board: &'a Board<'a>,
    pub purpose: Purpose,
    reduced: Option<(Arc<Unfolding>, Reduction<'a>)>,
    /// On this view's net, each with its index on the board.
    claims: Vec<(usize, Claim)>,
    hints: Mutex<Vec<Hint>>,
}

/// `None` if no reduction preserves the claims.
fn needs(claims: &[(usize, Claim)]) -> Option<Needs> {
    let (mut needs, mut is_reducible) = (Needs::default(), true);
    for (_, claim) in claims {
        let mut note = |query: &Query, interest| {
            query.for_each_atom(&mut |atom| match atom {
                Query::AtLeast(terms, _) => needs.interests.extend(terms.iter().map(|term| (term.0, interest))),
                _ => is_reducible = false,
            })
        };
        match claim {
            Claim::Never(query) => note(query, Interest::Always),
            Claim::NoEnding(query) | Claim::AlwaysEnding(query) => {
                note(query, Interest::AtEndings);
                needs.endings = true;
            }
            Claim::OneSafe(counters) => needs.one_safe.clone_from(counters),
            Claim::Fires(_) => needs.firings = true,
            Claim::Live => (needs.firings, needs.endings) = (true, true),
            Claim::Bounded => needs.bounds = true,
            Claim::Terminates => needs.endless_runs = true,
            Claim::Reversible | Claim::Temporal(_) | Claim::InTime(..) => return None,
        }
    }
    is_reducible.then_some(needs)
}

fn translate(claims: &mut [(usize, Claim)], translate: impl Fn(&Query) -> Query) {
    for (_, claim) in claims {
        if let Claim::Never(query) | Claim::NoEnding(query) | Claim::AlwaysEnding(query) = claim {
            *query = translate(query);
        }
    }
}

impl<'a> View<'a> {
    pub fn of_original(original: Explorer<'a>, board: &'a Board<'a>, claims: &[usize], purpose: Purpose) -> Self {
        let claims = claims.iter().map(|&index| (index, board.claim(index).clone())).collect();
        Self { original, board, purpose, reduced: None, claims, hints: Mutex::default() }
    }

    /// The same claims on a smaller net, if there is one. `solver` is the time for the reductions that need one.
    pub fn reduced(self, unfolding: &Arc<Unfolding>, solver: &Budget) -> Self {
        let (Explorer { net, budget, .. }, mut claims) = (self.original, self.claims.clone());
        translate(&mut claims, |query| unfolding.translate(net, query));
        let Some(needs) = needs(&claims) else { return self };
        let reduction = Reduction::new(unfolding, needs, solver, budget);
        translate(&mut claims, |query| reduction.translate(query));
        for (_, claim) in &mut claims {
            if let Claim::OneSafe(counters) = claim {
                counters.clone_from(&reduction.one_safe);
            }
        }
        Self { reduced: Some((Arc::clone(unfolding), reduction)), claims, ..self }
    }

    pub fn net(&self) -> &Net<'_> {
        self.reduced.as_ref().map_or(self.original.net, |(_, reduction)| &reduction.net)
    }

    pub fn budget(&self) -> &'a Budget {
        self.original.budget
    }

    pub fn tuning(&self) -> Tuning {
        self.original.tuning
    }

    pub fn explorer<'e>(&'e self, budget: &'e Budget) -> Explorer<'e> {
        Explorer { net: self.net(), budget, ..self.original }
    }

    pub fn is_smaller(&self) -> bool {
        self.reduced.as_ref().is_some_and(|(_, reduction)| reduction.is_smaller)
    }

    pub fn open(&self) -> impl Iterator<Item = (usize, &Claim)> {
        self.claims.iter().filter(|(index, _)| self.board.is_open(*index)).map(|(index, claim)| (*index, claim))
    }

    pub fn is_done(&self) -> bool {
        self.open().next().is_none()
    }

    pub fn hints(&self) -> Vec<Hint> {
        self.hints.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_hints(&self, hints: Vec<Hint>) {
        *self.hints.lock().unwrap_or_else(PoisonError::into_inner) = hints;
    }

    /// Posts a finding, if there is one. It must be in the original's steps.
    pub fn settle(&self, index: usize, finding: Option<Finding>, method: impl Into<Method>) {
        let (Some(finding), mut method) = (finding, method.into()) else { return };
        if self.is_smaller() {
            method.0.insert(0, Technique::Reduction);
        }
        self.board.settle(index, finding, method);
    }

    /// The original's path, and where in it the hop at `split` begins.
    fn lift(&self, path: &Path, split: usize) -> Option<(Path, usize)> {
        let Some((unfolding, reduction)) = &self.reduced else { return Some((path.clone(), split)) };
        let (rules, split) = reduction.expand(path, split)?;
        unfolding.fold(self.original.net, &rules, split)
    }

    pub fn lift_path(&self, path: &Path) -> Option<Path> {
        Some(without_cycles(self.original.net, &self.lift(path, 0)?.0))
    }

    /// For a path to a bad state of the claim with this index.
    pub fn lift_run(&self, index: usize, path: &Path) -> Option<Path> {
        let (net, claim, mut path) = (self.original.net, self.board.claim(index), self.lift_path(path)?);
        if claim.bad_ending().is_some() && self.reduced.is_some() {
            let mut walker = Walker::new(net, &net.end_of(&path), 0);
            (0..MAX_LATE_STEPS).find(|_| walker.step(None).is_none())?;
            path.hops.append(&mut walker.path.hops);
        }
        (claim.is_refuted_by(&path) && net.satisfies(&net.end_of(&path), &claim.bad_state()?)).then_some(path)
    }

    /// For a loop that repeats for ever in this view's net, where places that it fills may be missing.
    pub fn lift_loop(&self, index: usize, lasso: &Lasso) -> Option<Finding> {
        let (net, (path, loop_from)) = (self.original.net, self.lift(&lasso.path, lasso.loop_from)?);
        let comes_back = net.end_of(&path.prefix(loop_from)) == net.end_of(&path);
        let is_small = (path.hops.len() - loop_from) * net.counters.len() <= LARGEST_PUMP;
        match self.board.claim(index) {
            _ if !path.hops[loop_from..].iter().any(|hop| net.rules[hop.rule].is_step()) => None,
            Claim::AlwaysEnding(_) | Claim::Terminates if comes_back => Some(Finding::Cycle(Lasso { path, loop_from })),
            Claim::AlwaysEnding(_) => Some(Finding::Doomed(path)),
            _ => (is_small && net.is_pump(&path, loop_from)).then_some(Finding::Pump(Lasso { path, loop_from })),
        }
    }

    /// The original's rules that can fire wherever these can.
    pub fn originals(&self, rules: impl Iterator<Item = RuleId>) -> Vec<RuleId> {
        if self.reduced.is_some() { self.unfolded(|reduction| reduction.parts_of(rules)) } else { rules.collect() }
    }

    /// The same, and those that a reduction has put off.
    fn originals_or_delayed(&self, rules: impl Iterator<Item = RuleId>) -> Vec<RuleId> {
        [self.originals(rules), self.unfolded(Reduction::delayed)].concat()
    }

    /// The original's rules behind those that the reduction names, if there is one.
    fn unfolded(&self, rules: impl FnOnce(&Reduction<'a>) -> Vec<RuleId>) -> Vec<RuleId> {
        let Some((unfolding, reduction)) = &self.reduced else { return Vec::new() };
        rules(reduction).into_iter().filter_map(|rule| unfolding.original_rule(rule)).collect()
    }

    /// By rule of the original: whether it may ever fire, if only these rules of the view do.
    pub fn possible(&self, rules: impl Iterator<Item = RuleId>) -> ByRule<bool> {
        self.flags([self.unfolded(Reduction::prelude), self.originals_or_delayed(rules)].concat())
    }

    fn flags(&self, rules: Vec<RuleId>) -> ByRule<bool> {
        let mut flags = self.original.net.by_rule(false);
        rules.into_iter().for_each(|rule| flags[rule] = true);
        flags
    }

    fn missing(&self, is_possible: &ByRule<bool>) -> Vec<TransitionId> {
        let beginnings = &self.original.net.beginnings;
        beginnings.indices().filter(|&id| !is_possible[beginnings[id]]).collect()
    }

    /// The transitions that never fire again, once only these rules do.
    pub fn lost(&self, rules: impl Iterator<Item = RuleId>) -> Vec<TransitionId> {
        self.missing(&self.flags(self.originals_or_delayed(rules)))
    }

    /// Whether every transition fires, if all these rules do.
    pub fn covers_all(&self, rules: impl Iterator<Item = RuleId>) -> bool {
        self.missing(&self.flags(self.originals(rules))).is_empty()
    }

    /// These rules were enabled in a reachable state.
    pub fn note_fired(&self, rules: impl Iterator<Item = RuleId>, technique: Technique) {
        self.board.note_fired([self.unfolded(Reduction::prelude), self.originals(rules)].concat());
        for (index, claim) in self.open() {
            if let Claim::Fires(groups) = claim
                && groups.iter().all(|group| group.iter().any(|&rule| self.board.has_fired(rule)))
            {
                self.settle(index, Some(Finding::Proved), technique);
            }
        }
    }

    /// No rule but these ever fires.
    pub fn note_only(&self, rules: impl Iterator<Item = RuleId>, technique: Technique) {
        let is_possible = self.possible(rules);
        for (index, claim) in self.open() {
            let finding = match claim {
                Claim::Fires(groups) => Finding::of_firings(groups, |rule| (!is_possible[rule]).then_some(false)),
                Claim::Live => {
                    let lost = self.missing(&is_possible);
                    (!lost.is_empty()).then(|| Finding::Lost(Path::at(&self.original.net.starts[0]), lost))
                }
                _ => None,
            };
            self.settle(index, finding, technique);
        }
    }
}
