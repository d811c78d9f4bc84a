//! Tests about assumptions.
