//! Shortens a state of several words to one key for the visited set, without losing anything.
//! Each piece of the state is replaced by a code from its table, and no code begins another.

pub struct Codec {
    pub pieces: Vec<Piece>,
    /// The longest key of any state that can occur.
    pub bits: usize,
}

pub struct Piece {
    pub word: usize,
    pub shift: u32,
    /// A code and its length, for each value of the piece. The table's length is a power of two.
    pub codes: Vec<(u32, u32)>,
}

impl Codec {
    pub(super) fn encode_all(&self, states: &[u64], words: usize, keys: &mut Vec<u64>) {
        keys.clear();
        keys.extend(states.chunks_exact(words).map(|state| {
            let append = |(key, length): (u64, u32), piece: &Piece| {
                let (code, bits) = piece.codes[(state[piece.word] >> piece.shift) as usize & (piece.codes.len() - 1)];
                (key | u64::from(code).wrapping_shl(length), length + bits)
            };
            self.pieces.iter().fold((0, 0), append).0
        }));
    }
}
