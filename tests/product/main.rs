//! Tests of the product as its users see it. They share one binary, because each binary costs a link.

mod assumptions;
mod batches;
mod cases;
#[cfg(feature = "cluster")]
mod cluster;
mod command_line;
mod contest;
mod controller;
mod convert;
mod drawing;
mod errors;
mod fairness;
mod files;
mod formats;
mod formulas;
mod gwes;
mod input_limits;
mod inputs;
mod large_models;
mod limits;
mod manual;
mod messages;
mod pnml;
mod pnml_content;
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
