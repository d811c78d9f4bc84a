//! Tests about pnml content.
