//! Symbolic values, against trying every value.

mod checks;
mod data_nets;
mod draft;
mod requirements;
mod survey;
mod traces;
mod trial;
mod unbounded;
mod vocabulary;
mod workflows;
