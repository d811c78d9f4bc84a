//! A prefix code that shortens a state of several words to one key for storage, without losing
//! anything. Each piece of the state is replaced by a code from its table.

use super::block::Block;

pub struct Codec {
    pub pieces: Vec<Piece>,
    /// The same code once more, field by field, to read it back.
    pub parts: Vec<Part>,
    /// The longest key of any state that can occur.
    pub bits: usize,
}

pub struct Piece {
    pub word: usize,
    pub shift: u32,
    /// A code and its length, for each value of the piece. The table's length is a power of two.
    pub codes: Vec<(u32, u32)>,
}

pub struct Part {
    pub word: usize,
    pub shift: u32,
    /// `None` if it is in unary: as many zeros as its value, and then a one.
    pub bits: Option<u32>,
}

impl Codec {
    /// Turns the keys in the block's first column into states.
    pub(super) fn decode(&self, block: &mut Block) {
        let mut keys = block.columns[0].clone();
        block.columns.iter_mut().for_each(|column| column.0[..block.len].fill(0));
        for part in &self.parts {
            for (key, word) in keys.0[..block.len].iter_mut().zip(&mut block.columns[part.word].0) {
                let (value, length) = match part.bits {
                    Some(bits) => (*key & ((1 << bits) - 1), bits),
                    None => (key.trailing_zeros().into(), key.trailing_zeros() + 1),
                };
                *word |= value << part.shift;
                *key = key.wrapping_shr(length);
            }
        }
    }

    pub(super) fn encode_all<'k>(&self, states: &[u64], words: usize, keys: &'k mut Vec<u64>) -> &'k [u64] {
        keys.clear();
        keys.extend(states.chunks_exact(words).map(|state| {
            let append = |(key, length): (u64, u32), piece: &Piece| {
                let (code, bits) = piece.codes[(state[piece.word] >> piece.shift) as usize & (piece.codes.len() - 1)];
                (key | u64::from(code).wrapping_shl(length), length + bits)
            };
            self.pieces.iter().fold((0, 0), append).0
        }));
        keys
    }
}
