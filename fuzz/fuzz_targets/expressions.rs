//! Any text as a condition, and after a line break an expression.
#![no_main]

use gwcheck_fuzz::{check, workflow};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (condition, expression) = text.split_once('\n').unwrap_or((text, "$x"));
    check(workflow(condition, expression).as_bytes(), b"");
});
