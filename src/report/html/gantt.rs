//! A run as a Gantt chart, with a row for each step that takes time or waits. Positions are
//! percentages, so the chart fits any width, and it needs no script.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::markup::{prose, text};
use crate::report::text::{share_rows, wait_rows};
use crate::report::timeline::{Segment, SegmentKind, Timeline, Wait};
use crate::words;

pub const STYLE: &str = include_str!("../assets/gantt.css");
/// Of more steps, those on the critical path and the longest are drawn.
const MAX_ROWS: usize = 2000;
/// With more rows, the chart opens as an overview without names.
const NAMED_ROWS: usize = 40;
/// A deadline that is later than this many times the run would leave no room for the run.
const MAX_SCALE: f64 = 3.0;
/// Their labels fit on a phone.
const MAX_TICKS: f64 = 4.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

#[derive(Default)]
struct Row<'t> {
    name: &'t str,
    /// Each with whether it is on the critical path.
    segments: Vec<(&'t Segment, bool)>,
    wait: Option<&'t Wait>,
}

impl Row<'_> {
    fn is_critical(&self) -> bool {
        self.segments.iter().any(|segment| segment.1) || self.wait.is_some_and(|wait| wait.critical)
    }

    fn seconds(&self) -> f64 {
        self.segments.iter().map(|segment| segment.0.seconds()).sum()
    }
}

/// In the order in which the steps fire or start, and how many were left out.
fn rows(timeline: &Timeline) -> (Vec<Row<'_>>, usize) {
    let mut by_step: BTreeMap<usize, Row> = BTreeMap::new();
    for (segments, is_critical) in [(&timeline.critical_path, true), (&timeline.off_path, false)] {
        for segment in segments.iter().filter(|segment| segment.seconds() > 0.0) {
            let row = by_step.entry(segment.step).or_default();
            row.name = &segment.transition;
            row.segments.push((segment, is_critical));
        }
    }
    for wait in &timeline.waits {
        let row = by_step.entry(wait.step).or_default();
        (row.name, row.wait) = (&wait.transition, Some(wait));
    }
    let (left_out, mut rows) = (by_step.len().saturating_sub(MAX_ROWS), Vec::from_iter(by_step));
    rows.sort_by(|(_, a), (_, b)| b.is_critical().cmp(&a.is_critical()).then(b.seconds().total_cmp(&a.seconds())));
    rows.truncate(MAX_ROWS);
    rows.sort_by_key(|(step, _)| *step);
    (rows.into_iter().map(|(_, row)| row).collect(), left_out)
}

/// The time that the chart's width stands for.
#[derive(Clone, Copy)]
struct Scale(f64);

impl Scale {
    fn percent(self, seconds: f64) -> String {
        format!("{:.2}%", (100.0 * seconds / self.0).clamp(0.0, 100.0))
    }

    /// A round time between two ticks.
    fn tick(self) -> f64 {
        let decimal =
            |unit: f64, powers| (0..powers).flat_map(move |n| [1.0, 2.0, 5.0].map(|k| k * unit * 10f64.powi(n)));
        let of_sixty = [1.0, MINUTE].into_iter().flat_map(|unit| [1.0, 2.0, 5.0, 10.0, 15.0, 30.0].map(|k| k * unit));
        let hours = [1.0, 2.0, 3.0, 6.0, 12.0].map(|k| k * HOUR);
        let mut round = decimal(0.001, 3).chain(of_sixty).chain(hours).chain(decimal(DAY, 9));
        round.find(|tick| tick * MAX_TICKS >= self.0).unwrap_or(self.0)
    }

