//! Tests about limits.
