//! Tests about drawing.
