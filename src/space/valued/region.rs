//! Sets of the values and clocks of one node.

use bitvec::vec::BitVec;

use crate::net::timed::Zone;
use crate::symbolic::{Atom, theory};

/// The atoms hold besides those of the node. A net with events or time also has a zone.
#[derive(Clone)]
pub struct Piece {
    pub atoms: Vec<Atom>,
    pub zone: Option<Zone>,
}

#[derive(Clone)]
pub enum Region {
    All,
    Some(Vec<Piece>),
}

impl Region {
    pub const EMPTY: Self = Self::Some(Vec::new());

    pub fn of_nodes(nodes: &BitVec<u64>) -> Vec<Self> {
        nodes.iter().by_vals().map(|is_in| if is_in { Self::All } else { Self::EMPTY }).collect()
    }

    pub fn is_all(&self) -> bool {
        matches!(self, Self::All)
    }

    /// A part of `piece` that it lacks. `given` are the atoms of the node.
    pub fn lacks(&self, given: &[Atom], piece: &Piece) -> Option<Piece> {
        let Self::Some(pieces) = self else { return None };
        // Each part of the values comes with the zones that are known to be covered for all of it.
        let mut pending = vec![(piece.atoms.clone(), Vec::new(), &pieces[..])];
        while let Some((atoms, mut zones, pieces)) = pending.pop() {
            let zone = piece.zone.as_ref().map(|zone| zone.outside(&zones));
            match (zone, pieces.split_first()) {
                (Some(None), _) => {}
                (zone, None) => return Some(Piece { atoms, zone: zone.flatten() }),
                (_, Some((next, rest))) => {
                    let (beside, inside) = theory::split(given, atoms, &next.atoms);
                    pending.extend(beside.into_iter().map(|atoms| (atoms, zones.clone(), rest)));
                    if let Some((inside, zone)) = inside.zip(next.zone.clone()) {
                        zones.push(zone);
                        pending.push((inside, zones, rest));
                    }
                }
            }
        }
        None
    }
}

/// For a net without events and time.
impl Region {
    pub fn of_cases(cases: impl IntoIterator<Item = Vec<Atom>>) -> Self {
        let pieces = Vec::from_iter(cases.into_iter().map(|atoms| Piece { atoms, zone: None }));
        if pieces.iter().any(|piece| piece.atoms.is_empty()) { Self::All } else { Self::Some(pieces) }
    }

    pub fn cases(&self) -> Vec<Vec<Atom>> {
        match self {
            Self::All => vec![Vec::new()],
            Self::Some(pieces) => pieces.iter().map(|piece| piece.atoms.clone()).collect(),
        }
    }

    pub fn complement(&self, given: &[Atom]) -> Self {
        Self::of_cases(theory::outside(given, &self.cases()))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::of_cases([self.cases(), other.cases()].concat())
    }

    pub fn intersection(&self, other: &Self, given: &[Atom]) -> Self {
        let mut cases = Vec::new();
        for own in self.cases() {
            let meeting = other.cases().into_iter().filter(|case| !theory::rules_out(given.iter().chain(&own), case));
            cases.extend(meeting.map(|case| [own.clone(), case].concat()));
        }
        Self::of_cases(cases)
    }
}
