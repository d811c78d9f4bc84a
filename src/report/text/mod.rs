//! The report for people.

mod diff;
mod overview;
mod snippet;
mod timeline;
mod trace;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use anstyle::Style;

pub use self::diff::write_diff;
use self::diff::{Row, write_rows};
use self::overview::is_known;
pub use self::overview::{abridged, exploration_rows, figures};
pub use self::snippet::Palette;
use self::snippet::write_snippets;
use self::timeline::write_timeline;
pub use self::timeline::{share_rows, wait_rows};
use self::trace::write_trace;
pub use self::trace::{sentence, shown};
use super::escape::printable;
use super::{CheckReport, Evidence, Finding, ModelReport, Report, Status, Verdict};
use crate::diagnostic::{Diagnostic, Novelty, Severity};
use crate::words;

pub fn write_text(report: &Report, palette: Palette, out: &mut dyn Write) -> fmt::Result {
    let mut writer = Writer { out, palette };
    let is_batch = report.models.len() != 1;
    for model in report.models.iter().filter(|model| !is_batch || !model.is_unchecked()) {
        let has_news = Finding::all(model).iter().any(|finding| finding.novelty != Some(Novelty::Known));
        writer.heading(model)?;
        if !is_batch || has_news || model.bounds().is_some() || model.summaries().next().is_some() {
            writer.details(model, !is_batch)?;
        } else {
            writer.standing(model)?;
            for note in model.diagnostics.iter().filter(|it| it.severity == Severity::Note && !is_known(it.baseline)) {
                writeln!(writer.out, "  note: {}", printable(&note.message))?;
            }
        }
        if is_batch && has_news {
            writeln!(writer.out)?;
        }
    }
    if is_batch {
        writer.summary(report)?;
    }
    let Some(summary) = report.baseline_summary() else { return Ok(()) };
    writeln!(writer.out, "{}Against the baseline: {summary}", if is_batch { "" } else { "\n" })
}

/// What the text report says about one check, without colour.
pub fn check_text(check: &CheckReport) -> String {
    plain(|writer| check.findings().try_for_each(|evidence| writer.evidence(check, evidence, &[])))
}

pub fn diagnostic_text(diagnostic: &Diagnostic) -> String {
    plain(|writer| writer.diagnostic(diagnostic))
}

fn says_the_same(one: &Evidence, other: &Evidence) -> bool {
    (&one.message, &one.labels, &one.notes, &one.help, &one.trace)
        == (&other.message, &other.labels, &other.notes, &other.help, &other.trace)
}

fn plain(write: impl FnOnce(&mut Writer) -> fmt::Result) -> String {
    let mut text = String::new();
    let _ = write(&mut Writer { out: &mut text, palette: Palette::default() });
    text.trim_start().into()
}

/// Later causes of one violation are shown without their steps.
const CAUSES_IN_FULL: usize = 3;
const FOLDED: &str = "from this cause on the steps are left out; `--format html` and `--format json` have them";

struct Writer<'w> {
    out: &'w mut dyn Write,
    palette: Palette,
}

