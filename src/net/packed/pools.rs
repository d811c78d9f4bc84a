//! Where many places share a few tokens, most fields are zero. Written in unary, the fields of
//! such a pool take one bit each and one for each token, which may fit a wide state into one key.

use super::field::{Field, Storage};
use crate::net::ByCounter;
use crate::net::structure::Structure;
use crate::search::{Codec, Part, Piece};

/// Keeps each table within the first-level cache.
const PIECE_BITS: u32 = 10;
/// In a pool, so that the code of a piece fits in 32 bits.
const MAX_TOKENS: u64 = 13;

pub fn codec(structure: &Structure, storage: &ByCounter<Storage>) -> Option<Codec> {
    let stored = storage.iter().filter_map(|storage| match storage {
        Storage::Plain(field) | Storage::Coded(field, _) => Some((*field, false)),
        Storage::Presence(_) | Storage::Derived(_) => None,
    });
    let mut is_unary: std::collections::BTreeMap<Field, bool> = stored.collect();
    let mut bits: u64 = is_unary.keys().map(|field| u64::from(field.bits)).sum();
    let mut pools: Vec<_> = structure.pools.iter().collect();
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.weights.len()));
    for pool in pools {
        let members: Vec<(Field, i64)> = pool
            .weights
            .iter()
            .filter_map(|&(counter, weight)| match storage[counter] {
                Storage::Plain(field) if !is_unary[&field] => Some((field, weight)),
                _ => None,
            })
            .collect();
        let tokens = (pool.total / members.iter().map(|member| member.1).min().unwrap_or(1)) as u64;
        let (binary, unary) =
            (members.iter().map(|member| u64::from(member.0.bits)).sum::<u64>(), members.len() as u64 + tokens);
        if unary < binary && tokens <= MAX_TOKENS {
            bits -= binary - unary;
            is_unary.extend(members.iter().map(|member| (member.0, true)));
        }
    }
    if bits > 64 || is_unary.keys().any(|field| field.bits > PIECE_BITS) {
        return None;
    }
    let mut runs: Vec<Vec<(Field, bool)>> = Vec::new();
    for (field, is_unary) in is_unary {
        let fits = |first: Field| first.word == field.word && field.shift + field.bits <= first.shift + PIECE_BITS;
        match runs.last_mut() {
            Some(run) if fits(run[0].0) => run.push((field, is_unary)),
            _ => runs.push(vec![(field, is_unary)]),
        }
    }
    let pieces = runs.iter().map(|run| piece(run)).collect::<Option<_>>()?;
    let part = |&(field, is_unary): &(Field, bool)| Part {
        word: field.word,
        shift: field.shift,
        bits: (!is_unary).then_some(field.bits),
    };
    Some(Codec { pieces, parts: runs.iter().flatten().map(part).collect(), bits: bits as usize })
}

/// Fails if some value that the fields can hold has too long a code.
fn piece(fields: &[(Field, bool)]) -> Option<Piece> {
    let (first, last) = (fields[0].0, fields[fields.len() - 1].0);
    let code = |piece: u32| {
        fields.iter().fold((0u32, 0u32), |(code, length), &(field, is_unary)| {
            let value = piece >> (field.shift - first.shift) & field.largest() as u32;
            let (part, bits) = if is_unary { (1u32.wrapping_shl(value), value + 1) } else { (value, field.bits) };
            (code | part.wrapping_shl(length), length + bits)
        })
    };
    let longest = fields
        .iter()
        .map(|&(field, is_unary)| if is_unary { field.largest().min(MAX_TOKENS) as u32 + 1 } else { field.bits })
        .sum::<u32>();
    (longest <= u32::BITS).then(|| Piece {
        word: first.word,
        shift: first.shift,
        codes: (0..1 << (last.shift + last.bits - first.shift)).map(code).collect(),
    })
}
