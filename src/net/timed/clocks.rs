//! The clocks that run in a state, and how a step carries them into the next.

use smallvec::SmallVec;

use super::zone::Zone;
use crate::model::{Model, Time, TransitionId, Trigger};

/// What a clock measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Clock {
    /// A running operation, and the name of the values that it keeps. One with no upper bound has
    /// a clock only until it has taken its least time.
    Operation(TransitionId, u32),
    Timer(TransitionId),
}

impl Clock {
    /// From when its event may happen, and by when it must.
    pub fn window(self, model: &Model) -> (Time, Time) {
        match self {
            Self::Operation(id, _) => {
                (model.duration(id).least, model.duration(id).most.unwrap_or(model.duration(id).least))
            }
            Self::Timer(id) => match model.trigger(id) {
                Some(Trigger::After(delay) | Trigger::When { delay, .. }) => (*delay, *delay),
                _ => (0, 0),
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clocks {
    /// Sorted, with the oldest of equals first. The zone numbers them from 1.
    pub running: Vec<Clock>,
    /// Whether time can pass.
    pub is_stable: bool,
    /// Every value that they can have in this state, after any wait.
    pub zone: Zone,
}

/// What one step does to the clocks.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// The clock that runs out, and the least value that it must have.
    due: Option<(usize, Time)>,
    /// For each clock afterwards, its number before; 0 if it starts now.
    sources: SmallVec<[usize; 8]>,
    /// The number of clocks before.
    before: usize,
}

impl Clocks {
    /// `entry` has the values on arrival.
    pub fn new(model: &Model, running: Vec<Clock>, is_stable: bool, entry: Zone) -> Option<Self> {
        let mut clocks = Self { running, is_stable, zone: Zone::point(&[0]) };
        clocks.zone = clocks.after_waiting(model, entry)?;
        Some(clocks)
    }

    /// A zone may have one more clock than the state, here and in [`Transfer`]: it goes last, is
    /// never reset, and so measures a whole run.
    pub fn after_waiting(&self, model: &Model, entry: Zone) -> Option<Zone> {
        let zone = if self.is_stable { entry.future() } else { entry };
        (1..)
            .zip(&self.running)
            .try_fold(zone, |zone, (index, clock)| zone.constrained(index, 0, clock.window(model).1))
    }

    /// Whether time can pass at some of its values.
    pub fn lets_time_pass(&self, model: &Model) -> bool {
        self.is_stable && self.running.iter().all(|clock| clock.window(model).1 > 0)
    }

    /// The values in this state from which some wait leads into `zone`.
    pub fn before_waiting(&self, zone: Zone) -> Option<Zone> {
        if self.is_stable { zone.past().meeting(&self.zone, |clock| clock) } else { Some(zone) }
    }

    /// The ways to get to the clocks `next` by a step at which `due` runs out: one for each of its equals.
    pub fn transfers(&self, model: &Model, due: Option<Clock>, next: &[Clock]) -> SmallVec<[Transfer; 1]> {
        let transfer = |due: Option<(usize, Time)>| {
            let mut kept =
                (1..).zip(&self.running).filter(|&(index, _)| due.is_none_or(|due| due.0 != index)).peekable();
            let source = |clock: &Clock| {
                while kept.next_if(|&(_, old)| old < clock).is_some() {}
                kept.next_if(|&(_, old)| old == clock).map_or(0, |(index, _)| index)
            };
            Transfer {
                due,
                sources: std::iter::once(0).chain(next.iter().map(source)).collect(),
                before: self.zone.size(),
            }
        };
        match due {
            None => [transfer(None)].into(),
            Some(due) => (1..)
                .zip(&self.running)
                .filter(|(_, clock)| **clock == due)
                .map(|(index, _)| transfer(Some((index, due.window(model).0))))
                .collect(),
        }
    }
}

impl Transfer {
    pub fn source(&self, clock: usize) -> usize {
        self.sources.get(clock).copied().unwrap_or(self.before)
    }

    /// The clock of `from` that runs out.
    pub fn due_clock(&self, from: &Clocks) -> Option<Clock> {
        self.due.map(|(index, _)| from.running[index - 1])
    }

    fn allowed(&self, zone: Zone) -> Option<Zone> {
        self.due.into_iter().try_fold(zone, |zone, (clock, least)| zone.constrained(0, clock, -least))
    }

    /// The values just after the step.
    pub fn forward(&self, zone: Zone) -> Option<Zone> {
        let size = self.sources.len() + zone.size() - self.before;
        Some(self.allowed(zone)?.select(size, |clock| self.source(clock)))
    }

    /// The part of `zone` from which the step leads into `target`.
    pub fn backward(&self, zone: Zone, target: &Zone) -> Option<Zone> {
        self.allowed(zone)?.meeting(target, |clock| self.source(clock))
    }
}
