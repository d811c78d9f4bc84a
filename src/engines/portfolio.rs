//! Decides claims about nets that are too large to enumerate.
//!
//! Every method gets a short time, then a longer one, and so on, so the cheapest that works wins.
//! At first all claims share one reduced net; those that resist each get their own, which is smaller.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::claim::{Board, Claim, Finding, Outcome};
use super::explicit::reduced;
use super::prove::prover;
use super::reduce::{Unfolding, skeleton};
use super::temporal::on_the_fly;
use super::view::{Prepared, View};
use super::walk;
use crate::model::PlaceId;
use crate::space::{Explorer, Purpose};

const FIRST_SLICE: Duration = Duration::from_millis(3);
const GROWTH: u32 = 3;
/// Once no search can finish, the other methods stop at slices longer than this.
const PATIENCE: Duration = Duration::from_millis(300);
const CONTEST_PATIENCE: Duration = Duration::from_secs(10);
/// For the proof that lets data be unfolded.
const UNFOLDING_TIME: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    Enumeration,
    StubbornSets,
    /// For temporal formulas, which no other method takes on.
    OnTheFly,
}

/// Some claims, and how far the work on them has come.
struct Effort<'a> {
    claims: Vec<usize>,
    prepared: Option<Prepared<'a>>,
    slice: Duration,
    /// The searches that have not yet ended for a reason other than time.
    searches: Vec<Search>,
    hints: Vec<Vec<u64>>,
}

impl Effort<'_> {
    fn new(claims: Vec<usize>, slice: Duration) -> Self {
        Self {
            claims,
            prepared: None,
            slice,
            searches: vec![Search::Enumeration, Search::StubbornSets],
            hints: Vec::new(),
        }
    }
}

pub struct Portfolio<'a> {
    explorer: Explorer<'a>,
    purpose: Purpose,
    pub board: Board,
    unfolding: OnceLock<Option<Unfolding>>,
    agenda: VecDeque<Effort<'a>>,
    pub spent: Duration,
}

impl<'a> Portfolio<'a> {
    pub fn new(explorer: Explorer<'a>, claims: Vec<Claim>, purpose: Purpose) -> Self {
        let board = Board::new(claims, explorer.net.rules.len());
        let (formulas, others) = board.open().partition(|&index| matches!(board.claims[index], Claim::Temporal(_)));
        let on_the_fly = Effort { searches: vec![Search::OnTheFly], ..Effort::new(formulas, FIRST_SLICE / GROWTH) };
        let agenda = [on_the_fly, Effort::new(others, FIRST_SLICE)].into();
        Self { explorer, purpose, board, unfolding: OnceLock::new(), agenda, spent: Duration::ZERO }
    }

    /// Goes on until all is decided, nothing is left to try, or the time spent would pass `allowance`.
    pub fn work(&mut self, allowance: Duration) {
        let is_affordable = |effort: &mut Effort, spent: Duration| spent + 2 * effort.slice <= allowance;
        while self.explorer.budget.check().is_ok()
            && let Some(mut effort) = self.agenda.pop_front_if(|effort| is_affordable(effort, self.spent))
        {
            let began = Instant::now();
            effort.claims.retain(|&index| self.board.is_open(index));
            if effort.searches == [Search::OnTheFly] {
                effort.claims = on_the_fly::attempt(&self.board, &effort.claims, self.explorer, effort.slice);
                effort.slice *= GROWTH;
                self.agenda.extend((!effort.claims.is_empty()).then_some(effort));
            } else if !effort.claims.is_empty() {
                self.make(&mut effort);
                self.follow_up(effort);
            }
            self.spent += began.elapsed();
        }
    }

    /// Proofs alone, with time to spare, so that what they settle does not hang on how busy the machine is.
    pub fn try_proofs(&self) {
        for index in self.board.open().filter(|&index| !matches!(self.board.claims[index], Claim::Temporal(_))) {
            let prepared = self.prepare(&[index], PATIENCE);
            prover::reason(&self.view(&prepared), &self.explorer.budget.part(PATIENCE));
        }
    }

    fn follow_up(&mut self, mut effort: Effort<'a>) {
        let slice = effort.slice * GROWTH;
        let patience = if self.purpose == Purpose::Hunt { CONTEST_PATIENCE } else { PATIENCE };
        if effort.slice == FIRST_SLICE {
            self.agenda.extend(effort.claims.into_iter().map(|index| Effort::new(vec![index], slice)));
        } else if !effort.searches.is_empty() || slice <= patience {
            effort.slice = slice;
            self.agenda.push_back(effort);
        }
    }

