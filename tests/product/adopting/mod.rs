//! Project settings, allowances, baselines, `diff` and `--cases`.

mod allowances;
mod baseline;
mod cases;
mod config;
mod diff;

use crate::support::*;

/// A sound workflow with the warning `isolated-place`. `inside` goes into that place.
fn with_spare_place(inside: &str) -> String {
    workflow(&format!(r#"<place ID="spare">{inside}</place>"#), "")
}

fn codes(run: &Run) -> Vec<String> {
    run.report().models.iter().flat_map(|model| &model.diagnostics).map(|it| it.code.clone()).collect()
}

fn json(run: &Run) -> serde_json::Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}
