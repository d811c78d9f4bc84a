//! Where each counter is in the bits of a packed state.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bitvec::prelude::*;
use hashbrown::HashMap;

use super::field::{Field, Storage};
use super::pools;
use crate::budget::checkpoint;
use crate::model::MAX_TOKENS;
use crate::net::structure::{Affine, Structure, bits_for};
use crate::net::{ByCounter, CounterId, Hop, Net, RuleId};
use crate::search::{Codec, Width};

/// Up to this width, a large visited set spends four bytes on a state.
const NARROW_STATE: u32 = 44;
/// Up to this one, it does so once it is larger still.
const NEARLY_NARROW: u32 = 52;
const MAX_SPARE_BITS: u32 = 16;

pub struct Layout {
    /// No two layouts share it.
    pub id: u64,
    pub storage: ByCounter<Storage>,
    pub width: Width,
    /// The largest value that each counter can have in a packed state.
    pub largest: Vec<u64>,
    /// The value that it was given room for.
    pub expected: Vec<u64>,
    /// Whether invariants keep the counter within that.
    pub is_safe: ByCounter<bool>,
    /// A shorter form of a state for the visited set, if there is one.
    pub codec: Option<Arc<Codec>>,
    group_sizes: HashMap<Field, usize>,
}

struct Request {
    members: Vec<CounterId>,
    bits: u32,
    /// More than this is of no use.
    useful_bits: u32,
}

impl Layout {
    /// Each counter gets room for its `expected` value at least, or for its bound if that is less.
    pub fn new(structure: &Structure, expected: &[u64]) -> Self {
        let mut requests = requests(structure, expected);
        let mut presences = Vec::new();
        requests.retain(|request| {
            let is_implied =
                |&(tokens, _): &(CounterId, CounterId)| request.members == [tokens] && expected[tokens] <= 1;
            let implied = structure.contents[request.members[0]].map(|contents| (request.members[0], contents));
            let implied = implied.filter(is_implied).filter(|&(_, contents)| structure.derived[contents].is_none());
            presences.extend(implied);
            implied.is_none()
        });
        let mut words: Vec<(u32, Vec<usize>)> = Vec::new();
        let mut first_open = 0;
        requests.sort_by_key(|request| Reverse(request.bits));
        for (index, request) in requests.iter().enumerate() {
            if index > 0 && requests[index - 1].bits != request.bits {
                first_open = 0;
            }
            first_open += words[first_open..].iter().take_while(|word| word.0 + request.bits > 64).count();
            if first_open == words.len() {
                words.push((0, Vec::new()));
            }
            words[first_open].0 += request.bits;
            words[first_open].1.push(index);
        }
        let unplaced = |formula: Option<Affine>| formula.map_or(Storage::Plain(Field::default()), Storage::Derived);
        let mut storage: ByCounter<_> = structure.derived.iter().cloned().map(unplaced).collect();
        let size = match words[..] {
            [(used @ ..=NEARLY_NARROW, _)] => used.max(NARROW_STATE),
            _ => 64,
        };
        let mut bits = 0;
        let mut group_sizes = HashMap::new();
        for (word, (used, members)) in words.iter().enumerate() {
            share_out(size - used, members, &mut requests);
            let mut shift = 0;
            for request in members.iter().map(|&index| &requests[index]) {
                let field = Field { word, shift, bits: request.bits };
                for (code, &counter) in (1..).zip(&request.members) {
                    storage[counter] =
                        if request.members.len() == 1 { Storage::Plain(field) } else { Storage::Coded(field, code) };
                }
                if request.members.len() > 1 {
                    group_sizes.insert(field, request.members.len());
                }
                shift += request.bits;
            }
            bits = 64 * word + shift as usize;
        }
        for (tokens, contents) in presences {
            let Storage::Plain(field) = storage[contents] else { unreachable!("a name is in no group") };
            storage[tokens] = Storage::Presence(field);
        }
        let room = storage.iter().map(|storage| match storage {
            Storage::Plain(field) => field.largest(),
            Storage::Presence(_) => 1,
            _ => MAX_TOKENS,
        });
        let largest: Vec<u64> =
            room.zip(&structure.bounds).map(|(room, bound)| room.min(bound.unwrap_or(u64::MAX))).collect();
        let is_safe = largest.iter().zip(&structure.bounds).map(|(&largest, &bound)| bound == Some(largest)).collect();
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let codec = if words.len() > 1 { pools::codec(structure, &storage).map(Arc::new) } else { None };
        Self { id, storage, width: Width { bits }, expected: expected.to_vec(), largest, is_safe, codec, group_sizes }
    }

