//! Tests about files.
