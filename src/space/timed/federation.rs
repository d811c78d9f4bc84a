//! The steps of every timed analysis, on one process or several: the image and pre-image of a zone
//! along an edge, and federations (unions of zones) that grow towards a fixpoint. All are exact.

use crate::net::RuleId;
use crate::net::timed::{Clocks, Timed, Zone};

/// Some of the clock values of a state.
#[derive(Clone)]
pub enum Federation {
    All,
    /// None of them includes another.
    Some(Vec<Zone>),
}

impl Federation {
    pub const EMPTY: Self = Self::Some(Vec::new());

    /// A part of the zone that it lacks.
    pub fn lacks(&self, zone: &Zone) -> Option<Zone> {
        match self {
            Self::All => None,
            Self::Some(zones) => zone.outside(zones),
        }
    }

    /// Returns false if one of its zones already includes this one.
    pub fn add(&mut self, new: Zone) -> bool {
        let Self::Some(zones) = self else { return false };
        if zones.iter().any(|zone| zone.includes(&new)) {
            return false;
        }
        zones.retain(|zone| !new.includes(zone));
        zones.push(new);
        true
    }
}

/// An edge of the zone graph, with the clocks at its ends.
#[derive(Clone, Copy)]
pub struct TimedEdge<'e> {
    pub timed: Timed<'e>,
    pub rule: RuleId,
    pub from: &'e Clocks,
    pub to: &'e Clocks,
}

impl TimedEdge<'_> {
    /// The values just after the step from `zone`.
    pub fn image(self, zone: &Zone) -> impl Iterator<Item = Zone> {
        let transfers = self.timed.transfers(self.rule, self.from, self.to);
        transfers.into_iter().filter_map(|transfer| transfer.forward(zone.clone()))
    }

    /// Shows `visit` the values from which some wait and then the step lead into one of the targets.
    pub fn preimage(self, targets: &[Zone], mut visit: impl FnMut(Zone)) {
        for transfer in &self.timed.transfers(self.rule, self.from, self.to) {
            let before = |target| self.from.before_waiting(transfer.backward(self.from.zone.clone(), target)?);
            targets.iter().filter_map(before).for_each(&mut visit);
        }
    }
}
