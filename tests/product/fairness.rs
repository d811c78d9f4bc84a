//! Tests about fairness.
