//! Tests about messages.
