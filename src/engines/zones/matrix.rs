//! Firing domains, as in contracted state classes (Boucheneb and Rakkay): bounds on the differences between dates.
//!
//! The dates are the start of the run, the present, and the moment at which each running clock is due. An
//! operation's end is thus chosen when it starts. How long ago that was is forgotten, so more zones include each
//! other than if they held the clocks' values. Bounds count ticks, the greatest common divisor of all stated times,
//! and are packed into the narrowest integers that hold them.

use std::ops::Add;

use smallvec::SmallVec;

use crate::space::timed::arrivals::Objective;

pub const START: usize = 0;
pub const NOW: usize = 1;
/// The date of the first clock.
pub const FIRST_DUE: usize = 2;

/// So many bounds are compared at once, by vector instructions.
const STRIDE: usize = 32;

pub type Ticks = i64;

pub trait Bound: Copy + Ord + Add<Output = Self> + Into<Ticks> + Send + Sync {
    const ZERO: Self;
    const NONE: Self;
    /// A step adds up to three bounds, which must not overflow.
    const LIMIT: Ticks;

    /// For ticks within the limit.
    fn of(ticks: Ticks) -> Self;

    fn plus(self, other: Self) -> Self {
        if self == Self::NONE || other == Self::NONE { Self::NONE } else { self + other }
    }

    fn ticks(self) -> Option<Ticks> {
        (self != Self::NONE).then(|| self.into())
    }
}

macro_rules! bounds {
    ($($integer:ty)*) => {$(
        impl Bound for $integer {
            const ZERO: Self = 0;
            const NONE: Self = Self::MAX;
            const LIMIT: Ticks = (Self::MAX / 4) as Ticks;

            fn of(ticks: Ticks) -> Self {
                ticks as Self
            }
        }
    )*};
}

bounds!(i16 i32 i64);

/// How long after its start a clock is due.
#[derive(Clone, Copy)]
pub struct Window {
    pub least: Ticks,
    pub most: Option<Ticks>,
}

/// One date is no later than another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Order {
    pub earlier: usize,
    pub later: usize,
}

/// What a step does to the dates.
pub struct Update {
    /// What the step requires of the dates before it.
    pub order: Option<Order>,
    /// For each date after the step, the one before it that it equals or counts from.
    pub sources: Box<[u16]>,
    /// The dates of the clocks that start.
    pub started: SmallVec<[(usize, Window); 1]>,
}

/// What time does in a discrete state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    /// It stands still.
    Urgent,
    /// It passes until the first clock is due.
    Waiting,
    /// The same, but the environment may act sooner.
    Listening,
    /// It no longer counts.
    Ended,
}

impl Phase {
    pub fn lets_time_pass(self) -> bool {
        matches!(self, Self::Waiting | Self::Listening)
    }
}

/// Never empty, and every bound is tight. The present is never after a due date.
#[derive(Clone)]
pub struct Matrix<B> {
    size: usize,
    bounds: Box<[B]>,
}

impl<B: Bound> Matrix<B> {
    /// The time since the start is bounded only from the side that the objective needs.
    pub fn at_start(objective: Objective) -> Self {
        let bounds = match objective {
            Objective::Slowest => [B::ZERO, B::NONE, B::ZERO, B::ZERO],
            Objective::Fastest => [B::ZERO, B::ZERO, B::NONE, B::ZERO],
        };
        Self { size: FIRST_DUE, bounds: bounds.into() }
    }

    /// The most by which a date is after each other.
    fn row(&self, date: usize) -> &[B] {
        &self.bounds[date * self.size..][..self.size]
    }

    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    /// The latest or the earliest that the present can be, if there is a bound.
    pub fn time(&self, objective: Objective) -> Option<Ticks> {
        match objective {
            Objective::Slowest => self.row(NOW)[START].ticks(),
            Objective::Fastest => self.row(START)[NOW].ticks().map(|ticks| -ticks),
        }
    }

    /// After a step and any wait, if the step is possible.
    pub fn after(&self, update: &Update, phase: Phase) -> Option<Self> {
        if update.order.is_some_and(|Order { earlier, later }| self.row(later)[earlier] < B::ZERO) {
            return None;
        }
        let (sources, size) = (update.sources.iter().map(|&source| usize::from(source)), update.sources.len());
        let mut bounds = Vec::with_capacity(size * size);
        for row in sources.clone().map(|source| self.row(source)) {
            if let Some(Order { earlier, later }) = update.order {
                let (detour, onward) = (row[earlier], self.row(later));
                bounds.extend(sources.clone().map(|other| row[other].min(detour.plus(onward[other]))));
            } else {
                bounds.extend(sources.clone().map(|other| row[other]));
            }
        }
        let mut next = Self { size, bounds: bounds.into() };
        update.started.iter().for_each(|&(date, window)| next.put_off(date, window));
        if phase.lets_time_pass() {
            next.wait();
        }
        if phase == Phase::Waiting {
            next.forget_arrival();
        }
        Some(next)
    }

    fn put_off(&mut self, date: usize, window: Window) {
        let (least, most) = (B::of(-window.least), window.most.map_or(B::NONE, B::of));
        for other in (0..self.size).filter(|&other| other != date) {
            let (after, before) = (date * self.size + other, other * self.size + date);
            self.bounds[after] = self.bounds[after].plus(most);
            self.bounds[before] = self.bounds[before].plus(least);
        }
    }

    /// Only the due dates then bound the present from above.
    fn wait(&mut self) {
        let (before, dues) = self.bounds.split_at_mut(FIRST_DUE * self.size);
        let now = &mut before[NOW * self.size..];
        now.fill(B::NONE);
        for row in dues.chunks_exact(self.size) {
            now.iter_mut().zip(row).for_each(|(bound, &other)| *bound = other.min(*bound));
        }
        now[NOW] = B::ZERO;
    }

    /// Where the next step comes at a due date, it does not matter when the last one was.
    fn forget_arrival(&mut self) {
        for date in (0..self.size).filter(|&date| date != NOW) {
            self.bounds[date * self.size + NOW] = B::NONE;
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        let mut strides = self.bounds.chunks(STRIDE).zip(other.bounds.chunks(STRIDE));
        strides.all(|(mine, theirs)| mine.iter().zip(theirs).fold(true, |all, (mine, theirs)| all & (mine >= theirs)))
    }

    /// In a search for the slowest run: what led here from `earlier` can repeat, and takes time.
    pub fn is_later_round_of(&self, earlier: &Self) -> bool {
        let latest = (NOW..self.size).map(|date| (earlier.row(date)[START], self.row(date)[START]));
        let mut bounded = latest.filter(|&(then, _)| then != B::NONE).peekable();
        self.includes(earlier) && bounded.peek().is_some() && bounded.all(|(then, now)| then < now)
    }

    pub fn is_within(&self, limit: Ticks) -> bool {
        let (low, high) = (B::of(-limit), B::of(limit));
        self.bounds.iter().fold(true, |all, &bound| all & (bound >= low) & ((bound <= high) | (bound == B::NONE)))
    }
}
