//! Text from a model as HTML, in which it stays text.

use crate::report::escape::{printable, url_text, xml_text};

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

/// A status, severity or standing, in its colour.
pub fn word(word: &str) -> String {
    format!(r#"<span class="word {word}">{word}</span>"#)
}

/// What the page's address calls a model. It does not depend on the other models.
pub fn model_key(title: &str) -> String {
    printable(title.trim_start_matches("./")).into()
}

pub fn address(title: &str, finding: Option<&str>) -> String {
    let finding = finding.map_or(String::new(), |key| format!("&amp;finding={}", url_text(&printable(key))));
    format!("#model={}{finding}", url_text(&model_key(title)))
}
