//! A zone is a convex set of clock values. It is kept as a difference bound matrix (DBM), in canonical form.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::model::Time;

/// No bound.
pub const FOREVER: Time = Time::MAX / 2;

/// Never empty, and every bound is tight. Clock 0 is always zero, so that plain bounds are
/// differences too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone {
    size: usize,
    bounds: SmallVec<[Time; 16]>,
}

fn sum(a: Time, b: Time) -> Time {
    if a == FOREVER || b == FOREVER { FOREVER } else { (a + b).clamp(-FOREVER, FOREVER) }
}

impl Zone {
    fn from_fn(size: usize, bound: impl Fn(usize, usize) -> Time) -> Self {
        let mut bounds = smallvec![0; size * size];
        for (i, row) in bounds.chunks_exact_mut(size).enumerate() {
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = if i == j { 0 } else { bound(i, j) });
        }
        Self { size, bounds }
    }

    /// `values` includes clock 0.
    pub fn point(values: &[Time]) -> Self {
        Self::from_fn(values.len(), |i, j| values[i] - values[j])
    }

    /// The number of clocks, clock 0 included.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The most by which clock `i` exceeds clock `j`.
    pub fn bound(&self, i: usize, j: usize) -> Time {
        self.bounds[i * self.size + j]
    }

    /// The least value of each clock, which together are a point of the zone.
    pub fn earliest(&self) -> Vec<Time> {
        (0..self.size).map(|clock| -self.bound(0, clock)).collect()
    }

    /// The part in which `i` exceeds `j` by at most `most`, if there is one.
    pub fn constrained(mut self, i: usize, j: usize, most: Time) -> Option<Self> {
        if sum(self.bound(j, i), most) < 0 {
            return None;
        }
        if most < self.bound(i, j) {
            for from in 0..self.size {
                let to_j = sum(self.bound(from, i), most);
                for to in 0..self.size {
                    self.bounds[from * self.size + to] = self.bound(from, to).min(sum(to_j, self.bound(j, to)));
                }
            }
        }
        Some(self)
    }

    /// The part whose clocks `sources` satisfy `other`: its clock `k` is this one's `sources[k]`.
    pub fn meeting(self, other: &Self, sources: impl Fn(usize) -> usize) -> Option<Self> {
        other.pairs().try_fold(self, |zone, (i, j)| zone.constrained(sources(i), sources(j), other.bound(i, j)))
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.size;
        (0..size).flat_map(move |i| (0..size).map(move |j| (i, j)))
    }

    /// A zone of `size` clocks, whose clock `k` is this one's `sources(k)`. Source 0 resets.
    pub fn select(&self, size: usize, sources: impl Fn(usize) -> usize) -> Self {
        Self::from_fn(size, |i, j| self.bound(sources(i), sources(j)))
    }

    /// Adds a last clock, given by how much it may exceed each other, and each other may exceed it.
    /// Those bounds must be tight.
    pub fn extended(&self, above: impl Fn(usize) -> Time, below: impl Fn(usize) -> Time) -> Self {
        let last = self.size;
        Self::from_fn(last + 1, |i, j| {
            if i == last {
                above(j)
            } else if j == last {
                below(i)
            } else {
                self.bound(i, j)
            }
        })
    }

    /// With all that comes later.
    pub fn future(mut self) -> Self {
        (1..self.size).for_each(|clock| self.bounds[clock * self.size] = FOREVER);
        self
    }

    /// With all that came before.
    pub fn past(mut self) -> Self {
        for clock in 1..self.size {
            self.bounds[clock] = (1..self.size).map(|other| self.bound(other, clock)).fold(0, Time::min);
        }
        self
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(mine, theirs)| mine >= theirs)
    }

    /// A part of this zone that none of `others` meets, if there is one.
    pub fn outside(&self, others: &[Self]) -> Option<Self> {
        let mut pending = vec![(self.clone(), others)];
        while let Some((mut zone, others)) = pending.pop() {
            let Some((other, rest)) = others.split_first() else { return Some(zone) };
            if zone.clone().meeting(other, |clock| clock).is_none() {
                pending.push((zone, rest));
                continue;
            }
            for (i, j) in other.pairs() {
                if other.bound(i, j) < zone.bound(i, j) {
                    pending.extend(zone.clone().constrained(j, i, -other.bound(i, j) - 1).map(|beyond| (beyond, rest)));
                    zone = zone.constrained(i, j, other.bound(i, j))?;
                }
            }
        }
        None
    }
}
