//! Narrows a variable to the colours that a guard may accept, by bisection with interval arithmetic.
//!
//! So `j = successor(i)` or `j < 3` costs a step for each bit of the sort, and not for each colour.

use std::cmp::Ordering;
use std::ops::Range;

use super::sort::Colour;
use super::term::{Binding, Fuel, Scalar, shifted};

/// With so many, to halve them again is not worth it.
const MAX_RANGES: usize = 16;

/// The least and the greatest value.
type Bounds = (Colour, Colour);
const ANY: Bounds = (0, Colour::MAX);

/// In order. The guard is false for every other colour, whatever the other free variables are.
pub fn candidates(
    guard: &Scalar,
    binding: &Binding,
    variable: usize,
    size: u64,
    fuel: &mut Fuel,
) -> Vec<Range<Colour>> {
    let mut ranges = Vec::from_iter(std::iter::once(0..size));
    while ranges.len() < MAX_RANGES && ranges.iter().any(|range| range.end - range.start > 1) {
        let halves = |Range { start, end }: Range<Colour>| [start..start.midpoint(end), start.midpoint(end)..end];
        ranges = ranges.into_iter().flat_map(halves).filter(|half| !half.is_empty()).collect();
        ranges.retain(|range| {
            let of_variable = |other: usize| match binding[other] {
                Some(colour) => (colour, colour),
                None if other == variable => (range.start, range.end - 1),
                None => ANY,
            };
            bounds(guard, &of_variable, fuel).1 > 0
        });
    }
    ranges
}

fn bounds(term: &Scalar, of_variable: &impl Fn(usize) -> Bounds, fuel: &mut Fuel) -> Bounds {
    fuel.burn(1);
    let mut of = |term| bounds(term, of_variable, fuel);
    match term {
        Scalar::Variable(variable) => of_variable(*variable),
        Scalar::Constant(colour) => (*colour, *colour),
        Scalar::Shift(inner, by, size) => {
            let (least, most) = of(inner);
            if most >= *size {
                return ANY;
            }
            let (least, most) = (shifted(least, *by, *size), shifted(most, *by, *size));
            let goes_round = most < least;
            if goes_round { ANY } else { (least, most) }
        }
        Scalar::Tuple(parts) => parts.iter().fold((0, 0), |head, (part, size)| {
            let (least, most) = of(part);
            (head.0 * size + least, head.1 * size + most.min(size.saturating_sub(1)))
        }),
        Scalar::Compare(sides, accepts) => {
            let (left, right) = (of(&sides[0]), of(&sides[1]));
            let possible = [
                (left.0 < right.1).then_some(Ordering::Less),
                (left.0 <= right.1 && right.0 <= left.1).then_some(Ordering::Equal),
                (left.1 > right.0).then_some(Ordering::Greater),
            ];
            let truths = possible.into_iter().flatten().map(|ordering| Colour::from(accepts(ordering)));
            truths.fold((1, 0), |(least, most), truth| (least.min(truth), most.max(truth)))
        }
        Scalar::Not(inner) => {
            let (least, most) = of(inner);
            (1 - most.min(1), 1 - least)
        }
        Scalar::Joined(true, parts) => parts.iter().map(of).fold((1, 1), |a, b| (a.0.min(b.0), a.1.min(b.1))),
        Scalar::Joined(false, parts) => parts.iter().map(of).fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1))),
        Scalar::PartOf(..) | Scalar::Cardinality(_) | Scalar::CardinalityOf(..) | Scalar::Contains(_) => ANY,
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const SIZE: u64 = 41;

    fn colour(random: &mut Rng) -> Scalar {
        match random.u8(..5) {
            0 => Scalar::Constant(random.u64(..SIZE)),
            1 => Scalar::Shift(colour(random).into(), [1, SIZE - 1][random.usize(..2)], SIZE),
            _ => Scalar::Variable(random.usize(..3)),
        }
    }

    fn guard(random: &mut Rng, depth: u8) -> Scalar {
        let tests = [Ordering::is_eq, Ordering::is_ne, Ordering::is_lt, Ordering::is_le, Ordering::is_gt];
        let test = tests[random.usize(..tests.len())];
        let pair = |random: &mut Rng| Scalar::Tuple(vec![(colour(random), SIZE), (colour(random), SIZE)]);
        match random.u8(..if depth == 0 { 3 } else { 7 }) {
            0 => Scalar::Compare([pair(random), pair(random)].into(), test),
            1 | 2 => Scalar::Compare([colour(random), colour(random)].into(), test),
            3 => Scalar::Not(guard(random, depth - 1).into()),
            4 => Scalar::Compare([guard(random, depth - 1), guard(random, depth - 1)].into(), test),
            _ => Scalar::Joined(random.bool(), (0..random.u8(..4)).map(|_| guard(random, depth - 1)).collect()),
        }
    }

    #[test]
    fn no_colour_is_lost_for_which_the_guard_can_hold() {
        let (fuel, mut narrowed) = (&mut Fuel(u64::MAX), 0);
        for seed in 0..3000 {
            let random = &mut Rng::with_seed(seed);
            let (guard, bound) = (guard(random, 3), Some(random.u64(..SIZE)));
            let kept = Vec::from_iter(candidates(&guard, &[None, bound, None], 0, SIZE, fuel).into_iter().flatten());
            assert!(kept.is_sorted_by(|a, b| a < b), "seed {seed}");
            for lost in (0..SIZE).filter(|colour| !kept.contains(colour)) {
                let mut truths = (0..SIZE).map(|other| guard.value(&[Some(lost), bound, Some(other)], fuel));
                assert!(truths.all(|truth| truth == Some(0)), "seed {seed}");
            }
            narrowed += usize::from((1..SIZE as usize).contains(&kept.len()));
        }
        assert!(narrowed > 300, "{narrowed}");
    }
}
