//! A short notation for timed workflows: a list of places, and a list of the transitions t0, t1 and so on.
//!
//! A place has a `*` for each plain token, `#value` for any other, `^capacity`, and properties as `key:value`.
//! A property by itself is the workflow's. That has finished with a token on `end`, by default within 100 s.
//! A transition takes with `<p`, adds with `>p`, reads with `=p` and writes with `!p`. After `/` comes the arc's
//! expression, and after `?` a condition. In a word, `~` is a space.

use std::fmt::Write;

use super::generators::{TOKEN, property};

pub fn to_xml(places: &str, transitions: &str) -> String {
    let mut text = format!("<workflow>{}", property("final", "end"));
    if !places.contains("deadline:") {
        text += &property("deadline", "PT100S");
    }
    for place in places.split(", ") {
        if let Some((key, value)) = place.split_once(':').filter(|_| !place.contains(' ')) {
            text += &property(key, value);
            continue;
        }
        let (head, words) = place.split_once(' ').unwrap_or((place, ""));
        let (mut attributes, mut content) = (String::new(), TOKEN.repeat(head.matches('*').count()));
        for word in words.split_whitespace() {
            match (word.split_at(1), word.split_once(':')) {
                (_, Some((key, value))) => content += &property(key, value),
                (("^", capacity), _) => attributes = format!("capacity='{capacity}'"),
                ((_, value), _) => content += &format!("<token><data>{value}</data></token>"),
            }
        }
        let _ = write!(text, "\n<place ID='{}' {attributes}>{content}</place>", head.trim_end_matches('*'));
    }
    for (id, words) in transitions.split(", ").enumerate() {
        let _ = write!(
            text,
            "\n<transition ID='t{id}'>{}</transition>",
            words.split_whitespace().map(part).collect::<String>()
        );
    }
    text.replace('~', " ") + "</workflow>"
}

fn part(word: &str) -> String {
    let (sign, rest) = word.split_at(1);
    let kind = match (sign, word.split_once(':')) {
        (_, Some((key, value))) => return property(key, value),
        ("?", _) => return format!("<condition>{}</condition>", rest.replace('<', "&lt;")),
        ("<", _) => "input",
        (">", _) => "output",
        ("!", _) => "write",
        _ => "read",
    };
    match rest.split_once('/') {
        Some((place, expression)) => format!("<{kind}Place placeID='{place}' edgeExpression='{expression}'/>"),
        None => format!("<{kind}Place placeID='{rest}'/>"),
    }
}
