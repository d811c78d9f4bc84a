//! Any bytes as the settings of a fixed workflow.
#![no_main]

use gwcheck_fuzz::{check, workflow};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(workflow("$x * 2 > $y", "$x").as_bytes(), bytes));
