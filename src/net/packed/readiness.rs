//! Which rules pass their guards in which states of a block, without a branch for any rule.

use super::gauges::{ByteTest, Readings};
use super::linear::Test;
use crate::search::Block;
use crate::simd::Simd;

/// The index of the test that every state passes. It pads the conjunctions.
const TRUE: u32 = 0;
const ARITY: usize = 4;

/// Tests, shared between rules so that each is evaluated once a block, and the conjunctions of them.
pub struct Readiness {
    tests: Vec<Test>,
    /// Each with its index.
    on_bytes: Vec<(u32, ByteTest)>,
    on_words: Vec<u32>,
    /// Parts of long conjunctions, each with the index of its result.
    partial: Vec<(u32, [u32; ARITY])>,
    rules: Vec<[u32; ARITY]>,
    /// By rule, for a lone state.
    guards: Vec<Box<[u32]>>,
}

impl Default for Readiness {
    fn default() -> Self {
        let (on_bytes, on_words, partial, rules, guards) = Default::default();
        Self { tests: vec![Test::Constant(true)], on_bytes, on_words, partial, rules, guards }
    }
}

impl Readiness {
    /// `on_bytes` is the same test in a faster form. Returns its index.
    pub fn add_test(&mut self, test: Test, on_bytes: Option<ByteTest>) -> u32 {
        let index = self.tests.len() as u32;
        match on_bytes {
            Some(test) => self.on_bytes.push((index, test)),
            None => self.on_words.push(index),
        }
        self.tests.push(test);
        index
    }

    pub fn add_rule(&mut self, mut guards: Vec<u32>) {
        self.guards.push(guards[..].into());
        while guards.len() > ARITY {
            let (index, part) = (self.tests.len() as u32, guards.split_off(guards.len() - ARITY));
            self.tests.push(Test::Constant(true));
            self.partial.push((index, std::array::from_fn(|at| part[at])));
            guards.push(index);
        }
        self.rules.push(std::array::from_fn(|at| guards.get(at).copied().unwrap_or(TRUE)));
    }

    /// Room for the results. Its size is a power of two, so that an index needs no check.
    pub fn blank_results(&self) -> Vec<u64> {
        vec![u64::MAX; self.tests.len().next_power_of_two()]
    }

    /// Gives each rule its lanes in `ready`, and a bit in `listed` if it has any.
    #[inline(always)]
    pub fn evaluate(
        &self,
        simd: impl Simd,
        (block, readings): (&Block, &Readings),
        passed: &mut [u64],
        ready: &mut [u64],
        listed: &mut [u64],
    ) {
        let Some(last) = passed.len().checked_sub(1) else { return };
        let lanes = block.lanes();
        for &(index, test) in &self.on_bytes {
            passed[index as usize & last] = readings.select(simd, test);
        }
        for &index in &self.on_words {
            passed[index as usize] = self.tests[index as usize].select(simd, block);
        }
        let all_of = |passed: &[u64], tests: &[u32; ARITY]| {
            tests.iter().fold(lanes, |lanes, &test| lanes & passed[test as usize & last])
        };
        for (index, tests) in &self.partial {
            passed[*index as usize & last] = all_of(passed, tests);
        }
        for ((rules, ready), listed) in self.rules.chunks(64).zip(ready.chunks_mut(64)).zip(listed) {
            let mut bits = 0;
            for (bit, (tests, ready)) in rules.iter().zip(ready).enumerate() {
                *ready = all_of(passed, tests);
                bits |= u64::from(*ready != 0) << bit;
            }
            *listed = bits;
        }
    }

    /// The same for a lone state, where it is cheaper to stop at each rule's first failing test.
    pub fn evaluate_first(&self, block: &Block, ready: &mut [u64], listed: &mut [u64]) {
        listed.fill(0);
        for (id, (guards, ready)) in self.guards.iter().zip(ready).enumerate() {
            *ready = guards.iter().all(|&test| self.passes_first(test, block)).into();
            listed[id / 64] |= *ready << (id % 64);
        }
    }

    #[inline(always)]
    pub fn passes_first(&self, test: u32, block: &Block) -> bool {
        self.tests[test as usize].passes_first(block)
    }
}
