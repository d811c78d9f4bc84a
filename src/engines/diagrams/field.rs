//! The runners of a race, and who gets the next heat.
//!
//! Those that have found the most states get the most time. Some is given out by an estimate instead, and some goes to new orders.

use std::time::Duration;

use crate::diagram::{Forest, Order, Plan, QUICK_ORDERS, Saturation};

const FIRST_HEAT: Duration = Duration::from_millis(3);
const FIRST_HEAT_OF_A_FAVOURITE: Duration = Duration::from_millis(60);
/// Of so many shares of the time, one goes to orders beyond the quick ones,
const NEWCOMER_SHARES: u32 = 8;
/// and of so many, one is given out by [`Ranking::Estimate`].
const ESTIMATE_SHARES: u32 = 4;

pub struct Runner<'a> {
    pub plan: Plan,
    pub forest: Option<Forest<'a>>,
    /// That of its order.
    estimate: f64,
    favour: Favour,
    spent: Duration,
    progress: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Favour {
    None,
    /// A third of the time, or an eighth once there are other favourites.
    Lasting,
    /// Half of the time, until there is a newer one. With what all had spent when it was entered.
    Since(Duration),
}

impl Runner<'_> {
    fn new(plan: Plan, estimate: f64, favour: Favour) -> Self {
        Self { plan, forest: None, estimate, favour, spent: Duration::ZERO, progress: 0.0 }
    }

    pub fn next_heat(&self) -> Duration {
        (self.spent / 2).max(if self.favour == Favour::None { FIRST_HEAT } else { FIRST_HEAT_OF_A_FAVOURITE })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ranking {
    /// By the states found so far.
    Progress,
    /// By the work that the order is estimated to make. Some good orders find most states only at the very end.
    Estimate,
}

pub enum Task<'a> {
    /// To make the order with this number, and [enter](Field::enter) it.
    Order(usize),
    Heat(Box<Runner<'a>>),
}

#[derive(Default)]
pub struct Field<'a> {
    /// Those that no thread has at present.
    pub waiting: Vec<Runner<'a>>,
    /// By all threads together.
    pub spent: Duration,
    /// About how many states the best has found.
    pub progress: f64,
    orders: usize,
    /// Threads that are making an order beyond the quick ones.
    ordering: usize,
    spent_by_estimate: Duration,
    spent_on_newcomers: Duration,
    /// When the latest [`Favour::Since`] was entered.
    favoured_since: Duration,
}

impl<'a> Field<'a> {
    /// `order` is `None` if it could not be made in time.
    pub fn enter(&mut self, number: usize, order: Option<[Order; 2]>, took: Duration) {
        self.spent += took;
        if number >= QUICK_ORDERS {
            // Each is charged more than the last, so that orders which are quick to make do not swell the field.
            self.spent_on_newcomers += took + 2 * FIRST_HEAT * (number + 2 - QUICK_ORDERS) as u32;
            self.ordering -= 1;
        }
        // An order with the very same estimate is most likely one that is there already, or its mirror image.
        let differs = |a: f64, b: f64| (a / b - 1.0).abs() > 1e-9;
        let is_new = |[own, _]: &[Order; 2]| self.waiting.iter().all(|runner| differs(runner.estimate, own.estimate));
        for Order { variables, estimate } in order.filter(is_new).into_iter().flatten() {
            self.waiting
                .extend(Saturation::BOTH.map(|it| Runner::new((variables.clone(), it), estimate, Favour::None)));
        }
    }

    /// For an order that is known to be good.
    pub fn favour(&mut self, order: &[usize]) {
        self.waiting
            .extend(Saturation::BOTH.map(|it| Runner::new((order.to_vec(), it), f64::INFINITY, Favour::Lasting)));
    }

    /// For the best plan so far. A favourite needs time to finish, so each has twice as long as the one before.
    pub fn favour_for_now(&mut self, plan: impl FnOnce() -> Option<Plan>) {
        if self.spent > 2 * self.favoured_since
            && let Some(plan) = plan()
        {
            self.favoured_since = self.spent;
            self.waiting.push(Runner::new(plan, f64::INFINITY, Favour::Since(self.spent)));
        }
    }

    pub fn note_heat(&mut self, runner: &mut Runner, took: Duration, progress: f64) {
        (runner.spent, runner.progress) = (runner.spent + took, runner.progress.max(progress));
        (self.spent, self.progress) = (self.spent + took, self.progress.max(progress));
    }

    /// It leaves those that wait in the order of their progress.
    pub fn next_task(&mut self) -> Task<'a> {
        self.waiting.sort_by(|a, b| b.progress.total_cmp(&a.progress));
        if let Some(index) = self.due_favourite() {
            return Task::Heat(self.waiting.remove(index).into());
        }
        let all_have_run = self.waiting.iter().all(|runner| !runner.spent.is_zero());
        let is_joining = all_have_run && self.ordering == 0 && self.spent >= NEWCOMER_SHARES * self.spent_on_newcomers;
        let ranking =
            if self.spent > ESTIMATE_SHARES * self.spent_by_estimate { Ranking::Estimate } else { Ranking::Progress };
        let Some(index) = self.neediest(ranking).filter(|_| !is_joining) else {
            self.ordering += usize::from(self.orders >= QUICK_ORDERS);
            self.orders += 1;
            return Task::Order(self.orders - 1);
        };
        if ranking == Ranking::Estimate {
            self.spent_by_estimate += self.waiting[index].next_heat();
        }
        Task::Heat(self.waiting.remove(index).into())
    }

    fn due_favourite(&self) -> Option<usize> {
        let shares = if self.favoured_since.is_zero() { 3 } else { 8 };
        self.waiting.iter().position(|runner| match runner.favour {
            Favour::None => false,
            Favour::Lasting => runner.spent <= self.spent / shares,
            Favour::Since(since) => since == self.favoured_since && runner.spent <= (self.spent - since) / 2,
        })
    }

    /// The runner that is furthest behind its share of the time. Shares fall with the square of a rank.
    fn neediest(&self, ranking: Ranking) -> Option<usize> {
        let rank = |index: usize| match ranking {
            Ranking::Progress => 1 + index,
            Ranking::Estimate => {
                let Runner { estimate, plan, .. } = &self.waiting[index];
                let better = self.waiting.iter().filter(|other| other.estimate < *estimate).count();
                // Lazy saturation seldom loses by much, and sometimes wins by far.
                (1 + better / Saturation::BOTH.len()) * if plan.1 == Saturation::Lazy { 1 } else { 2 }
            }
        };
        (0..self.waiting.len()).min_by_key(|&index| self.waiting[index].spent.saturating_mul(rank(index).pow(2) as u32))
    }
}
