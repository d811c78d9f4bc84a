//! Shows lines of a file with remarks under them, in the manner of rustc.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::report::escape::printable;
use crate::source::Location;

/// The default is plain text.
#[derive(Clone, Copy, Default)]
pub struct Palette {
    pub bad: Style,
    pub doubtful: Style,
    pub good: Style,
    pub frame: Style,
    pub strong: Style,
    pub faint: Style,
}

impl Palette {
    pub fn coloured() -> Self {
        let [bad, doubtful, good, frame] = [AnsiColor::Red, AnsiColor::Yellow, AnsiColor::Green, AnsiColor::Blue]
            .map(|colour| colour.on_default().bold());
        Self { bad, doubtful, good, frame, strong: Style::new().bold(), faint: Style::new().dimmed() }
    }

    /// For a status, a severity, the outcome of a check or the standing of a finding.
    pub fn of(self, word: &str) -> Style {
        match word {
            "ok" | "holds" | "mended" => self.good,
            "violated" | "error" | "new" => self.bad,
            "warning" | "unknown" => self.doubtful,
            "known" | "allowed" => self.faint,
            _ => self.frame,
        }
    }
}

pub fn write_snippets(
    out: &mut dyn Write,
    palette: Palette,
    accent: Style,
    labels: &[(&Location, &str)],
) -> fmt::Result {
    let frame = palette.frame;
    let gutter = labels.iter().map(|(location, _)| location.line.to_string().len()).max().unwrap_or(0).max(3);
    let mut previous: Option<&Location> = None;
    for &(location, remark) in labels {
        if previous.is_none_or(|previous| previous.file != location.file) {
            let Location { file, line, column, .. } = location;
            writeln!(out, "{:gutter$}{frame}-->{frame:#} {}:{line}:{column}", "", printable(file))?;
        }
        previous = Some(location);
        if location.excerpt.iter().all(String::is_empty) {
            continue;
        }
        let [before, marked, after] =
            location.excerpt.each_ref().map(|text| printable(&text.replace('\t', " ")).into_owned());
        writeln!(out, "{:gutter$} {frame}|{frame:#}", "")?;
        writeln!(out, "{frame}{:>gutter$} |{frame:#} {before}{marked}{after}", location.line)?;
        let underline = format!("{} {}", "^".repeat(marked.width().max(1)), printable(remark));
        let indent = " ".repeat(before.width());
        writeln!(out, "{:gutter$} {frame}|{frame:#} {indent}{accent}{}{accent:#}", "", underline.trim_end())?;
    }
    Ok(())
}
