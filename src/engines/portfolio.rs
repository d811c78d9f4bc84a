//! The engines for nets that are too large to enumerate, in turns.
//!
//! Every engine gets a short time, then a longer one, and so on, so the cheapest that works wins.
//! At first all claims share one reduced net; those that resist each get their own, which is smaller.
//! Decision diagrams work on all claims at once. They join when the quick tries have failed, and then get at least half of the time.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::board::Board;
use super::claim::Claim;
use super::diagrams::{Diagrams, System};
use super::explicit::ReducedEnumeration;
use super::prove::prover::Prover;
use super::reduce::{Unfolding, skeleton};
use super::stubborn::StubbornSearch;
use super::temporal::on_the_fly::OnTheFly;
use super::view::View;
use super::walk::Walks;
use super::{Engine, Status};
use crate::model::PlaceId;
use crate::net::{CounterId, Net};
use crate::space::{Explorer, Purpose};

const FIRST_SLICE: Duration = Duration::from_millis(3);
const GROWTH: u32 = 3;
/// Engines that are open-ended stop at slices longer than this.
const PATIENCE: Duration = Duration::from_millis(300);
const CONTEST_PATIENCE: Duration = Duration::from_secs(10);
/// For the proof that lets data be unfolded.
const UNFOLDING_TIME: Duration = Duration::from_millis(150);
/// What the teams spend before the diagrams join. Those then get as much, or so many times as much while CTL is open.
const TEAMS_ALONE: Duration = Duration::from_millis(60);
const SHARES_FOR_CTL: u32 = 3;
const LEAST_DIAGRAM_SLICE: Duration = Duration::from_millis(20);

type Engines<'a> = Vec<Box<dyn Engine + 'a>>;

/// The engines for the claims of a view, in the order of their turns. A new engine is added here.
fn engines<'a>(view: &Arc<View<'a>>) -> Engines<'a> {
    let (walks, prover) = (Walks(Arc::clone(view)), Prover(Arc::clone(view)));
    vec![
        Box::new(ReducedEnumeration(Arc::clone(view))),
        Box::new(SideBySide { first: walks, second: prover, is_parallel: view.tuning().parallel }),
        Box::new(StubbornSearch(Arc::clone(view))),
    ]
}

/// Some claims, and the engines that work on them.
struct Team<'a> {
    claims: Vec<usize>,
    /// `None` until its first turn, since a view takes time to make.
    engines: Option<Engines<'a>>,
    slice: Duration,
    /// How long its last turn took.
    took: Duration,
    /// After its first turn, each of its claims gets a team of its own.
    splits_up: bool,
}

impl Team<'_> {
    fn new(claims: Vec<usize>, slice: Duration) -> Self {
        Self { claims, engines: None, slice, took: Duration::ZERO, splits_up: false }
    }
}

pub struct Portfolio<'a> {
    explorer: Explorer<'a>,
    board: &'a Board<'a>,
    purpose: Purpose,
    unfolding: OnceCell<Option<Arc<Unfolding>>>,
    /// It gets as much time as all others together, which may be one for each part of each formula.
    formula_team: Option<Team<'a>>,
    spent_on_formulas: Duration,
    teams: VecDeque<Team<'a>>,
    /// It is set at their first turn, and is `None` if they have no more.
    diagrams: OnceCell<Option<Diagrams<'a>>>,
    spent_on_diagrams: Duration,
    pub spent: Duration,
}

