//! What time does in a loop, and which steps are therefore possible in it.
//!
//! A node stands for many clock values, and has an edge if any of them allows the step. A fair run
//! either lets all time pass, and then every clock runs out or is stopped. Or it cannot, and then it
//! keeps the same clock values for ever, and only the steps that those allow are possible.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::{Model, Time, TransitionId};
use crate::net::timed::{Clock, Clocks};
use crate::net::{Cause, CounterId, Hop, Net, ResultId, ResultIds, Results, RuleId};
use crate::options::Fairness;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// The model states no times.
    Untimed,
    /// Time passes without end.
    Passing,
    /// In each state of the loop, something has to happen at once.
    Urgent,
    /// This transition's timer is due, and urgent steps keep getting in before it.
    Held(TransitionId),
}

/// A rule, with one of its results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Alternative {
    pub rule: RuleId,
    pub result: ResultId,
}

/// What a node asks of a loop through it.
#[derive(Default)]
pub struct Outlook {
    pub possible: Vec<Alternative>,
    /// The clocks that cannot stay as they are for ever.
    pub pressing: Vec<Clock>,
    /// Time has to pass somewhere in the loop, and here it cannot.
    pub lacks_time: bool,
}

/// An edge, as fairness sees it.
pub struct Offer {
    pub rule: RuleId,
    pub results: ResultIds,
    /// The clock that runs out.
    pub due: Option<Clock>,
}

/// A node, as fairness sees it.
pub struct Moment {
    pub offers: Vec<Offer>,
    clocks: Option<Arc<Clocks>>,
}

impl Offer {
    pub fn steps(&self) -> impl Iterator<Item = Alternative> {
        self.results.iter().map(|&result| Alternative { rule: self.rule, result })
    }

    fn min_time(&self, model: &Model) -> Time {
        self.due.map_or(0, |clock| clock.window(model).0)
    }
}

impl Moment {
    /// `value` gives the node's counters, and `hops` are all its edges.
    pub fn new(net: &Net, results: &mut Results, value: impl Fn(CounterId) -> u64, hops: &[Hop]) -> Self {
        let timed = net.timed();
        let clocks = timed.map(|timed| timed.reactive.clocks_named(value(timed.reactive.clocks)));
        let due = |hop: &Hop| {
            let (timed, from) = timed.zip(clocks.as_ref())?;
            let to = timed.reactive.clocks_named(*hop.written.last()?);
            timed.transfers(hop.rule, from, &to).first()?.due_clock(from)
        };
        let offer = |hop: &Hop| Offer { rule: hop.rule, results: results.of(hop, &value), due: due(hop) };
        Self { offers: hops.iter().map(offer).collect(), clocks }
    }
}

impl Pace {
    /// Each that a fair loop through some of these nodes may have.
    pub fn candidates<'m>(model: &Model, fairness: Fairness, moments: impl Iterator<Item = &'m Moment>) -> Vec<Self> {
        if !model.states_time() {
            return vec![Self::Untimed];
        }
        let mut paces = vec![Self::Passing, Self::Urgent];
        // Only weak fairness lets a timer be held, and only by a loop in which it is not always possible.
        if fairness == Fairness::Weak {
            let urgent = moments.filter_map(|moment| moment.clocks.as_ref()).filter(|clocks| !clocks.is_stable);
            for clock in urgent.flat_map(|clocks| &clocks.running).collect::<BTreeSet<_>>() {
                if let Clock::Timer(id) = *clock {
                    paces.push(Self::Held(id));
                }
            }
        }
        paces
    }

    /// Whether a loop at this pace can have the edge.
    pub fn admits(self, model: &Model, offer: &Offer) -> bool {
        match self {
            Self::Untimed | Self::Passing => true,
            Self::Held(id) if offer.due == Some(Clock::Timer(id)) => false,
            Self::Urgent | Self::Held(_) => offer.min_time(model) == 0,
        }
    }

    /// Where time stands still, the clock values at which the fewest steps are possible. They are
    /// the same all round a loop, whose steps neither test nor reset the clocks that outlast it.
    pub fn standstill(self, model: &Model, clocks: &Clocks) -> Option<Vec<Time>> {
        match self {
            Self::Urgent if !clocks.lets_time_pass(model) => Some(clocks.zone.earliest()),
            Self::Held(id) => {
                let timer = Clock::Timer(id);
                let index = 1 + clocks.running.iter().position(|&clock| clock == timer)?;
                Some(clocks.zone.clone().constrained(0, index, -timer.window(model).0)?.earliest())
            }
            _ => None,
        }
    }

    /// `None` if no loop at this pace has the node.
    pub fn outlook(self, net: &Net, moment: &Moment) -> Option<Outlook> {
        let model = net.model();
        let steps = |is_possible: &dyn Fn(&Offer) -> bool| {
            moment.offers.iter().filter(|offer| is_possible(offer)).flat_map(Offer::steps).collect()
        };
        // A run that has ended is owed nothing.
        let Some(clocks) = moment.clocks.as_ref().filter(|_| self != Self::Untimed && !moment.offers.is_empty()) else {
            return Some(Outlook { possible: steps(&|_| true), ..Outlook::default() });
        };
        if self == Self::Passing {
            // An operation will get old enough to end, but a timer may be stopped first.
            let will_come =
                |offer: &Offer| offer.min_time(model) == 0 || matches!(net.rules[offer.rule].cause, Cause::Step(_));
            return Some(Outlook {
                possible: steps(&will_come),
                pressing: clocks.running.clone(),
                lacks_time: !clocks.lets_time_pass(model),
            });
        }
        let values = self.standstill(model, clocks)?;
        let ages = || clocks.running.iter().copied().zip(values[1..].iter().copied());
        let has_come = |offer: &Offer| {
            offer.due.is_none_or(|due| ages().any(|(clock, age)| clock == due && age >= due.window(model).0))
        };
        let overdue =
            ages().filter(|&(clock, age)| matches!(clock, Clock::Operation(..)) && age >= clock.window(model).1);
        Some(Outlook {
            possible: steps(&has_come),
            pressing: overdue.map(|(clock, _)| clock).collect(),
            lacks_time: false,
        })
    }
}
