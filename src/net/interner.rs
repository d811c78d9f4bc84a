//! Gives values small, dense numbers, for all threads alike.

use std::hash::{BuildHasher, Hash};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::search::widened;

pub struct Interner<T> {
    hasher: DefaultHashBuilder,
    numbering: RwLock<Numbering<T>>,
}

/// What an interner has under its lock.
pub struct Numbering<T> {
    hasher: DefaultHashBuilder,
    /// Each number with its value's hash, so that growing need not visit the values.
    table: HashTable<(u32, u32)>,
    values: Vec<T>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    /// The value's number, and whether it is new.
    pub fn intern(&mut self, value: T) -> (u32, bool) {
        self.intern_hashed(self.hasher.hash_one(&value) as u32, value)
    }

    pub fn get(&self, id: u32) -> T {
        self.values[id as usize].clone()
    }

    pub fn last_id(&self) -> u32 {
        self.values.len() as u32 - 1
    }

    fn find(&self, hash: u32, value: &T) -> Option<u32> {
        let is_it = |entry: &(u32, u32)| entry.1 == hash && self.values[entry.0 as usize] == *value;
        self.table.find(widened(hash), is_it).map(|entry| entry.0)
    }

    fn intern_hashed(&mut self, hash: u32, value: T) -> (u32, bool) {
        if let Some(id) = self.find(hash, &value) {
            return (id, false);
        }
        let id = self.values.len() as u32;
        self.values.push(value);
        self.table.insert_unique(widened(hash), (id, hash), |entry| widened(entry.1));
        (id, true)
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    /// `first` gets the number zero.
    pub fn new(first: T) -> Self {
        let hasher = DefaultHashBuilder::default();
        let mut numbering = Numbering { hasher: hasher.clone(), table: HashTable::new(), values: Vec::new() };
        numbering.intern(first);
        Self { hasher, numbering: RwLock::new(numbering) }
    }

    /// The value's number, and whether it is new.
    pub fn intern(&self, value: T) -> (u32, bool) {
        let hash = self.hasher.hash_one(&value) as u32;
        let known = self.read().find(hash, &value);
        known.map_or_else(|| self.write().intern_hashed(hash, value), |id| (id, false))
    }

    pub fn last_id(&self) -> u32 {
        self.read().last_id()
    }

    pub fn get(&self, id: u32) -> T {
        self.read().get(id)
    }

    /// For many values in a row.
    pub fn write(&self) -> RwLockWriteGuard<'_, Numbering<T>> {
        self.numbering.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self) -> RwLockReadGuard<'_, Numbering<T>> {
        self.numbering.read().unwrap_or_else(PoisonError::into_inner)
    }
}