impl<'a> Portfolio<'a> {
    pub fn new(explorer: Explorer<'a>, board: &'a Board<'a>, purpose: Purpose) -> Self {
        let (formulas, others): (Vec<_>, _) =
            board.open().partition(|&index| matches!(board.claim(index), Claim::Temporal(_)));
        let on_the_fly: Engines = vec![Box::new(OnTheFly { explorer, board, formulas: formulas.clone() })];
        let formula_team = Some(Team { engines: Some(on_the_fly), ..Team::new(formulas, FIRST_SLICE / GROWTH) });
        let teams = [Team { splits_up: true, ..Team::new(others, FIRST_SLICE) }];
        // A diagram has all states at once, so it cannot stop at a number of them.
        let diagrams = if explorer.budget.max_states.is_some() { None.into() } else { OnceCell::new() };
        let (spent, spent_on_formulas, spent_on_diagrams) = Default::default();
        Self {
            explorer,
            board,
            purpose,
            unfolding: OnceCell::new(),
            formula_team,
            spent_on_formulas,
            teams: teams.into(),
            diagrams,
            spent_on_diagrams,
            spent,
        }
    }

    /// About how many states the net is known to have.
    pub fn min_states(&self) -> f64 {
        self.diagrams.get().and_then(Option::as_ref).map_or(0.0, |diagrams| diagrams.min_states)
    }

    /// For a net that is known to have no end of states.
    pub fn dismiss_diagrams(&mut self) {
        self.diagrams = None.into();
    }

    /// Goes on until all is decided, nothing is left to try, or the time spent would pass `allowance`.
    pub fn work(&mut self, allowance: Duration) {
        while self.explorer.budget.check().is_ok() {
            let (began, left) = (Instant::now(), allowance.saturating_sub(self.spent));
            if let Some(slice) = self.slice_for_diagrams() {
                if slice > left {
                    return;
                }
                self.take_diagrams_turn(slice);
                self.spent_on_diagrams += began.elapsed();
            } else if self.next_team().is_none_or(|team| 2 * team.slice > left) {
                return;
            } else if self.is_formulas_turn() {
                self.formula_team = self.formula_team.take().and_then(|team| self.take_turn(team).pop());
                self.spent_on_formulas += began.elapsed();
            } else if let Some(team) = self.teams.pop_front() {
                self.teams.extend(self.take_turn(team));
            }
            self.spent += began.elapsed();
        }
    }

    fn is_formulas_turn(&self) -> bool {
        let spent_on_others = self.spent.saturating_sub(self.spent_on_diagrams + self.spent_on_formulas);
        self.formula_team.is_some() && (self.teams.is_empty() || self.spent_on_formulas <= spent_on_others)
    }

