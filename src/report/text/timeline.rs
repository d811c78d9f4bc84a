//! Where the time of a run goes, in a few lines however long the run is.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::snippet::Palette;
use crate::report::escape::printable;
use crate::report::timeline::Timeline;
use crate::words;

const SHARES: usize = 8;
const RESOURCES: usize = 3;
const WAITS_FOR_EACH: usize = 2;

/// Its part of the run, its time, what happens, and the line where there is one.
pub fn share_rows(timeline: &Timeline) -> Vec<(String, String, String, usize)> {
    let row = |seconds, what, line| (timeline.percentage(seconds), words::duration(seconds), what, line);
    let (largest, others) = timeline.shares(SHARES);
    let mut rows = Vec::from_iter(largest.iter().map(|share| row(share.seconds, share.activity(), share.first.line)));
    if !others.is_empty() {
        let steps = words::count(others.iter().map(|share| share.count).sum::<usize>(), "other step");
        rows.push(row(others.iter().map(|share| share.seconds).sum(), steps, 0));
    }
    rows
}

/// For each of the resources that matter most: a summary, and its longest waits.
pub fn wait_rows(timeline: &Timeline) -> Vec<(String, Vec<String>)> {
    let (queues, mut rows) = (timeline.queues(), Vec::new());
    for queue in queues.iter().take(RESOURCES) {
        rows.push((queue.summary(), queue.0.iter().take(WAITS_FOR_EACH).map(|wait| wait.sentence()).collect()));
    }
    if queues.len() > RESOURCES {
        rows.push((format!("Waits for {}", words::count(queues.len() - RESOURCES, "other place")), Vec::new()));
    }
    rows
}

pub fn write_timeline(out: &mut dyn Write, palette: Palette, timeline: &Timeline) -> fmt::Result {
    let Palette { strong, faint, .. } = palette;
    let rows = share_rows(timeline);
    let time_width = rows.iter().map(|row| row.1.len()).max().unwrap_or(0);
    let width = rows.iter().map(|row| printable(&row.2).width()).max().unwrap_or(0).min(72);
    writeln!(out, "  {strong}Where the time goes, along the critical path:{strong:#}")?;
    for (share, time, what, line) in &rows {
        let what = printable(what);
        write!(out, "   {share:>5}  {time:>time_width$}  {what}")?;
        if *line > 0 {
            write!(out, "{}  {faint}line {line}{faint:#}", " ".repeat(width.saturating_sub(what.width())))?;
        }
        writeln!(out)?;
    }
    for (summary, longest) in wait_rows(timeline) {
        writeln!(out, "  {strong}{}{}{strong:#}", printable(&summary), if longest.is_empty() { "" } else { ":" })?;
        longest.iter().try_for_each(|wait| writeln!(out, "    {}", printable(wait)))?;
    }
    Ok(())
}
