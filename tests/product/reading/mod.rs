//! What is read, what is refused, and what is warned about.

mod coloured;
mod controller;
mod convert;
mod data_nets;
mod errors;
mod files;
mod gwes;
mod input_limits;
mod inputs;
mod pnml;
mod pnml_content;
mod value_tests;
mod variants;
mod warnings;
