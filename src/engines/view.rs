//! Some claims, on the smallest net that preserves them. Methods work on a view, and it retells
//! what they find in the original's steps.

use super::claim::{Board, Claim, Finding, Outcome};
use super::reduce::{Interest, Needs, Reduction, Unfolding};
use crate::budget::Budget;
use crate::model::{Query, TransitionId};
use crate::net::runs::{Walker, without_cycles};
use crate::net::{Net, Path, RuleId};
use crate::space::Lasso;

/// Steps that a reduction may have put off until after an ending.
const MAX_LATE_STEPS: usize = 1_000_000;
/// Counter values to hold while confirming a pump.
const LARGEST_PUMP: usize = 1 << 24;

pub struct View<'v> {
    original: &'v Net<'v>,
    pub board: &'v Board,
    reduced: Option<(&'v Unfolding, &'v Reduction<'v>)>,
    /// On this view's net, each with its index on the board.
    claims: &'v [(usize, Claim)],
}

/// What a view is made of.
pub struct Prepared<'a> {
    reduction: Option<Reduction<'a>>,
    claims: Vec<(usize, Claim)>,
}

impl<'a> Prepared<'a> {
    /// `solver` is the time for the reductions that need one.
    pub fn new(
        net: &Net<'a>,
        unfolding: Option<&Unfolding>,
        claims: Vec<(usize, Claim)>,
        solver: &Budget,
        budget: &'a Budget,
    ) -> Self {
        let reduce = |unfolding: &Unfolding| {
            let unfolded = translated(&claims, |query| unfolding.translate(net, query));
            let reduction = Reduction::new(net, unfolding, needs(&unfolded)?, solver, budget);
            let mut claims = translated(&unfolded, |query| reduction.translate(query));
            for (_, claim) in claims.iter_mut().filter(|(_, claim)| matches!(claim, Claim::OneSafe(_))) {
                *claim = Claim::OneSafe(reduction.one_safe.clone());
            }
            Some(Self { reduction: Some(reduction), claims })
        };
        unfolding.and_then(reduce).unwrap_or(Self { reduction: None, claims })
    }

    pub fn view<'v>(&'v self, original: &'v Net<'v>, unfolding: Option<&'v Unfolding>, board: &'v Board) -> View<'v> {
        View { original, board, reduced: unfolding.zip(self.reduction.as_ref()), claims: &self.claims }
    }
}

