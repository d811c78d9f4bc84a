//! Verdicts, and what they assume.

mod assumptions;
mod call_times;
mod cases;
mod caveats;
mod contest;
mod diagrams;
mod fairness;
mod formulas;
mod large_models;
mod run_time_values;
mod stated_values;
mod sub_workflows;
mod symbolic_values;
mod time;