    fn next_team(&self) -> Option<&Team<'a>> {
        if self.is_formulas_turn() { self.formula_team.as_ref() } else { self.teams.front() }
    }

    /// `None` unless it is their turn.
    fn slice_for_diagrams(&self) -> Option<Duration> {
        // They get their share of a team's turn before it, as the time may be up after it.
        let next_turn = self.next_team().map_or(Duration::ZERO, |team| team.took * GROWTH);
        let shares = if self.board.wanted().any(|index| self.board.claim(index).is_ctl()) { SHARES_FOR_CTL } else { 1 };
        let earned = (self.spent - self.spent_on_diagrams + next_turn).saturating_sub(TEAMS_ALONE) * shares;
        let slice = LEAST_DIAGRAM_SLICE.max(self.spent_on_diagrams / 4);
        let is_due = self.next_team().is_none() || self.spent_on_diagrams < earned;
        (is_due && !matches!(self.diagrams.get(), Some(None)) && self.board.wanted().next().is_some()).then_some(slice)
    }

    fn take_diagrams_turn(&mut self, slice: Duration) {
        if self.board.has_pump() {
            return self.dismiss_diagrams();
        }
        let mut diagrams = self.diagrams.take().unwrap_or_else(|| self.new_diagrams());
        diagrams.take_if(|diagrams| diagrams.resume(slice) == Status::Finished);
        self.diagrams = diagrams.into();
    }

    fn new_diagrams(&self) -> Option<Diagrams<'a>> {
        Diagrams::new(self.explorer, self.board, || System::of(self.explorer.net, || self.unfolding().cloned()))
    }

    fn unfolding(&self) -> Option<&Arc<Unfolding>> {
        self.unfolding.get_or_init(|| unfold(self.explorer).map(Arc::new)).as_ref()
    }

    /// Returns the teams that go on with its claims.
    fn take_turn(&self, mut team: Team<'a>) -> Vec<Team<'a>> {
        team.claims.retain(|&index| self.board.is_open(index));
        if team.claims.is_empty() {
            return Vec::new();
        }
        let (began, solver_time) = (Instant::now(), if team.splits_up { Duration::ZERO } else { team.slice * 2 });
        let engines = team.engines.get_or_insert_with(|| engines(&self.view(&team.claims, solver_time)));
        let mut best = Status::Finished;
        engines.retain_mut(|engine| {
            let status = engine.resume(team.slice);
            best = best.max(status);
            status != Status::Finished
        });
        let slice = team.slice * GROWTH;
        let patience = if self.purpose == Purpose::Hunt { CONTEST_PATIENCE } else { PATIENCE };
        if team.splits_up {
            team.claims.into_iter().map(|index| Team::new(vec![index], slice)).collect()
        } else if best == Status::Unfinished || (best == Status::OpenEnded && slice <= patience) {
            vec![Team { slice, took: began.elapsed(), ..team }]
        } else {
            Vec::new()
        }
    }

    /// Proofs alone, with time to spare, so that what they settle does not hang on how busy the machine is.
    pub fn try_proofs(&self) {
        for index in self.board.open().filter(|&index| !matches!(self.board.claim(index), Claim::Temporal(_))) {
            Prover(self.view(&[index], PATIENCE)).prove(PATIENCE);
        }
    }

    fn view(&self, claims: &[usize], solver_time: Duration) -> Arc<View<'a>> {
        let view = View::of_original(self.explorer, self.board, claims, self.purpose);
        Arc::new(match self.unfolding() {
            Some(unfolding) => view.reduced(unfolding, &self.explorer.budget.part(solver_time)),
            None => view,
        })
    }

    /// For tests: the prover, the walks, the enumeration or stubborn sets alone, on all open claims at once.
    #[cfg(feature = "internals")]
    pub fn try_only(&self, engine: usize, reduces: bool) {
        const AMPLE: Duration = Duration::from_millis(50);
        if !reduces {
            self.unfolding.get_or_init(|| None);
        }
        let view = self.view(&Vec::from_iter(self.board.open()), AMPLE);
        match engine {
            0 => _ = Prover(view).prove(AMPLE),
            1 => super::walk::walk(&view, &[], 0, 300, &self.explorer.budget.part(AMPLE)),
            2 => _ = ReducedEnumeration(view).resume(AMPLE),
            _ => _ = StubbornSearch(view).resume(AMPLE),
        }
    }
}

pub fn unfold(explorer: Explorer) -> Option<Unfolding> {
    Unfolding::new(explorer.net, explorer.budget, |places| are_one_safe(explorer, places))
}

/// Proves it with every condition taken as true. If all places are safe, that is the easier proof.
fn are_one_safe(explorer: Explorer, places: &[PlaceId]) -> bool {
    let Some(skeleton) = skeleton(explorer.net) else { return false };
    let skeleton = Net::plain(skeleton, explorer.budget);
    [Vec::from_iter(explorer.net.model().places.indices()), places.to_vec()].into_iter().any(|places| {
        let board = Board::for_lemma(Claim::OneSafe(places.into_iter().map(CounterId::from).collect()), &skeleton);
        Portfolio::new(Explorer { net: &skeleton, ..explorer }, &board, Purpose::Check).work(UNFOLDING_TIME);
        board.is_proved(0)
    })
}

/// Two engines that need one thread each.
struct SideBySide<A, B> {
    first: A,
    second: B,
    is_parallel: bool,
}

impl<A: Engine + Send, B: Engine + Send> Engine for SideBySide<A, B> {
    fn resume(&mut self, slice: Duration) -> Status {
        let (mut first, mut second) = (|| self.first.resume(slice), || self.second.resume(slice));
        let (first, second) = if self.is_parallel { rayon::join(first, second) } else { (first(), second()) };
        first.max(second)
    }
}
