//! States as they travel and are stored.

use serde::{Deserialize, Serialize};

use crate::search::Width;

/// The batches of a level are filled up to this many states.
const BATCH: usize = 512;

/// Packed states, each with the rule that led to it. A record may also be a pair of states, of
/// which the first decides its owner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    #[serde(with = "in_bulk")]
    pub words: Vec<u64>,
    #[serde(with = "in_bulk")]
    pub rules: Vec<u32>,
}

/// Numbers as one run of bytes, which is copied and not written one by one.
mod in_bulk {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(numbers: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(numbers))
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(bytemuck::pod_collect_to_vec)
    }
}

impl Batch {
    pub const NO_RULE: u32 = u32::MAX;

    pub fn of(words: Vec<u64>, width: Width) -> Self {
        Self { rules: vec![Self::NO_RULE; words.len() / width.words()], words }
    }

    pub fn with_room(records: usize, stride: usize) -> Self {
        Self { words: Vec::with_capacity(records * stride), rules: Vec::with_capacity(records) }
    }

    pub fn records(&self) -> impl Iterator<Item = (&[u64], u32)> {
        self.words.chunks_exact(self.stride()).zip(self.rules.iter().copied())
    }

    /// The words of a record.
    pub fn stride(&self) -> usize {
        self.words.len().checked_div(self.rules.len()).unwrap_or(1)
    }

    #[inline]
    pub fn push(&mut self, record: &[u64], rule: u32) {
        match record {
            [word] => self.words.push(*word),
            _ => self.words.extend_from_slice(record),
        }
        self.rules.push(rule);
    }

    pub fn pick(&self, indices: impl ExactSizeIterator<Item = u32>) -> Self {
        let stride = self.stride();
        if stride == 1 {
            let (words, rules) = indices.map(|index| (self.words[index as usize], self.rules[index as usize])).unzip();
            return Self { words, rules };
        }
        let mut picked = Self::with_room(indices.len(), stride);
        for index in indices {
            picked.push(&self.words[index as usize * stride..][..stride], self.rules[index as usize]);
        }
        picked
    }

    pub fn bytes(&self) -> u64 {
        (8 * self.words.capacity() + 4 * self.rules.capacity() + size_of::<Self>()) as u64
    }

    /// Cuts it and joins it with the last of a level, so that all are of one size.
    pub fn add_to(&self, level: &mut Vec<Self>) {
        let (stride, mut from) = (self.stride(), 0);
        while from < self.rules.len() {
            let room = if level.is_empty() { 0 } else { BATCH };
            let mut last =
                level.pop_if(|last| last.rules.len() < BATCH).unwrap_or_else(|| Self::with_room(room, stride));
            let to = self.rules.len().min(from + BATCH - last.rules.len());
            last.words.extend_from_slice(&self.words[from * stride..to * stride]);
            last.rules.extend_from_slice(&self.rules[from..to]);
            level.push(last);
            from = to;
        }
    }
}