    fn bar(self, class: &str, from: f64, to: f64, title: &str) -> String {
        let (left, width, since) = (self.percent(from), self.percent(to - from), words::duration(from));
        let title = text(&title.replace('`', ""));
        format!(r#"<i class="{class}" style="left:{left};width:{width}" title="After {since}, {title}"></i>"#)
    }
}

pub fn write_timeline(out: &mut dyn Write, timeline: &Timeline) -> fmt::Result {
    write_chart(out, timeline)?;
    writeln!(out, r#"<table class="shares"><caption>Where the time goes, along the critical path</caption>"#)?;
    for (share, time, what, line) in share_rows(timeline) {
        let line = if line > 0 { format!(" <small>line&nbsp;{line}</small>") } else { String::new() };
        write!(out, r#"<tr><td class="number">{}</td><td class="number">{time}</td>"#, text(&share))?;
        writeln!(out, "<td>{}{line}</td></tr>", prose(&what))?;
    }
    writeln!(out, "</table>")?;
    for (summary, longest) in wait_rows(timeline) {
        let items: String = longest.iter().map(|wait| format!("<li>{}</li>", prose(wait))).collect();
        writeln!(out, r#"<p><b>{}</b></p><ul class="waits">{items}</ul>"#, prose(&summary))?;
    }
    Ok(())
}

fn write_chart(out: &mut dyn Write, timeline: &Timeline) -> fmt::Result {
    let ((rows, left_out), seconds) = (rows(timeline), timeline.seconds());
    let deadline = timeline.deadline_seconds.filter(|&deadline| deadline <= MAX_SCALE * seconds);
    let scale = Scale(seconds.max(deadline.unwrap_or(0.0)));
    let (tick, checked) = (scale.tick(), if rows.len() <= NAMED_ROWS { " checked" } else { "" });
    let critical = rows.iter().filter(|row| row.is_critical()).count();
    let sizes = format!("--all:{};--critical:{critical};--tick:{}", rows.len(), scale.percent(tick));
    writeln!(
        out,
        r#"<figure class="gantt" style="{sizes}" aria-label="The run as a Gantt chart"><div class="views">"#
    )?;
    writeln!(out, r#"<label><input type="checkbox" class="with-names"{checked}> Names</label>"#)?;
    writeln!(out, r#"<label><input type="checkbox" class="path-only"> Only the critical path</label></div>"#)?;
    write!(out, r#"<div class="chart" tabindex="0"><div class="sheet"><div class="axis">"#)?;
    // A label needs room to its right.
    for time in (0..MAX_TICKS as u8).map(|n| f64::from(n) * tick).filter(|&time| time < 0.85 * scale.0) {
        let label = if time == 0.0 { "0".into() } else { words::duration(time) };
        write!(out, r#"<span style="left:{}">{label}</span>"#, scale.percent(time))?;
    }
    writeln!(out, r#"</div><div class="rows">"#)?;
    rows.iter().try_for_each(|row| write_row(out, timeline, row, scale))?;
    if let Some(deadline) = deadline {
        write!(out, r#"<hr class="deadline" style="left:{}">"#, scale.percent(deadline))?;
    }
    writeln!(out, "</div></div></div>")?;
    write_legend(out, timeline, deadline.is_some(), left_out)?;
    writeln!(out, "</figure>")
}

fn write_row(out: &mut dyn Write, timeline: &Timeline, row: &Row, scale: Scale) -> fmt::Result {
    let (class, name) = (if row.is_critical() { r#" class="on-path""# } else { "" }, text(&words::brief(row.name)));
    write!(out, r#"<div{class}><span title="{name}">{name}</span>"#)?;
    if let Some(wait) = row.wait {
        out.write_str(&scale.bar("wait", wait.from_seconds, wait.to_seconds, &wait.sentence()))?;
    }
    for &(segment, is_critical) in &row.segments {
        let kind = if segment.kind == SegmentKind::Operation { "work" } else { "pause" };
        let class = if is_critical { format!("{kind} critical") } else { kind.into() };
        let (time, share) = (words::duration(segment.seconds()), timeline.percentage(segment.seconds()));
        let title = format!("{}: {time}, {share} of the run", segment.activity());
        out.write_str(&scale.bar(&class, segment.from_seconds, segment.to_seconds, &title))?;
    }
    writeln!(out, "</div>")
}

fn write_legend(out: &mut dyn Write, timeline: &Timeline, shows_deadline: bool, left_out: usize) -> fmt::Result {
    let mut segments = timeline.critical_path.iter().chain(&timeline.off_path);
    let has_pause = segments.any(|segment| segment.kind != SegmentKind::Operation && segment.seconds() > 0.0);
    let keys = [
        (true, "work critical", "critical path"),
        (!timeline.off_path.is_empty(), "work", "other steps"),
        (has_pause, "pause", "wait for a timer or event"),
        (!timeline.waits.is_empty(), "wait", "wait for a resource"),
    ];
    write!(out, r#"<figcaption class="soft">"#)?;
    for (_, class, meaning) in keys.into_iter().filter(|key| key.0) {
        write!(out, r#"<span><i class="{class}"></i>{meaning}</span>"#)?;
    }
    match timeline.deadline_seconds.map(words::duration) {
        Some(time) if shows_deadline => write!(out, r#"<span><i class="limit"></i>deadline: {time}</span>"#)?,
        Some(time) => write!(out, "<span>The deadline of {time} is far to the right.</span>")?,
        None => {}
    }
    if left_out > 0 {
        write!(out, "<span>The JSON report has {} more.</span>", words::count(left_out, "step"))?;
    }
    writeln!(out, "</figcaption>")
}