    /// Gives each method one slice of time.
    fn make(&self, effort: &mut Effort<'a>) {
        let Explorer { budget, tuning, .. } = self.explorer;
        let Effort { claims, prepared, slice, searches, hints } = effort;
        let solver_time = if *slice == FIRST_SLICE { Duration::ZERO } else { *slice * 2 };
        let view = self.view(prepared.get_or_insert_with(|| self.prepare(claims, solver_time)));
        let mut search = |kind| searches.retain(|&other| other != kind || self.apply(kind, &view, *slice));
        search(Search::Enumeration);
        // In a small net there is little to find, and the walk need not use up its time.
        let steps = slice.as_micros() as usize
            * if self.purpose == Purpose::Hunt { 100 } else { 1 + view.net().rules.len() / 32 };
        let walk = |hints: &[Vec<u64>]| walk::walk(&view, hints, slice.as_micros() as u64, steps, &budget.part(*slice));
        let reason = || {
            let found = prover::reason(&view, &budget.part(*slice));
            if !found.is_empty() {
                walk::walk(&view, &found, 0, usize::MAX, &budget.part(*slice / 4));
            }
            found
        };
        *hints = match tuning.parallel {
            true => rayon::join(|| walk(hints), reason).1,
            false => (walk(hints), reason()).1,
        };
        search(Search::StubbornSets);
    }

    fn prepare(&self, claims: &[usize], solver_time: Duration) -> Prepared<'a> {
        let Explorer { net, budget, .. } = self.explorer;
        let unfolding = self.unfolding.get_or_init(|| Unfolding::new(net, budget, |places| self.are_one_safe(places)));
        let claims = claims.iter().map(|&index| (index, self.board.claims[index].clone())).collect();
        Prepared::new(net, unfolding.as_ref(), claims, &budget.part(solver_time), budget)
    }

    fn view<'v>(&'v self, prepared: &'v Prepared<'a>) -> View<'v> {
        prepared.view(self.explorer.net, self.unfolding.get().and_then(Option::as_ref), &self.board)
    }

    /// Returns whether more time could help.
    fn apply(&self, kind: Search, view: &View, time: Duration) -> bool {
        let budget = self.explorer.budget.part(time);
        let explorer = Explorer { net: view.net(), budget: &budget, ..self.explorer };
        match kind {
            _ if view.is_done() => false,
            Search::OnTheFly => false,
            // The caller enumerates the net as it is.
            Search::Enumeration => view.is_smaller() && reduced::enumerate(view, explorer, self.purpose),
            // With urgency, every step depends on every other.
            Search::StubbornSets => {
                explorer.net.timed().is_none() && reduced::with_stubborn_sets(view, explorer, self.purpose)
            }
        }
    }

    /// Proves it with every condition taken as true. If all places are safe, that is the easier proof.
    fn are_one_safe(&self, places: &[PlaceId]) -> bool {
        let Explorer { net, budget, .. } = self.explorer;
        let Some(skeleton) = skeleton(net) else { return false };
        let skeleton = crate::net::Net::plain(skeleton, budget);
        [Vec::from_iter(0..net.model().places.len()), places.to_vec()].into_iter().any(|places| {
            let mut proof = Portfolio::new(
                Explorer { net: &skeleton, ..self.explorer },
                vec![Claim::OneSafe(places)],
                Purpose::Check,
            );
            proof.work(UNFOLDING_TIME);
            matches!(proof.board.outcome(0), Some(Outcome { finding: Finding::Proved, .. }))
        })
    }

    /// For tests: one of the four methods alone, on all open claims at once, with or without reductions.
    #[cfg(feature = "internals")]
    pub fn try_only(&self, method: usize, reduces: bool) {
        const AMPLE: Duration = Duration::from_millis(50);
        if !reduces {
            self.unfolding.get_or_init(|| None);
        }
        let prepared = self.prepare(&Vec::from_iter(self.board.open()), AMPLE);
        let (view, budget) = (self.view(&prepared), self.explorer.budget.part(AMPLE));
        match method {
            0 => drop(prover::reason(&view, &budget)),
            1 => walk::walk(&view, &[], 0, 300, &budget),
            2 => drop(self.apply(Search::Enumeration, &view, AMPLE)),
            _ => drop(self.apply(Search::StubbornSets, &view, AMPLE)),
        }
    }
}
