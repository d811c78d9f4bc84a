//! The engines for nets that are too large to enumerate, in turns.
//!
//! Every engine gets a short time, then a longer one, and so on, so the cheapest that works wins.
//! At first all claims share one reduced net; those that resist each get their own, which is smaller.
//! Decision diagrams work on all claims at once. They join when the quick tries have failed, and then get most of the time.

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
/// What the teams spend before the diagrams join, and how many times as much those get from then on.
const TEAMS_ALONE: Duration = Duration::from_millis(60);
const DIAGRAM_SHARES: u32 = 3;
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

pub struct Portfolio<'a> {
    explorer: Explorer<'a>,
    board: &'a Board<'a>,
    purpose: Purpose,
    unfolding: OnceCell<Option<Arc<Unfolding>>>,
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
        let teams = [
            Team {
                claims: formulas,
                took: Duration::ZERO,
                engines: Some(on_the_fly),
                slice: FIRST_SLICE / GROWTH,
                splits_up: false,
            },
            Team { claims: others, took: Duration::ZERO, engines: None, slice: FIRST_SLICE, splits_up: true },
        ];
        // A diagram has all states at once, so it cannot stop at a number of them.
        let diagrams = if explorer.budget.max_states.is_some() { None.into() } else { OnceCell::new() };
        let (spent, spent_on_diagrams) = Default::default();
        Self {
            explorer,
            board,
            purpose,
            unfolding: OnceCell::new(),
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
            } else if let Some(mut team) = self.teams.pop_front_if(|team| 2 * team.slice <= left) {
                team.claims.retain(|&index| self.board.is_open(index));
                if !team.claims.is_empty() {
                    let status = self.take_turn(&mut team);
                    self.queue_again(Team { took: began.elapsed(), ..team }, status);
                }
            } else {
                return;
            }
            self.spent += began.elapsed();
        }
    }

    /// `None` unless it is their turn.
    fn slice_for_diagrams(&self) -> Option<Duration> {
        // They get their share of a team's turn before it, as the time may be up after it.
        let next_turn = self.teams.front().map_or(Duration::ZERO, |team| team.took * GROWTH);
        let earned = (self.spent - self.spent_on_diagrams + next_turn).saturating_sub(TEAMS_ALONE) * DIAGRAM_SHARES;
        let slice = LEAST_DIAGRAM_SLICE.max(self.spent_on_diagrams / 4);
        let is_due = self.teams.is_empty() || self.spent_on_diagrams < earned;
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
        let system = System::of(self.explorer.net, || self.unfolding().cloned())?;
        Some(Diagrams::new(self.explorer, self.board, system))
    }

    fn unfolding(&self) -> Option<&Arc<Unfolding>> {
        self.unfolding.get_or_init(|| unfold(self.explorer).map(Arc::new)).as_ref()
    }

    fn take_turn(&self, team: &mut Team<'a>) -> Status {
        let solver_time = if team.splits_up { Duration::ZERO } else { team.slice * 2 };
        let engines = team.engines.get_or_insert_with(|| engines(&self.view(&team.claims, solver_time)));
        let mut best = Status::Finished;
        engines.retain_mut(|engine| {
            let status = engine.resume(team.slice);
            best = best.max(status);
            status != Status::Finished
        });
        best
    }

    fn queue_again(&mut self, team: Team<'a>, status: Status) {
        let slice = team.slice * GROWTH;
        let patience = if self.purpose == Purpose::Hunt { CONTEST_PATIENCE } else { PATIENCE };
        if team.splits_up {
            let alone =
                |index| Team { claims: vec![index], took: Duration::ZERO, engines: None, slice, splits_up: false };
            self.teams.extend(team.claims.into_iter().map(alone));
        } else if status == Status::Unfinished || (status == Status::OpenEnded && slice <= patience) {
            self.teams.push_back(Team { slice, ..team });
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
