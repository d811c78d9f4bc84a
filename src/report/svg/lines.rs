//! Fits names, conditions and values into the lines of a node.

use unicode_width::UnicodeWidthChar;

use crate::report::escape::printable;

/// In characters of the fixed-width font.
const LINE_WIDTH: usize = 30;
/// A longer name is shortened.
const LONGEST_NAME: usize = 3 * LINE_WIDTH;
/// What stays of it at each end, and on each side of a position at which another name differs.
const KEPT: usize = 10;

/// Breaks after a space or a mark where it can, so that a number stays whole. Nothing is left out.
pub fn wrap(text: &str) -> Vec<String> {
    let (mut lines, mut width) = (Vec::<String>::new(), LINE_WIDTH);
    let text = printable(text);
    for word in words(&text) {
        if width + word.trim_end().chars().map(columns).sum::<usize>() > LINE_WIDTH {
            lines.push(String::new());
            width = 0;
        }
        for character in word.chars() {
            if width + columns(character) > LINE_WIDTH && character != ' ' {
                lines.push(String::new());
                width = 0;
            }
            lines.last_mut().expect("the first word opens a line").push(character);
            width += columns(character);
        }
    }
    lines
}

fn columns(character: char) -> usize {
    character.width().unwrap_or(0).max(1)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let is_break =
            |&(at, mark): &(usize, &str)| mark != "." || !rest[at + 1..].starts_with(|c: char| c.is_ascii_digit());
        let end =
            rest.match_indices([' ', '.', '_', '/', '>', '#']).find(is_break).map_or(rest.len(), |(at, _)| at + 1);
        let word;
        (word, rest) = rest.split_at(end);
        (!word.is_empty()).then_some(word)
    })
}

/// A very long name keeps its ends, and each part in which it differs from another.
pub fn shorten(names: &[&str]) -> Vec<String> {
    let spelt = Vec::from_iter(names.iter().map(|name| Vec::from_iter(printable(name).chars())));
    let mut order = Vec::from_iter((0..names.len()).filter(|&index| spelt[index].len() > LONGEST_NAME));
    order.sort_by_key(|&index| &spelt[index]);
    // In this order, two names have in common what all neighbours between them have.
    let common = |pair: &[usize]| spelt[pair[0]].iter().zip(&spelt[pair[1]]).take_while(|(a, b)| a == b).count();
    let commons = Vec::from_iter(order.windows(2).map(common));
    let mut shortened = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
    for (position, &index) in order.iter().enumerate() {
        let name = &spelt[index];
        let (earlier, later) = commons.split_at(position);
        let mut forks =
            [running_minima(earlier.iter().rev()), running_minima(later.iter()), vec![0, name.len()]].concat();
        forks.sort_unstable();
        let (mut text, mut end) = (String::new(), 0);
        for fork in forks {
            let from = fork.saturating_sub(KEPT).max(end);
            text.extend((from > end).then_some('…'));
            end = (fork + KEPT).min(name.len());
            text.extend(&name[from..end]);
        }
        shortened[index] = text;
    }
    shortened
}

fn running_minima<'n>(numbers: impl Iterator<Item = &'n usize>) -> Vec<usize> {
    let mut minima = Vec::new();
    for &number in numbers {
        if minima.last().is_none_or(|&least| number < least) {
            minima.push(number);
        }
    }
    minima
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_nothing_and_keep_numbers_whole() {
        let text = "1234567.125, 'a rather long text', 2.5e3 and 4711000000000000";
        let lines = wrap(text);
        assert_eq!(lines.concat(), text);
        assert_eq!(lines, ["1234567.125, 'a rather long ", "text', 2.5e3 and ", "4711000000000000"]);
        assert_eq!(wrap(&"x".repeat(61)).len(), 3);
        assert!(wrap("").is_empty());
    }

    #[test]
    fn shortened_names_still_differ() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let name = |_| {
                let mut name = vec!['a'; 300];
                (0..random.usize(..3)).for_each(|_| name[random.usize(..300)] = random.char('b'..='z'));
                String::from_iter(name)
            };
            let names = std::collections::BTreeSet::from_iter((0..6).map(name));
            let short = shorten(&Vec::from_iter(names.iter().map(String::as_str)));
            assert!(short.iter().all(|name| name.chars().count() < 130), "{short:?}");
            assert_eq!(std::collections::BTreeSet::from_iter(&short).len(), names.len(), "{short:?}");
        }
    }
}
