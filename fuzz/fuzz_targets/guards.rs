//! Any text as the guard of a Petri net with data.
#![no_main]

use gwcheck_fuzz::{check, net_with_data};

libfuzzer_sys::fuzz_target!(|text: &str| check(net_with_data(text).as_bytes(), b""));
