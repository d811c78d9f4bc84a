//! Finds where an XPath inside a requirement ends.

/// What follows an XPath.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Followed {
    /// Only a bracket that it has not opened, as in `value(…)`.
    ByBracket,
    /// Also a word of a pattern, a comma, or an operator of a formula.
    ByPattern,
}

const OPERATOR_WORDS: [&str; 4] = ["and", "or", "div", "mod"];

/// The length of the XPath that `text` begins with.
///
/// After an operand, XPath allows no word but an operator. Any other word there belongs to the pattern,
/// while the same word elsewhere, as in `$before` or `$order/within`, is a name.
pub fn xpath_length(text: &str, followed: Followed) -> usize {
    let (mut rest, mut depth, mut is_after_operand) = (text.trim_start(), 0_usize, false);
    while !rest.is_empty() {
        let token = first_token(rest);
        let is_word = token.starts_with(begins_word);
        let is_foreign_word = is_word && is_after_operand && !OPERATOR_WORDS.contains(&token);
        let resumes_pattern = followed == Followed::ByPattern && (is_foreign_word || joins_operands(rest));
        if depth == 0 && (token == ")" || resumes_pattern) {
            break;
        }
        match token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_after_operand = match token {
            ")" | "]" => true,
            _ if is_word || token == "*" => !is_after_operand,
            _ => token.starts_with(['"', '\'']),
        };
        rest = rest[token.len()..].trim_start();
    }
    text[..text.len() - rest.len()].trim_end().len()
}

/// No operand of a pattern begins with `$`, so a `|` or `&` before one is meant for XPath.
fn joins_operands(rest: &str) -> bool {
    let after_signs = rest.trim_start_matches(['|', '&']);
    let is_logical = after_signs.len() < rest.len() && !after_signs.trim_start().starts_with('$');
    is_logical || rest.starts_with(',') || rest.starts_with("->")
}

fn begins_word(character: char) -> bool {
    character.is_alphanumeric() || "_.".contains(character)
}

/// A word, a quoted text or one sign.
fn first_token(text: &str) -> &str {
    let length = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].find(quote).map(|inside| inside + 2),
        Some(first) if begins_word(first) => {
            let is_hyphen = |at: usize| text[at..].starts_with('-') && !text[at..].starts_with("->");
            let is_in_name =
                |at, next: char| begins_word(next) || is_hyphen(at) || !(next.is_ascii() || next.is_whitespace());
            text.char_indices().find(|&(at, next)| !is_in_name(at, next)).map(|(at, _)| at)
        }
        sign => sign.map(char::len_utf8),
    };
    &text[..length.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_xpath_ends_where_the_pattern_goes_on() {
        for (xpath, rest) in [
            ("$a > 5", " before pay"),
            ("$before = 'x before y' and $a/within/at", " leads to b"),
            ("$a * 2 div $b mod 3 = $c/*", " within PT1H"),
            ("contains($a, ')') or $a[b | c]", ", other"),
            ("$a/b | $a/c", " | other"),
            ("$a-b > 1", ") at most once"),
            ("$a", "-> b"),
            ("$a = 'open", ""),
        ] {
            assert_eq!(xpath_length(&format!("{xpath}{rest}"), Followed::ByPattern), xpath.len(), "{xpath}");
        }
        assert_eq!(xpath_length("$a | b before (c)) & d", Followed::ByBracket), "$a | b before (c)".len());
    }
}
