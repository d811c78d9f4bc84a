//! Gives values small, dense numbers, for all threads alike.

use std::hash::{BuildHasher, Hash};
use std::sync::{PoisonError, RwLock};

use hashbrown::{DefaultHashBuilder, HashTable};

pub struct Interner<T> {
    hasher: DefaultHashBuilder,
    inner: RwLock<Inner<T>>,
}

struct Inner<T> {
    /// Each number with its value's hash, so that growing need not visit the values.
    table: HashTable<(u32, u32)>,
    values: Vec<T>,
}

fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T: Clone + Eq + Hash> Interner<T> {
    /// `first` gets the number zero.
    pub fn new(first: T) -> Self {
        let interner = Self {
            hasher: DefaultHashBuilder::default(),
            inner: RwLock::new(Inner { table: HashTable::new(), values: Vec::new() }),
        };
        interner.intern(first);
        interner
    }

    /// The value's number, and whether it is new.
    pub fn intern(&self, value: T) -> (u32, bool) {
        let hash = self.hasher.hash_one(&value) as u32;
        let find = |Inner { table, values }: &Inner<T>| {
            table.find(widened(hash), |entry| entry.1 == hash && values[entry.0 as usize] == value).map(|entry| entry.0)
        };
        if let Some(id) = find(&self.inner.read().unwrap_or_else(PoisonError::into_inner)) {
            return (id, false);
        }
        let mut inner = self.inner.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(id) = find(&inner) {
            return (id, false);
        }
        let Inner { table, values } = &mut *inner;
        let id = values.len() as u32;
        values.push(value);
        table.insert_unique(widened(hash), (id, hash), |entry| widened(entry.1));
        (id, true)
    }

    pub fn last_id(&self) -> u32 {
        self.inner.read().unwrap_or_else(PoisonError::into_inner).values.len() as u32 - 1
    }

    pub fn get(&self, id: u32) -> T {
        self.inner.read().unwrap_or_else(PoisonError::into_inner).values[id as usize].clone()
    }
}
