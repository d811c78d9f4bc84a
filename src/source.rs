//! The text of input files, and positions in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::budget::checkpoint;

/// Characters of a line that a report shows on each side of the marked text.
const CONTEXT: usize = 90;
const LONGEST_MARK: usize = 110;

/// The same on every machine, and different for any other list of texts.
pub fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let add = |hash: Sha256, text: &str| hash.chain_update((text.len() as u64).to_le_bytes()).chain_update(text);
    texts.into_iter().fold(Sha256::new(), add).finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

pub struct Source {
    pub path: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    digest: OnceLock<String>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), line_starts: OnceLock::new(), digest: OnceLock::new() })
    }

    /// Of its text. Many nets may share one file, so it is kept.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| digest([self.text.as_str()]))
    }

    pub fn span(self: &Arc<Self>, bytes: Range<usize>) -> Span {
        checkpoint();
        Span { source: Arc::clone(self), bytes }
    }

    /// The position of a line and column, both counted from 1.
    pub fn point(self: &Arc<Self>, line: usize, column: usize) -> Span {
        let start = self.line_starts().get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let offset = start + prefix(&self.text[start..], column.saturating_sub(1)).len();
        self.span(offset..offset)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            let ends = ends.filter(|&at| !self.text[at..].starts_with("\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    bytes: Range<usize>,
}

impl Span {
    /// Stands for text that is in no file, such as a command-line flag.
    pub fn detached(origin: &str, text: &str) -> Self {
        Source::new(origin, text).span(0..text.len())
    }

    /// Some bytes of the `text` that is written here; all of it, if escapes make the two differ.
    pub fn part(&self, text: &str, bytes: Range<usize>) -> Self {
        let offset = self.source.text.get(self.bytes.clone()).and_then(|written| written.find(text));
        offset
            .map(|offset| self.bytes.start + offset)
            .map_or(self.clone(), |start| self.source.span(start + bytes.start..start + bytes.end))
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.bytes.clone()).unwrap_or("")
    }

    pub fn whole_file(&self) -> &str {
        &self.source.text
    }

    pub fn file_digest(&self) -> &str {
        self.source.digest()
    }

    pub fn file(&self) -> &str {
        &self.source.path
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    pub fn offset(&self) -> usize {
        self.bytes.start
    }

    /// Of a position in the same file.
    pub fn offset_of(&self, location: &Location) -> usize {
        self.source.point(location.line, location.column).offset()
    }

    pub fn contains(&self, offset: usize) -> bool {
        self.bytes.contains(&offset)
    }

    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.bytes.start)
    }

    pub fn locate(&self) -> Location {
        checkpoint();
        let text = &self.source.text;
        let line = self.line();
        let (before, rest) = text.split_at_checked(self.bytes.start).unwrap_or((text, ""));
        let before = before.get(self.source.line_starts()[line - 1]..).unwrap_or("");
        let rest = prefix(rest, LONGEST_MARK + CONTEXT).split(['\n', '\r']).next().unwrap_or("");
        let marked = prefix(rest.get(..self.bytes.len()).unwrap_or(rest), LONGEST_MARK);
        let column = before.chars().count() + 1;
        let hidden = prefix(before, (column - 1).saturating_sub(CONTEXT)).len();
        let start = if hidden > 0 { format!("…{}", &before[hidden..]) } else { before.trim_start().into() };
        let excerpt = [&start, marked, prefix(&rest[marked.len()..], CONTEXT).trim_end()];
        let end = (marked.len() < self.bytes.len()).then(|| self.end());
        Location { file: self.source.path.clone(), line, column, excerpt: excerpt.map(String::from), end }
    }

    fn end(&self) -> (usize, usize) {
        let line = self.source.line_starts().partition_point(|&start| start <= self.bytes.end);
        let before = self.source.text.get(self.source.line_starts()[line - 1]..self.bytes.end);
        (line, before.unwrap_or("").chars().count() + 1)
    }
}

fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// A position in an input file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The path of the file, as it was given.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// The text before, at and after the position, so that a report stands without its files.
    pub(crate) excerpt: [String; 3],
    /// Where the marked text goes on past the excerpt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    end: Option<(usize, usize)>,
}

impl Location {
    /// The line and column just after the marked text.
    pub(crate) fn end(&self) -> (usize, usize) {
        self.end.unwrap_or((self.line, self.column + self.excerpt[1].chars().count()))
    }

    /// Rather than in a flag.
    pub(crate) fn is_in_a_file(&self) -> bool {
        !self.file.starts_with("--")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_counts_once() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("a{end}b{end}  é<c/>!{end}");
            let at = text.find('<').unwrap();
            let location = Source::new("f", text).span(at..at + 4).locate();
            assert_eq!((location.line, location.column), (3, 4));
            assert_eq!(location.excerpt, ["é", "<c/>", "!"]);
        }
    }
}
