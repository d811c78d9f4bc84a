//! Tests of the product as its users see it. They share one binary, because each binary costs a link.

mod adopting;
mod checking;
mod manual;
mod reading;
mod reporting;
mod running;
mod structure;
mod support;
