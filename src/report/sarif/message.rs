//! Text in SARIF.

use serde_json::{Value, json};

use crate::report::escape::printable;

/// In SARIF even plain text has placeholders in braces, and links as in `[text](target)`.
pub fn message(text: &str) -> Value {
    let text = printable(text).replace('{', "{{").replace('}', "}}");
    json!({"text": if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }})
}
