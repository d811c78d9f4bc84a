//! Tests about gwes.
