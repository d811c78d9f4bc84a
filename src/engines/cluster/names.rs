//! Gives queues, running instances and zones the same identity on every process.
//!
//! Each process keeps its own names for them, on which its caches depend. Before states travel, all
//! tell each other what they have newly named, and number that in one order: these *public* names
//! are what a travelling state holds, and what its owner follows from.

use super::Stop;
use super::link::{Link, Topic};
use crate::net::packed::Layout;
use crate::net::{Counter, CounterId, Meaning, Net};
use crate::space::Explorer;

const UNPUBLISHED: u32 = u32::MAX;
/// Meanings are copied several times on their way, and a zone can be large, so they travel in rounds.
/// This counts encoded bytes, in which a number may take an eighth of its size.
const ROUND_BYTES: u64 = 1 << 15;

struct Dictionary {
    counter: CounterId,
    public: Vec<u32>,
    local: Vec<u32>,
    /// All local names below this are published.
    told: u64,
}

impl Dictionary {
    /// The meanings of unpublished names, until the bytes in `room` are used up.
    fn news(&mut self, net: &Net, room: &mut u64) -> Vec<Meaning> {
        let mut news = Vec::new();
        while *room > 0 && self.told <= net.names_used(self.counter) {
            if self.public.get(self.told as usize).is_none_or(|&public| public == UNPUBLISHED) {
                let meaning = net.meaning(self.counter, self.told);
                *room = room.saturating_sub(postcard::to_stdvec(&meaning).map_or(0, |bytes| bytes.len() as u64));
                news.push(meaning);
            }
            self.told += 1;
        }
        news
    }

    fn learn(&mut self, net: &Net, meanings: &[Meaning]) {
        for name in meanings.iter().map(|meaning| net.name_for(self.counter, meaning) as usize) {
            self.public.resize(self.public.len().max(name + 1), UNPUBLISHED);
            if self.public[name] == UNPUBLISHED {
                self.public[name] = self.local.len() as u32;
                self.local.push(name as u32);
            }
        }
    }
}

pub struct Names(Vec<Dictionary>);

impl Names {
    pub fn new(net: &Net) -> Self {
        let is_name = |&id: &CounterId| {
            matches!(net.counters[id], Counter::Contents(_) | Counter::Instances(_) | Counter::Clocks)
        };
        let empty = |counter| Dictionary { counter, public: Vec::new(), local: Vec::new(), told: 0 };
        Self(net.counters.indices().filter(is_name).map(empty).collect())
    }

    pub fn are_needed(&self) -> bool {
        !self.0.is_empty()
    }

    /// Afterwards every process has a name for all that any has named, unless one has hit a limit.
    pub(super) fn publish(&mut self, link: &Link, Explorer { net, budget, .. }: Explorer) -> Result<(), Stop> {
        loop {
            let mut room = ROUND_BYTES;
            let news: Vec<Vec<Meaning>> = self.0.iter_mut().map(|dictionary| dictionary.news(net, &mut room)).collect();
            let heard = link.gather(Topic::Names, (news, room == 0, budget.check().err()))?;
            for (news, ..) in &heard {
                self.0.iter_mut().zip(news).for_each(|(dictionary, meanings)| dictionary.learn(net, meanings));
            }
            match heard.iter().find_map(|&(.., limit)| limit) {
                Some(limit) => return Err(Stop::Limit(limit)),
                None if heard.iter().any(|&(_, has_more, _)| has_more) => {}
                None => return Ok(()),
            }
        }
    }

    /// A counter whose field cannot hold all its names, and the value that it needs.
    pub fn overflow(&self, layout: &Layout) -> Option<(CounterId, u64)> {
        let mut highest =
            self.0.iter().map(|dictionary| (dictionary.counter, dictionary.local.len().saturating_sub(1) as u64));
        highest.find(|&(counter, name)| layout.field(counter).is_some_and(|field| name > field.largest()))
    }

    pub fn to_public(&self, layout: &Layout, states: &mut [u64]) {
        self.translate(layout, states, |dictionary| &dictionary.public);
    }

    pub fn to_local(&self, layout: &Layout, states: &mut [u64]) {
        self.translate(layout, states, |dictionary| &dictionary.local);
    }

    fn translate(&self, layout: &Layout, states: &mut [u64], direction: fn(&Dictionary) -> &Vec<u32>) {
        for dictionary in &self.0 {
            let Some(field) = layout.field(dictionary.counter) else { continue };
            let names = direction(dictionary);
            for word in states.iter_mut().skip(field.word).step_by(layout.width.words()) {
                let name = names[((*word & field.mask()) >> field.shift) as usize];
                *word = *word & !field.mask() | u64::from(name) << field.shift;
            }
        }
    }
}
