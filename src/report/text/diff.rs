//! What has changed, for people.

use std::fmt::{self, Write};

use super::snippet::Palette;
use crate::report::diff::{Change, Diff, ModelDiff, WorstCase};
use crate::report::escape::printable;
use crate::report::{Status, Verdict};
use crate::words;

pub fn write_diff(diff: &Diff, palette: Palette, out: &mut dyn Write) -> fmt::Result {
    for model in &diff.models {
        let standing = match (model.status.old, model.status.new) {
            (None, Some(status)) => format!("added, {}", status.name()),
            (Some(_), None) => "removed".into(),
            (Some(old), Some(new)) if old == new => format!("still {}", new.name()),
            _ => arrow(&model.status, Status::name, ""),
        };
        writeln!(out, "{}{}{:#}: {standing}", palette.strong, printable(&model.title), palette.strong)?;
        write_rows(out, palette, &rows(model))?;
        writeln!(out)?;
    }
    let total = words::count(diff.models.len() + diff.unchanged, "model");
    if diff.models.is_empty() {
        return writeln!(out, "{total}: no verdict, finding or worst-case time has changed");
    }
    let new = words::count(diff.models.iter().map(|model| model.new_findings.len()).sum::<usize>(), "new finding");
    let mended = diff.models.iter().map(|model| model.mended.len() as u64).sum::<u64>();
    writeln!(
        out,
        "{total}: {} changed, with {new} and {} mended",
        words::number(diff.models.len() as u64),
        words::number(mended)
    )
}

/// A word, a name and a sentence.
pub type Row<'r> = (&'r str, &'r str, String);

pub fn write_rows(out: &mut dyn Write, palette: Palette, rows: &[Row]) -> fmt::Result {
    let width = rows.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0);
    for (word, name, text) in rows {
        let style = palette.of(word);
        writeln!(out, "  {style}{word:8}{style:#}  {:width$}  {}", printable(name), printable(text))?;
    }
    Ok(())
}

fn rows(model: &ModelDiff) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for change in &model.verdicts {
        rows.push(("verdict", &*change.name, arrow(&change.verdict, Verdict::name, "not checked")));
    }
    if let Some(cases) = &model.cases {
        rows.push(("cases", "decided for", arrow(cases, words::number, "1")));
    }
    if let Some(time) = &model.worst_case {
        rows.push(("time", "worst case", arrow(time, WorstCase::in_words, "not known")));
    }
    for finding in &model.new_findings {
        let place = finding.location.as_ref().map_or(String::new(), |at| format!(" ({}:{})", at.file, at.line));
        rows.push(("new", &finding.name, format!("{}{place}", finding.message)));
    }
    rows.extend(model.mended.iter().map(|mended| ("mended", &*mended.name, mended.message.clone())));
    rows
}

fn arrow<T: Copy, S: Into<String>>(change: &Change<T>, name: impl Fn(T) -> S, absent: &str) -> String {
    [change.old, change.new].map(|side| side.map_or(absent.into(), |it| name(it).into())).join(" -> ")
}