fn translated(claims: &[(usize, Claim)], translate: impl Fn(&Query) -> Query) -> Vec<(usize, Claim)> {
    let translate = |claim: &Claim| match claim {
        Claim::Never(query) => Claim::Never(translate(query)),
        Claim::NoEnding(query) => Claim::NoEnding(translate(query)),
        Claim::AlwaysEnding(query) => Claim::AlwaysEnding(translate(query)),
        other => other.clone(),
    };
    claims.iter().map(|(index, claim)| (*index, translate(claim))).collect()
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

impl<'v> View<'v> {
    pub fn net(&self) -> &'v Net<'v> {
        self.reduced.map_or(self.original, |(_, reduction)| &reduction.net)
    }

    pub fn is_smaller(&self) -> bool {
        self.reduced.is_some_and(|(_, reduction)| reduction.is_smaller)
    }

    pub fn open(&self) -> impl Iterator<Item = (usize, &'v Claim)> + use<'v> {
        let board = self.board;
        self.claims.iter().filter(move |(index, _)| board.is_open(*index)).map(|(index, claim)| (*index, claim))
    }

    pub fn is_done(&self) -> bool {
        self.open().next().is_none()
    }

    fn settle(&self, index: usize, finding: Option<Finding>, method: &str) {
        let method = if self.is_smaller() { format!("reduction and {method}") } else { method.into() };
        finding
            .into_iter()
            .for_each(|finding| self.board.settle(index, Some(Outcome { finding, method: method.clone() })));
    }

    pub fn prove(&self, index: usize, method: &str) {
        self.settle(index, Some(Finding::Proved), method);
    }

    /// The original's path, and where in it the hop at `split` begins.
    fn lift(&self, path: &Path, split: usize) -> Option<(Path, usize)> {
        let Some((unfolding, reduction)) = self.reduced else { return Some((path.clone(), split)) };
        let (rules, split) = reduction.expand(path, split)?;
        unfolding.fold(self.original, &rules, split)
    }

    fn lift_path(&self, path: &Path) -> Option<Path> {
        Some(without_cycles(self.original, &self.lift(path, 0)?.0))
    }

    /// The path leads to a bad_state state of the claim.
    pub fn refute(&self, index: usize, path: &Path, method: &str) {
        let claim = &self.board.claims[index];
        let run = self.lift_path(path).and_then(|mut path| {
            if claim.bad_ending().is_some() && self.reduced.is_some() {
                let mut walker = Walker::new(self.original, &self.original.end_of(&path), 0);
                (0..MAX_LATE_STEPS).find(|_| walker.step(None).is_none())?;
                path.hops.append(&mut walker.path.hops);
            }
            let has_left = !path.hops.is_empty() || !matches!(claim, Claim::Reversible);
            (has_left && self.original.satisfies(&self.original.end_of(&path), &claim.bad_state()?)).then_some(path)
        });
        self.settle(index, run.map(Finding::Run), method);
    }

    /// No ending can be reached after the path.
    pub fn refute_by_doom(&self, index: usize, path: &Path, method: &str) {
        self.settle(index, self.lift_path(path).map(Finding::Doomed), method);
    }

    /// The loop repeats for ever in this view's net, where places that it fills may be missing.
    pub fn refute_by_loop(&self, index: usize, lasso: &Lasso, method: &str) {
        let net = self.original;
        let finding = self.lift(&lasso.path, lasso.loop_from).and_then(|(path, loop_from)| {
            let entry = net.end_of(&Path { hops: path.hops[..loop_from].to_vec(), ..path.clone() });
            let is_small = (path.hops.len() - loop_from) * net.counters.len() <= LARGEST_PUMP;
            match self.board.claims[index] {
                _ if !path.hops[loop_from..].iter().any(|hop| net.rules[hop.rule].is_step()) => None,
                Claim::AlwaysEnding(_) | Claim::Terminates if entry == net.end_of(&path) => {
                    Some(Finding::Cycle(Lasso { path, loop_from }))
                }
                Claim::AlwaysEnding(_) => Some(Finding::Doomed(path)),
                _ => (is_small && net.is_pump(&path, loop_from)).then_some(Finding::Pump(Lasso { path, loop_from })),
            }
        });
        self.settle(index, finding, method);
    }

    /// The original's rules that can fire wherever these can, and with `from_start` also before.
    pub fn originals(&self, rules: impl Iterator<Item = RuleId>, from_start: bool) -> Vec<RuleId> {
        let Some((unfolding, reduction)) = self.reduced else { return rules.collect() };
        reduction.parts_of(rules, from_start).into_iter().filter_map(|rule| unfolding.original_rule(rule)).collect()
    }

    /// By rule of the original: whether it may fire, if only these rules of the view do.
    fn possible(&self, rules: impl Iterator<Item = RuleId>, from_start: bool) -> Vec<bool> {
        let mut is_possible = vec![false; self.original.rules.len()];
        let delayed = self.reduced.iter().flat_map(|(unfolding, reduction)| {
            reduction.delayed().into_iter().filter_map(|rule| unfolding.original_rule(rule))
        });
        self.originals(rules, from_start).into_iter().chain(delayed).for_each(|rule| is_possible[rule] = true);
        is_possible
    }

    /// These rules were enabled in a reachable state.
    pub fn note_fired(&self, rules: impl Iterator<Item = RuleId>, method: &str) {
        self.board.note_fired(self.originals(rules, true));
        for (index, claim) in self.open() {
            if matches!(claim, Claim::Fires(groups) if groups.iter().all(|group| group.iter().any(|&rule| self.board.has_fired(rule))))
            {
                self.prove(index, method);
            }
        }
    }

    /// No rule but these ever fires.
    pub fn note_only(&self, rules: impl Iterator<Item = RuleId>, method: &str) {
        let is_possible = self.possible(rules, true);
        for (index, claim) in self.open() {
            let finding = match claim {
                Claim::Fires(groups) => {
                    let dead = (0..groups.len()).filter(|&group| groups[group].iter().all(|&rule| !is_possible[rule]));
                    Some(dead.collect::<Vec<_>>()).filter(|dead| !dead.is_empty()).map(|dead| Finding::Dead(dead, true))
                }
                Claim::Live => Some(self.missing(&is_possible)).filter(|lost| !lost.is_empty()).map(|lost| {
                    Finding::Lost(Path { start: self.original.starts[0].clone(), ..Path::default() }, lost)
                }),
                _ => None,
            };
            self.settle(index, finding, method);
        }
    }

    fn missing(&self, is_possible: &[bool]) -> Vec<TransitionId> {
        (0..self.original.beginnings.len()).filter(|&id| !is_possible[self.original.beginnings[id]]).collect()
    }

    /// The transitions that never fire again, once only these rules do.
    pub fn lost(&self, rules: impl Iterator<Item = RuleId>) -> Vec<TransitionId> {
        self.missing(&self.possible(rules, false))
    }

    /// Whether every transition fires, if all these rules do.
    pub fn covers_all(&self, rules: impl Iterator<Item = RuleId>) -> bool {
        let mut fires = vec![false; self.original.rules.len()];
        self.originals(rules, false).into_iter().for_each(|rule| fires[rule] = true);
        self.missing(&fires).is_empty()
    }

    pub fn refute_by_loss(&self, index: usize, path: &Path, lost: Vec<TransitionId>, method: &str) {
        self.settle(index, self.lift_path(path).map(|path| Finding::Lost(path, lost)), method);
    }
}
