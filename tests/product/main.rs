//! Tests of the product as its users see it. They share one binary, because each binary costs a link.

mod batches;
mod cases;
#[cfg(feature = "cluster")]
mod cluster;
mod command_line;
mod contest;
mod controller;
mod convert;
mod errors;
mod formats;
mod formulas;
mod input_limits;
mod large_models;
mod manual;
mod pnml;
mod replay;
mod reports;
mod run_time_values;
mod search_limits;
mod shapes;
mod shards;
mod stated_values;
mod sub_workflows;
mod support;
mod time;
mod variants;
mod warnings;
