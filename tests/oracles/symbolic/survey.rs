//! Runs a test on many seeds, counts what they cover, and shows the smallest model that fails.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::{pool, seeds};

/// What one seed has shown.
#[derive(Default)]
pub struct Notes {
    /// All that it takes to repeat it.
    pub model: String,
    seen: Vec<String>,
    faults: Vec<String>,
    doubts: Vec<String>,
}

impl Notes {
    pub fn count(&mut self, what: impl Display) {
        self.seen.push(what.to_string());
    }

    /// For a verdict of `unknown`.
    pub fn doubt(&mut self, reason: impl Display) {
        self.count("unknown");
        self.doubts.push(reason.to_string());
    }

    pub fn fail(&mut self, fault: impl Display) {
        self.faults.push(fault.to_string());
    }
}

pub struct Survey {
    seeds: usize,
    counts: BTreeMap<String, usize>,
}

impl Survey {
    pub fn take(quick: u64, test: impl Fn(&mut Rng, &mut Notes) + Sync) -> Self {
        let (threads, mut counts, mut failures) = (pool(2), BTreeMap::new(), Vec::new());
        threads.install(|| {
            for seed in seeds(quick) {
                let mut notes = Notes::default();
                if catch_unwind(AssertUnwindSafe(|| test(&mut Rng::with_seed(seed), &mut notes))).is_err() {
                    notes.fail("a panic");
                }
                notes.seen.drain(..).for_each(|what| *counts.entry(what).or_default() += 1);
                notes.doubts.iter().for_each(|reason| println!("undecided in seed {seed}: {reason}"));
                if let Some(fault) = notes.faults.first() {
                    println!("seed {seed}, {} bytes: {fault}", notes.model.len());
                    failures.push((seed, notes));
                }
            }
        });
        println!("{counts:#?}");
        if let Some((seed, Notes { model, faults, .. })) = failures.iter().min_by_key(|(_, notes)| notes.model.len()) {
            panic!("{} seeds fail, and the smallest is {seed}:\n{}\n{model}", failures.len(), faults.join("\n"));
        }
        Self { seeds: seeds(quick).count(), counts }
    }

    fn count(&self, what: &str) -> usize {
        self.counts.get(what).copied().unwrap_or(0)
    }

    /// Each must have been counted so often for every hundred seeds.
    #[track_caller]
    pub fn assert_often(&self, percent: usize, all: impl IntoIterator<Item = impl Display>) {
        for what in all.into_iter().map(|what| what.to_string()) {
            assert!(100 * self.count(&what) >= percent * self.seeds, "`{what}` is rare in {} seeds", self.seeds);
        }
    }

    #[track_caller]
    pub fn assert_both_verdicts(&self, percent: usize, names: &[&str]) {
        self.assert_often(
            percent,
            names.iter().flat_map(|name| ["Holds", "Violated"].map(|it| format!("{name}: {it}"))),
        );
    }

    #[track_caller]
    pub fn assert_unknown_at_most(&self, percent: usize) {
        let (unknown, decided) = (self.count("unknown"), self.count("decided"));
        assert!(100 * unknown <= percent * (unknown + decided), "{unknown} are unknown, and {decided} decided");
    }
}
