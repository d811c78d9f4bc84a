//! What the names in a state stand for, in a form that another process can read. Each process gives
//! names in the order in which it meets things, and sorts its lists and clocks by them.

use serde::{Deserialize, Serialize};

use super::data::Ids;
use super::timed::{Clock, Clocks, Zone};
use super::{Counter, CounterId, Net};
use crate::model::TransitionId;
use crate::xpath::Value;

#[derive(Clone, Serialize, Deserialize)]
pub enum Meaning {
    Queue(Vec<Value>),
    Instances(Vec<Vec<Value>>),
    Clocks(PortableClocks),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PortableClocks {
    /// With the values that an operation keeps; `None` for a timer.
    running: Vec<(TransitionId, Option<Vec<Value>>)>,
    is_stable: bool,
    zone: Zone,
}

impl Net<'_> {
    pub fn meaning(&self, counter: CounterId, name: u64) -> Meaning {
        match (self.counters[counter], self.timed()) {
            (Counter::Clocks, Some(timed)) => {
                let clocks = timed.reactive.clocks_named(name);
                Meaning::Clocks(self.export_clocks(&clocks, clocks.zone.clone()))
            }
            (Counter::Instances(_), _) => {
                Meaning::Instances(self.list(counter, name).into_iter().map(|kept| self.kept_values(kept)).collect())
            }
            _ => Meaning::Queue(self.values(&self.list(counter, name))),
        }
    }

    /// The name here, which may be a new one.
    pub fn name_for(&self, counter: CounterId, meaning: &Meaning) -> u64 {
        let list = match meaning {
            Meaning::Clocks(clocks) => return self.timed().map_or(0, |timed| timed.name(self.import_clocks(clocks))),
            Meaning::Queue(values) => self.ids(values),
            Meaning::Instances(instances) => instances.iter().map(|values| self.kept_id(values)).collect(),
        };
        self.data().name(self.counters[counter], list)
    }

    /// The zone is over those clocks, and may have more after them.
    pub fn export_clocks(&self, clocks: &Clocks, zone: Zone) -> PortableClocks {
        let export = |clock: &Clock| match *clock {
            Clock::Operation(id, kept) => (id, Some(self.kept_values(kept))),
            Clock::Timer(id) => (id, None),
        };
        PortableClocks { running: clocks.running.iter().map(export).collect(), is_stable: clocks.is_stable, zone }
    }

    pub fn import_clocks(&self, PortableClocks { running, is_stable, zone }: &PortableClocks) -> Clocks {
        let import = |(id, kept): &(TransitionId, Option<Vec<Value>>)| {
            kept.as_ref().map_or(Clock::Timer(*id), |kept| Clock::Operation(*id, self.kept_id(kept)))
        };
        let mut sorted: Vec<(Clock, usize)> = running.iter().map(import).zip(1..).collect();
        sorted.sort();
        let zone = zone.select(zone.size(), |clock| sorted.get(clock.wrapping_sub(1)).map_or(clock, |entry| entry.1));
        Clocks { running: sorted.into_iter().map(|(clock, _)| clock).collect(), is_stable: *is_stable, zone }
    }

    fn values(&self, ids: &[u32]) -> Vec<Value> {
        ids.iter().map(|&id| self.data().values.get(id)).collect()
    }

    fn ids(&self, values: &[Value]) -> Ids {
        values.iter().map(|value| self.data().value_id(value).0).collect()
    }

    fn kept_values(&self, kept: u32) -> Vec<Value> {
        self.values(&self.data().kept_ids(kept))
    }

    fn kept_id(&self, values: &[Value]) -> u32 {
        self.data().kept_id(self.ids(values))
    }
}