    /// Whether a tighter layout would gain little.
    pub fn is_compact(&self) -> bool {
        self.codec.as_ref().map_or(self.width.bits, |codec| codec.bits) <= NARROW_STATE as usize + 4
    }

    /// Where a counter is that has its bits to itself.
    #[cfg(feature = "cluster")]
    pub fn field(&self, counter: CounterId) -> Option<Field> {
        if let Storage::Plain(field) = self.storage[counter] { Some(field) } else { None }
    }

    pub fn group_size(&self, field: Field) -> usize {
        self.group_sizes.get(&field).copied().unwrap_or(1)
    }

    /// The word to which one more in this counter adds, and how much.
    pub fn unit(&self, counter: CounterId) -> (usize, u64) {
        match self.storage[counter] {
            Storage::Plain(field) => (field.word, 1 << field.shift),
            Storage::Coded(field, code) => (field.word, code << field.shift),
            Storage::Presence(_) | Storage::Derived(_) => (0, 0),
        }
    }

    pub fn pack(&self, counters: &[u64]) -> Vec<u64> {
        checkpoint();
        let mut state = bitvec![u64, Lsb0; 0; 64 * self.width.words()];
        for (storage, &value) in self.storage.iter().zip(counters).filter(|(_, value)| **value > 0) {
            match *storage {
                Storage::Plain(field) => state[field.range()].store_le(value),
                Storage::Coded(field, code) => state[field.range()].store_le(code),
                Storage::Presence(_) | Storage::Derived(_) => {}
            }
        }
        state.into_vec()
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<u64> {
        checkpoint();
        self.storage.indices().map(|counter| self.value(state, counter)).collect()
    }

    #[inline]
    pub fn value(&self, state: &[u64], counter: CounterId) -> u64 {
        let load = |field: Field| state[field.word] >> field.shift & field.largest();
        match &self.storage[counter] {
            Storage::Plain(field) => load(*field),
            Storage::Coded(field, code) => u64::from(load(*field) == *code),
            Storage::Presence(field) => u64::from(load(*field) != 0),
            Storage::Derived(formula) => self.evaluate(state, formula),
        }
    }

    #[inline(never)]
    fn evaluate(&self, state: &[u64], formula: &Affine) -> u64 {
        formula.terms.iter().fold(formula.constant as u64, |sum, &(term, factor)| {
            sum.wrapping_add(self.value(state, term).wrapping_mul(factor as u64))
        })
    }

    /// The step by a rule into a packed state.
    pub fn hop_to(&self, net: &Net, rule: RuleId, target: &[u64]) -> Hop {
        Hop { rule, written: net.rules[rule].writes().iter().map(|&counter| self.value(target, counter)).collect() }
    }

    /// Sets in `mask` the bits that the counter's value depends on.
    pub fn cover(&self, counter: CounterId, mask: &mut [u64]) {
        match &self.storage[counter] {
            Storage::Plain(field) | Storage::Coded(field, _) | Storage::Presence(field) => {
                mask[field.word] |= field.mask()
            }
            Storage::Derived(formula) => formula.terms.iter().for_each(|&(term, _)| self.cover(term, mask)),
        }
    }
}

fn requests(structure: &Structure, expected: &[u64]) -> Vec<Request> {
    let mut is_alone: ByCounter<bool> = structure.derived.iter().map(Option::is_none).collect();
    let mut requests = Vec::new();
    for group in &structure.groups {
        group.iter().for_each(|&counter| is_alone[counter] = false);
        let bits = bits_for(group.len() as u64);
        requests.push(Request { members: group.clone(), bits, useful_bits: bits });
    }
    for counter in is_alone.indices().filter(|&counter| is_alone[counter]) {
        let bound = bits_for(structure.bounds[counter].unwrap_or(MAX_TOKENS)).max(1);
        let wanted = bits_for(expected[counter]).max(1);
        // A bound that is close to what is expected saves the tests for overflow.
        let bits = if bound <= wanted + 1 { bound } else { wanted };
        // What fits into a byte is tested faster.
        let roomy = if bits <= u8::BITS / 2 { u8::BITS } else { bits + MAX_SPARE_BITS };
        requests.push(Request { members: vec![counter], bits, useful_bits: bound.min(roomy) });
    }
    requests
}

/// Bits that a word has left over are free, and each makes an overflow less likely.
fn share_out(mut spare: u32, members: &[usize], requests: &mut [Request]) {
    for &index in members.iter().cycle().take(members.len() * MAX_SPARE_BITS as usize) {
        if spare > 0 && requests[index].bits < requests[index].useful_bits {
            requests[index].bits += 1;
            spare -= 1;
        }
    }
}
