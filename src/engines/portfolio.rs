//! The engines for nets that are too large to enumerate, in turns.
//!
//! Every engine gets a short time, then a longer one, and so on, so the cheapest that works wins.
//! At first all claims share one reduced net; those that resist each get their own, which is smaller.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::board::Board;
use super::claim::Claim;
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
    /// After its first turn, each of its claims gets a team of its own.
    splits_up: bool,
}

pub struct Portfolio<'a> {
    explorer: Explorer<'a>,
    board: &'a Board<'a>,
    purpose: Purpose,
    unfolding: OnceCell<Option<Arc<Unfolding>>>,
    teams: VecDeque<Team<'a>>,
    pub spent: Duration,
}

impl<'a> Portfolio<'a> {
    pub fn new(explorer: Explorer<'a>, board: &'a Board<'a>, purpose: Purpose) -> Self {
        let (formulas, others): (Vec<_>, _) =
            board.open().partition(|&index| matches!(board.claim(index), Claim::Temporal(_)));
        let on_the_fly: Engines = vec![Box::new(OnTheFly { explorer, board, formulas: formulas.clone() })];
        let teams = [
            Team { claims: formulas, engines: Some(on_the_fly), slice: FIRST_SLICE / GROWTH, splits_up: false },
            Team { claims: others, engines: None, slice: FIRST_SLICE, splits_up: true },
        ];
        Self { explorer, board, purpose, unfolding: OnceCell::new(), teams: teams.into(), spent: Duration::ZERO }
    }

    /// Goes on until all is decided, nothing is left to try, or the time spent would pass `allowance`.
    pub fn work(&mut self, allowance: Duration) {
        while self.explorer.budget.check().is_ok()
            && let Some(mut team) = self.teams.pop_front_if(|team| self.spent + 2 * team.slice <= allowance)
        {
            let began = Instant::now();
            team.claims.retain(|&index| self.board.is_open(index));
            if !team.claims.is_empty() {
                let status = self.take_turn(&mut team);
                self.queue_again(team, status);
            }
            self.spent += began.elapsed();
        }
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
            let alone = |index| Team { claims: vec![index], engines: None, slice, splits_up: false };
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
        let Explorer { net, budget, .. } = self.explorer;
        let unfold = || Unfolding::new(net, budget, |places| self.are_one_safe(places)).map(Arc::new);
        let view = View::of_original(self.explorer, self.board, claims, self.purpose);
        Arc::new(match self.unfolding.get_or_init(unfold) {
            Some(unfolding) => view.reduced(unfolding, &budget.part(solver_time)),
            None => view,
        })
    }

    /// Proves it with every condition taken as true. If all places are safe, that is the easier proof.
    fn are_one_safe(&self, places: &[PlaceId]) -> bool {
        let Explorer { net, budget, .. } = self.explorer;
        let Some(skeleton) = skeleton(net) else { return false };
        let skeleton = Net::plain(skeleton, budget);
        [Vec::from_iter(net.model().places.indices()), places.to_vec()].into_iter().any(|places| {
            let board = Board::for_lemma(Claim::OneSafe(places.into_iter().map(CounterId::from).collect()), &skeleton);
            Portfolio::new(Explorer { net: &skeleton, ..self.explorer }, &board, Purpose::Check).work(UNFOLDING_TIME);
            board.is_proved(0)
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
