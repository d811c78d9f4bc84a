//! Any bytes as a GWorkflowDL or PNML file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gwcheck_fuzz::check(bytes, b""));