impl Writer<'_> {
    fn heading(&mut self, model: &ModelReport) -> fmt::Result {
        let (Palette { strong, faint, .. }, style) = (self.palette, self.palette.of(model.status.name()));
        write!(self.out, "{strong}{}{strong:#}: {style}{}{style:#}", printable(&model.title()), model.status.name())?;
        if model.gate() == Status::Ok && model.status != Status::Ok {
            write!(self.out, ", as known")?;
        }
        if model.status != Status::Error {
            write!(self.out, " {faint}({}){faint:#}", figures(model))?;
        }
        writeln!(self.out)
    }

    fn details(&mut self, model: &ModelReport, with_slowest_run: bool) -> fmt::Result {
        for (name, value) in exploration_rows(model) {
            writeln!(self.out, "  {name:13}  {}", printable(&value))?;
        }
        let width = model.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
        for (index, check) in model.checks.iter().enumerate() {
            let repeats = index > 0 && model.checks[index - 1].evidence.message == check.evidence.message;
            let message = if repeats { "for the same reason" } else { &check.evidence.message };
            let (style, verdict) = (self.palette.of(check.outcome()), check.outcome());
            let (name, message) = (printable(&check.name), printable(message));
            write!(self.out, "  {style}{verdict:8}{style:#}  {name:width$}  {message}")?;
            if let Some(basis) = check.basis() {
                let faint = self.palette.faint;
                write!(self.out, " {faint}({}){faint:#}", printable(&basis))?;
            }
            writeln!(self.out)?;
        }
        for (topic, summary) in model.summaries() {
            writeln!(self.out, "  {:8}  {topic:width$}  {}", "", printable(&summary))?;
        }
        self.standing(model)?;
        if model.fails_on_warnings() && model.gate() == Status::Violated {
            writeln!(self.out, "  With --strict, the warnings below fail the run.")?;
        }
        let mut shown = Vec::<&Evidence>::new();
        let with = |verdict| model.checks.iter().filter(move |check| check.verdict == verdict && !check.is_allowed());
        let witnesses = with(Verdict::Holds).filter(|check| check.evidence.trace.is_some());
        for check in with(Verdict::Violated).chain(with(Verdict::Unknown)).chain(witnesses) {
            for (index, evidence) in check.findings().filter(|evidence| !is_known(evidence.baseline)).enumerate() {
                if index >= CAUSES_IN_FULL {
                    let notes = evidence
                        .notes
                        .iter()
                        .cloned()
                        .chain([FOLDED.into()].into_iter().filter(|_| index == CAUSES_IN_FULL));
                    let folded = Evidence { trace: None, help: None, notes: notes.collect(), ..evidence.clone() };
                    self.evidence(check, &folded, &[])?;
                } else if check.verdict == Verdict::Violated
                    || !shown.iter().any(|other| says_the_same(other, evidence))
                {
                    // Checks that are undecided for one reason need it only once.
                    self.evidence(check, evidence, &shown)?;
                    shown.push(evidence);
                }
            }
        }
        // A late run has said where the time goes.
        if with_slowest_run && shown.iter().all(|evidence| evidence.timeline.is_none()) {
            self.slowest_run(model)?;
        }
        let news = model.diagnostics.iter().filter(|it| it.severity == Severity::Note || !is_known(it.baseline));
        abridged(news).iter().try_for_each(|diagnostic| self.diagnostic(diagnostic))
    }

    /// A line for each finding that is compared with a baseline, and for each kind that is allowed.
    fn standing(&mut self, model: &ModelReport) -> fmt::Result {
        let (findings, mut rows) = (Finding::all(model), Vec::<Row>::new());
        for novelty in [Novelty::New, Novelty::Known] {
            let alike = findings.iter().filter(|finding| finding.novelty == Some(novelty));
            rows.extend(alike.map(|finding| (novelty.name(), &*finding.name, finding.message.clone())));
        }
        let mended = model.baseline.iter().flat_map(|comparison| &comparison.mended);
        rows.extend(mended.map(|mended| ("mended", &*mended.name, mended.message.clone())));
        let mut allowed = BTreeMap::<_, usize>::new();
        for entry in &model.allowed {
            *allowed.entry((&*entry.diagnostic.code, &entry.reason)).or_default() += 1;
        }
        let reason =
            |reason: &String, count| if count > 1 { format!("{reason} ({count} times)") } else { reason.clone() };
        rows.extend(allowed.into_iter().map(|((code, text), count)| ("allowed", code, reason(text, count))));
        write_rows(self.out, self.palette, &rows)
    }

    fn slowest_run(&mut self, model: &ModelReport) -> fmt::Result {
        let Some(Evidence { message, timeline: Some(timeline), .. }) = model.slowest() else { return Ok(()) };
        self.title(self.palette.frame, "time", message)?;
        write_timeline(self.out, self.palette, timeline)
    }

    fn title(&mut self, style: Style, kind: &str, message: &str) -> fmt::Result {
        let strong = self.palette.strong;
        writeln!(self.out, "\n{style}{}{style:#}{strong}: {}{strong:#}", printable(kind), printable(message))
    }

    fn footer(&mut self, kind: &str, text: &str) -> fmt::Result {
        let Palette { frame, strong, .. } = self.palette;
        writeln!(self.out, "    {frame}={frame:#} {strong}{kind}{strong:#}: {}", printable(text))
    }

    fn evidence(&mut self, check: &CheckReport, evidence: &Evidence, shown: &[&Evidence]) -> fmt::Result {
        let (style, kind) = match check.verdict {
            Verdict::Unknown => (self.palette.doubtful, "unknown".into()),
            Verdict::Holds => (self.palette.good, format!("witness[{}]", check.name)),
            _ => (self.palette.of(check.severity.name()), format!("{}[{}]", check.severity.name(), check.name)),
        };
        let is_same_run = |other: &&Evidence| {
            other.trace.is_some()
                && (&other.trace, &other.inputs, other.loop_from)
                    == (&evidence.trace, &evidence.inputs, evidence.loop_from)
        };
        let twin = shown.iter().copied().find(is_same_run);
        if twin.is_some_and(|twin| twin.labels == evidence.labels && twin.timeline == evidence.timeline) {
            // Its line in the table says all that is new.
            return Ok(());
        }
        self.title(style, &kind, &evidence.message)?;
        write_trace(self.out, self.palette, evidence)?;
        evidence.timeline.iter().try_for_each(|timeline| write_timeline(self.out, self.palette, timeline))?;
        let labels: Vec<_> = evidence.labels.iter().map(|label| (&label.location, label.message.as_str())).collect();
        write_snippets(self.out, self.palette, style, &labels)?;
        evidence.notes.iter().try_for_each(|note| self.footer("note", note))?;
        evidence.help.iter().try_for_each(|help| self.footer("help", help))?;
        for settings in evidence.settings.iter() {
            writeln!(self.out)?;
            for line in settings.lines() {
                writeln!(self.out, "{}", format!("      {}", printable(line)).trim_end())?;
            }
        }
        Ok(())
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> fmt::Result {
        let (style, kind) = (self.palette.of(diagnostic.severity.name()), diagnostic.severity.name());
        self.title(style, &format!("{kind}[{}]", diagnostic.code), &diagnostic.message)?;
        let labels = Vec::from_iter(diagnostic.location.iter().map(|location| (location, "")));
        write_snippets(self.out, self.palette, style, &labels)?;
        diagnostic.help.iter().try_for_each(|help| self.footer("help", help))
    }

    fn summary(&mut self, report: &Report) -> fmt::Result {
        let (unchecked, checked): (Vec<_>, Vec<_>) = report.models.iter().partition(|model| model.is_unchecked());
        write!(self.out, "\n{}", words::count(checked.len(), "model"))?;
        if let Some(shard) = &report.shard {
            write!(self.out, " in shard {} of {}", shard.number, shard.count)?;
        }
        let mut separator = ':';
        for status in Status::ALL {
            if let count @ 1.. = checked.iter().filter(|model| model.status == status).count() as u64 {
                let style = self.palette.of(status.name());
                write!(self.out, "{separator} {style}{} {}{style:#}", words::number(count), status.name())?;
                separator = ',';
            }
        }
        writeln!(self.out)?;
        if !unchecked.is_empty() {
            let files = words::count(unchecked.len(), "file");
            writeln!(self.out, "The run was interrupted, with {files} left unchecked.")?;
        }
        Ok(())
    }
}
