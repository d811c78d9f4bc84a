//! The report for people.

use std::fmt::{self, Write};

use anstyle::Style;

use super::snippet::{Palette, write_snippets};
use super::text_trace::write_trace;
use super::{CheckReport, Evidence, Exploration, ModelReport, Report, Status, Verdict, printable};
use crate::diagnostic::{Diagnostic, Severity};
use crate::words;

pub fn write_text(report: &Report, coloured: bool, out: &mut dyn Write) -> fmt::Result {
    let mut writer = Writer { out, palette: Palette::new(coloured) };
    let is_batch = report.models.len() > 1;
    for model in &report.models {
        let is_unremarkable = model.status == Status::Ok
            && model.checks.iter().all(|check| check.verdict == Verdict::Holds)
            && model.diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Note);
        writer.heading(model)?;
        if !(is_batch && is_unremarkable && model.exploration.is_none() && model.times.is_none()) {
            writer.details(model)?;
        } else if !model.diagnostics.is_empty() {
            model
                .diagnostics
                .iter()
                .try_for_each(|note| writeln!(writer.out, "  note: {}", printable(&note.message)))?;
        }
        if is_batch && !is_unremarkable {
            writeln!(writer.out)?;
        }
    }
    if is_batch { writer.summary(report) } else { Ok(()) }
}

struct Writer<'w> {
    out: &'w mut dyn Write,
    palette: Palette,
}

