//! Gives queues, running instances and zones the same identity on every process.
//!
//! Each process keeps its own names for them, on which its caches depend. Before states travel, all
//! tell each other what they have newly named, and number that in one order: these *public* names
//! are what a travelling state holds, and what its owner follows from.

use super::{Link, Stop};
use crate::net::{Counter, CounterId, Layout, Meaning, Net};

const UNPUBLISHED: u32 = u32::MAX;

struct Table {
    counter: CounterId,
    public: Vec<u32>,
    local: Vec<u32>,
}

pub struct Names(Vec<Table>);

impl Names {
    pub fn new(net: &Net) -> Self {
        let is_name = |&id: &CounterId| {
            matches!(net.counters[id], Counter::Contents(_) | Counter::Instances(_) | Counter::Clocks)
        };
        Self(
            (0..net.counters.len())
                .filter(is_name)
                .map(|counter| Table { counter, public: Vec::new(), local: Vec::new() })
                .collect(),
        )
    }

    pub fn are_needed(&self) -> bool {
        !self.0.is_empty()
    }

    /// Afterwards every process has a name for all that any has named.
    pub(super) fn publish(&mut self, link: &Link, net: &Net) -> Result<(), Stop> {
        let news = |table: &Table| {
            (table.public.len() as u64..=net.names_used(table.counter))
                .map(|name| net.meaning(table.counter, name))
                .collect()
        };
        for news in link.gather::<Vec<Vec<Meaning>>>(self.0.iter().map(news).collect())? {
            for (Table { counter, public, local }, meanings) in self.0.iter_mut().zip(news) {
                for name in meanings.iter().map(|meaning| net.name_for(*counter, meaning) as usize) {
                    public.resize(public.len().max(name + 1), UNPUBLISHED);
                    if public[name] == UNPUBLISHED {
                        public[name] = local.len() as u32;
                        local.push(name as u32);
                    }
                }
            }
        }
        Ok(())
    }

    /// A counter whose field cannot hold all its names, and the value that it needs.
    pub fn overflow(&self, layout: &Layout) -> Option<(CounterId, u64)> {
        let mut highest = self.0.iter().map(|table| (table.counter, table.local.len().saturating_sub(1) as u64));
        highest.find(|&(counter, name)| layout.field(counter).is_some_and(|field| name > field.largest()))
    }

    pub fn to_public(&self, layout: &Layout, states: &mut [u64]) {
        self.translate(layout, states, |table| &table.public);
    }

    pub fn to_local(&self, layout: &Layout, states: &mut [u64]) {
        self.translate(layout, states, |table| &table.local);
    }

    fn translate(&self, layout: &Layout, states: &mut [u64], dictionary: fn(&Table) -> &Vec<u32>) {
        for (names, field) in self.0.iter().filter_map(|table| Some((dictionary(table), layout.field(table.counter)?)))
        {
            for word in states.iter_mut().skip(field.word).step_by(layout.width.words()) {
                let name = names[((*word & field.mask()) >> field.shift) as usize];
                *word = *word & !field.mask() | u64::from(name) << field.shift;
            }
        }
    }
}
