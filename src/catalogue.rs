//! What each diagnostic code means. The manual's tables are the one list of them.

use std::sync::LazyLock;

use crate::diagnostic::{Diagnostic, Fallible, Severity};
use crate::options::Check;
use crate::source::Span;

const MANUAL: &str = include_str!("../docs/diagnostics.md");
/// These say that a model was not checked, so nothing may hide them.
const UNFINISHED: [&str; 2] = ["incomplete", "interrupted"];

pub struct Code {
    pub name: &'static str,
    pub severity: Severity,
    pub cause: String,
    pub fix: String,
}

static CODES: LazyLock<Vec<Code>> = LazyLock::new(|| {
    let sections = MANUAL.split("\n## ").skip(1).zip([Severity::Error, Severity::Warning, Severity::Note]);
    sections.flat_map(|(section, severity)| section.lines().filter_map(move |line| row(line, severity))).collect()
});

fn row(line: &'static str, severity: Severity) -> Option<Code> {
    let (name, rest) = line.strip_prefix("| `")?.strip_suffix(" |")?.split_once("` | ")?;
    let (cause, fix) = rest.split_once(" | ")?;
    Some(Code { name, severity, cause: without_links(cause), fix: without_links(fix) })
}

/// `[a limit](limits.md)` as "a limit".
fn without_links(mut markdown: &str) -> String {
    let mut text = String::new();
    while let Some((before, after)) = markdown.split_once("](") {
        text.extend(before.rsplit_once('[').map_or([before, ""], <[&str; 2]>::from));
        markdown = after.split_once(')').map_or("", |(_, rest)| rest);
    }
    text + markdown
}

pub fn code(name: &str) -> Option<&'static Code> {
    CODES.iter().find(|code| code.name == name)
}

/// The warnings and notes whose severity is the user's choice.
pub fn adjustable() -> impl Iterator<Item = &'static str> + Clone {
    CODES.iter().filter(|code| code.severity != Severity::Error && !UNFINISHED.contains(&code.name)).map(|it| it.name)
}

/// Dead transitions are a warning too, though they come from a check. `error_code` is for any other name.
pub fn require_allowable(name: &str, span: &Span, error_code: &str) -> Fallible<()> {
    let allowable = adjustable().chain([Check::NoDeadTransitions.name()]);
    if allowable.clone().any(|known| known == name) {
        return Ok(());
    }
    let error = |message| Diagnostic::error(error_code, message).at(span);
    if Check::named(name).is_ok() {
        let help = "to let a known violation pass, use `--baseline`, or lower the check's severity in gwcheck.toml";
        return error(format!("`{name}` is a check, and only warnings and notes can be allowed")).help(help).fail();
    }
    if code(name).is_some() {
        return error(format!("`{name}` cannot be allowed, because the model is then not checked")).fail();
    }
    error(format!("there is no warning or note `{name}`"))
        .help("a report gives the code in brackets, as in `warning[isolated-place]`")
        .suggest(name, allowable)
        .fail()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_manual_is_read() {
        assert_eq!(CODES.len(), MANUAL.lines().filter(|line| line.starts_with("| `")).count());
        let limit = code("input-limit").unwrap();
        assert_eq!((limit.severity, &*limit.cause), (Severity::Error, "The input exceeds a limit"));
        assert_eq!(code("isolated-place").unwrap().severity, Severity::Warning);
        assert_eq!(code("assumption").unwrap().severity, Severity::Note);
    }
}