impl Writer<'_> {
    fn status(&self, status: Status) -> (Style, &'static str) {
        match status {
            Status::Ok => (self.palette.good, "ok"),
            Status::Violated => (self.palette.bad, "violated"),
            Status::Error => (self.palette.bad, "error"),
            Status::Unknown => (self.palette.doubtful, "unknown"),
        }
    }

    fn severity(&self, severity: Severity) -> (Style, &'static str) {
        match severity {
            Severity::Error => (self.palette.bad, "error"),
            Severity::Warning => (self.palette.doubtful, "warning"),
            Severity::Note => (self.palette.frame, "note"),
        }
    }

    fn heading(&mut self, model: &ModelReport) -> fmt::Result {
        let (Palette { strong, faint, .. }, (style, status)) = (self.palette, self.status(model.status));
        write!(self.out, "{strong}{}{strong:#}", printable(&model.path))?;
        model.net.iter().try_for_each(|net| write!(self.out, ", net {}", printable(net)))?;
        model.parent.iter().try_for_each(|parent| write!(self.out, ", called by {}", printable(parent)))?;
        write!(self.out, ": {style}{status}{style:#}")?;
        if model.status != Status::Error {
            let size = [words::count(model.places, "place"), words::count(model.transitions, "transition")].join(", ");
            let states =
                format!("{}{}", words::count(model.states, "state"), if model.complete { "" } else { " visited" });
            write!(self.out, " {faint}({size}, {states}, {}){faint:#}", words::seconds(model.seconds))?;
        }
        writeln!(self.out)
    }

    fn details(&mut self, model: &ModelReport) -> fmt::Result {
        model.exploration.iter().try_for_each(|exploration| self.exploration(model, exploration))?;
        let width = model.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
        for (index, check) in model.checks.iter().enumerate() {
            let repeats = index > 0 && model.checks[index - 1].evidence.message == check.evidence.message;
            let message = if repeats { "for the same reason" } else { &check.evidence.message };
            let (style, verdict) = match (check.verdict, check.severity) {
                (Verdict::Holds, _) => (self.palette.good, "holds"),
                (Verdict::Violated, Severity::Error) => (self.palette.bad, "violated"),
                (Verdict::Violated, _) => (self.palette.doubtful, "warning"),
                (Verdict::Unknown, _) => (self.palette.doubtful, "unknown"),
            };
            write!(
                self.out,
                "  {style}{verdict:8}{style:#}  {:width$}  {}",
                printable(&check.name),
                printable(message)
            )?;
            if let Some(basis) = check.basis() {
                let faint = self.palette.faint;
                write!(self.out, " {faint}({}){faint:#}", printable(&basis))?;
            }
            writeln!(self.out)?;
        }
        if let Some(times) = &model.times {
            let most = times.max_seconds.map_or(format!("no upper bound: {}", times.slowest.message), |most| {
                format!("at most {}", words::duration(most))
            });
            let range = times
                .min_seconds
                .map_or("no run finishes".into(), |least| format!("at least {}, and {most}", words::duration(least)));
            writeln!(self.out, "  {:8}  {:width$}  {}", "", "time", printable(&range))?;
        }
        let is_error = |check: &CheckReport| check.verdict == Verdict::Violated && check.severity == Severity::Error;
        if model.status == Status::Violated && !model.checks.iter().any(is_error) {
            writeln!(self.out, "  With --strict, the warnings below fail the run.")?;
        }
        let mut shown = Vec::new();
        let with = |verdict| model.checks.iter().filter(move |check| check.verdict == verdict);
        let witnesses = with(Verdict::Holds).filter(|check| check.evidence.trace.is_some());
        for check in with(Verdict::Violated).chain(with(Verdict::Unknown)).chain(witnesses) {
            for evidence in std::iter::once(&check.evidence).chain(&check.others) {
                // Checks that are undecided for one reason need it only once.
                if check.verdict == Verdict::Violated || !shown.contains(&evidence) {
                    self.evidence(check, evidence, &shown)?;
                    shown.push(evidence);
                }
            }
        }
        model.diagnostics.iter().try_for_each(|diagnostic| self.diagnostic(diagnostic))
    }

    fn exploration(&mut self, model: &ModelReport, figures: &Exploration) -> fmt::Result {
        let fullest = figures.bounds.iter().rev().max_by_key(|(_, bound)| **bound);
        let on_a_place = fullest.map_or("0 on a place".into(), |(place, &bound)| {
            format!("{} on a place (`{place}`)", words::number(bound))
        });
        let rates = [(figures.states_per_second, "states"), (figures.edges_per_second, "edges")];
        let rows = [
            ("states", words::number(model.states)),
            ("edges", words::number(model.edges)),
            ("dead markings", words::number(figures.dead_markings)),
            ("depth", words::number(figures.depth)),
            ("most tokens", format!("{on_a_place}, {} in a state", words::number(figures.max_tokens_per_marking))),
            ("time", words::seconds(model.seconds)),
            (
                "memory",
                format!(
                    "{}, with states of {}",
                    words::bytes(figures.memory_bytes),
                    words::count(figures.state_bits, "bit")
                ),
            ),
            ("each second", rates.map(|(rate, unit)| format!("{} {unit}", words::number(rate))).join(", ")),
        ];
        rows.iter().try_for_each(|(name, value)| writeln!(self.out, "  {name:13}  {}", printable(value)))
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
            _ => (self.severity(check.severity).0, format!("{}[{}]", self.severity(check.severity).1, check.name)),
        };
        let is_same_run = |other: &&Evidence| {
            other.trace.is_some()
                && (&other.trace, &other.inputs, other.loop_from)
                    == (&evidence.trace, &evidence.inputs, evidence.loop_from)
        };
        let twin = shown.iter().copied().find(is_same_run);
        if twin.is_some_and(|twin| twin.labels == evidence.labels) {
            // Its line in the table says all that is new.
            return Ok(());
        }
        self.title(style, &kind, &evidence.message)?;
        write_trace(self.out, self.palette, evidence)?;
        let labels: Vec<_> = evidence.labels.iter().map(|label| (&label.location, label.message.as_str())).collect();
        write_snippets(self.out, self.palette, style, &labels)?;
        evidence.notes.iter().try_for_each(|note| self.footer("note", note))?;
        evidence.help.iter().try_for_each(|help| self.footer("help", help))?;
        for settings in evidence.settings.iter() {
            writeln!(self.out)?;
            settings
                .lines()
                .try_for_each(|line| writeln!(self.out, "{}", format!("      {}", printable(line)).trim_end()))?;
        }
        Ok(())
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> fmt::Result {
        let (style, kind) = self.severity(diagnostic.severity);
        self.title(style, &format!("{kind}[{}]", diagnostic.code), &diagnostic.message)?;
        write_snippets(
            self.out,
            self.palette,
            style,
            &Vec::from_iter(diagnostic.location.iter().map(|location| (location, ""))),
        )?;
        diagnostic.help.iter().try_for_each(|help| self.footer("help", help))
    }

    fn summary(&mut self, report: &Report) -> fmt::Result {
        let counts = [Status::Ok, Status::Violated, Status::Unknown, Status::Error].map(|status| {
            let (count, (style, name)) =
                (report.models.iter().filter(|model| model.status == status).count(), self.status(status));
            (count > 0).then(|| format!("{style}{} {name}{style:#}", words::number(count as u64)))
        });
        writeln!(
            self.out,
            "\n{}: {}",
            words::count(report.models.len(), "model"),
            counts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    }
}
