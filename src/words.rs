//! Numbers and lists as people write them.

use std::fmt::Display;

const LISTED: usize = 6;

/// `1234567` as "1,234,567".
pub fn number(value: impl Into<u128>) -> String {
    grouped(&value.into().to_string())
}

/// Digits with commas between the thousands.
pub fn grouped(digits: &str) -> String {
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// "1 token", "2 tokens".
pub fn count(value: impl TryInto<u64>, noun: &str) -> String {
    let value = value.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// "a, b and c", with a count in place of a long tail.
pub fn list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => shown.push(format!("{} more", number(rest as u64))),
    }
    match shown.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, first)) => format!("{} {conjunction} {last}", first.join(", ")),
    }
}

/// "`a`, `b` and `c`".
pub fn names(items: impl IntoIterator<Item = impl Display>) -> String {
    list(items.into_iter().map(|name| format!("`{name}`")), "and")
}

/// At most one line's worth of `text`.
pub fn brief(text: &str) -> String {
    const LONGEST: usize = 100;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A token's value within a sentence: words get quotes, numbers and XML do not.
pub fn value(text: &str) -> String {
    let is_clear = text.parse::<f64>().is_ok()
        || text.starts_with(['<', '@'])
        || ["true", "false", "?", "(fault)"].contains(&text);
    if is_clear { brief(text) } else { format!("'{}'", brief(text)) }
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..0.00995 => format!("{:.1} ms", seconds * 1e3),
        ..0.9995 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.1} s"),
    }
}

pub fn bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// `8100.0` as "2 h 15 min".
pub fn duration(seconds: f64) -> String {
    const SECOND: i64 = 1_000_000;
    let mut left = (seconds * SECOND as f64).round() as i64;
    let mut parts = Vec::new();
    for (unit, length) in [("d", 86_400 * SECOND), ("h", 3600 * SECOND), ("min", 60 * SECOND)] {
        if left >= length {
            parts.push(format!("{} {unit}", left / length));
        }
        left %= length;
    }
    if left > 0 || parts.is_empty() {
        parts.push(format!("{} s", left as f64 / SECOND as f64));
    }
    parts.join(" ")
}
