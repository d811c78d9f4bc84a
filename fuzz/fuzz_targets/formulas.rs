//! Any text as a requirement, under each fairness, of a workflow and of a net with data.
#![no_main]

use gwcheck_fuzz::{check, net_with_data, workflow};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let fairness = ["none", "weak", "strong"][text.len() % 3];
    let settings = format!("workflow.fairness = '{fairness}'\nformulas.asked = '''{text} '''");
    check(workflow("$x > 1", "$x").as_bytes(), settings.as_bytes());
    check(net_with_data("x' > x").as_bytes(), settings.as_bytes());
});
