//! The numbers of places, transitions and counters, each a type of its own, and the tables that they index.

use std::ops::{Index, IndexMut};

use index_vec::{IndexVec, define_index_type};

define_index_type! { pub struct PlaceId = usize; DEFAULT = Self::new(0); }
define_index_type! { pub struct TransitionId = usize; }
define_index_type! {
    /// One number of a state. The first are the places' token counts, and a model by itself knows no others.
    pub struct CounterId = usize;
    DISPLAY_FORMAT = "{}";
}

pub type ByPlace<T> = IndexVec<PlaceId, T>;
pub type ByTransition<T> = IndexVec<TransitionId, T>;

/// The counter of the place's tokens.
impl From<PlaceId> for CounterId {
    fn from(place: PlaceId) -> Self {
        Self::new(place.index())
    }
}

impl CounterId {
    /// The place, provided that this counts the tokens of one, as every counter in a model's query does.
    pub fn assume_place(self) -> PlaceId {
        PlaceId::new(self.index())
    }
}

/// An unpacked state is plain numbers, one for each counter.
macro_rules! index_by_counter {
    ($($state:ty),*) => {$(
        impl Index<CounterId> for $state {
            type Output = u64;

            #[inline]
            fn index(&self, counter: CounterId) -> &u64 {
                &self[counter.index()]
            }
        }

        impl IndexMut<CounterId> for $state {
            #[inline]
            fn index_mut(&mut self, counter: CounterId) -> &mut u64 {
                &mut self[counter.index()]
            }
        }
    )*};
}

index_by_counter!([u64], Vec<u64>);
