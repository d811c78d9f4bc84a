//! Text from a model as HTML, in which it stays text.

use crate::report::escape::{printable, xml_text};

pub fn text(text: &str) -> String {
    xml_text(&printable(text))
}

/// Sets what is between backquotes as code.
pub fn prose(sentence: &str) -> String {
    let piece = |(index, piece): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{}</code>", text(piece)) } else { text(piece) }
    };
    if sentence.matches('`').count() % 2 == 1 {
        text(sentence)
    } else {
        sentence.split('`').enumerate().map(piece).collect()
    }
}
