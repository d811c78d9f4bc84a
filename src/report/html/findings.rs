//! The findings and diagnostics of one model.

use std::fmt::{self, Write};

use super::gantt;
use super::markup::{address, prose, text, word};
use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Novelty, Severity};
use crate::report::escape::xml_text;
use crate::report::text::{abridged, sentence, shown};
use crate::report::{Allowed, CheckReport, Evidence, ModelReport, Picture, Verdict};
use crate::source::Location;
use crate::words;

pub fn write_findings(out: &mut dyn Write, model: &ModelReport, title: &str, stage: Option<&Stage>) -> fmt::Result {
    let owners =
        model.checks.iter().flat_map(|check| check.findings().map(move |_| Some(check))).chain(std::iter::repeat(None));
    let mut findings: Vec<_> = model.evidence().zip(owners).enumerate().collect();
    findings.retain(|(_, (evidence, check))| {
        evidence.trace.is_some() || check.is_some_and(|check| check.verdict != Verdict::Holds)
    });
    findings.sort_by_key(|(_, (evidence, check))| match check {
        Some(check) => {
            (check.verdict == Verdict::Holds, evidence.baseline == Some(Novelty::Known), !check.is_failure())
        }
        None => (true, true, evidence.timeline.is_none()),
    });
    for (position, (index, (evidence, check))) in findings.into_iter().enumerate() {
        let (key, film) = (key(model, check, evidence), stage.and_then(|stage| stage.film(index)));
        write!(out, r#"<details class="finding" name="finding" data-finding="{}""#, text(&key))?;
        film.iter().try_for_each(|film| write!(out, r#" data-film="{}""#, xml_text(&film.to_string())))?;
        let (outcome, name) = check.map_or(("note", "time"), |check| (check.outcome(), &check.name));
        let (name, message, tag) = (text(name), prose(&evidence.message), tag(evidence.baseline));
        let open = if position == 0 { " open" } else { "" };
        writeln!(out, r#"{open}><summary>{tag}<span class="{outcome}">{name}</span>: {message}</summary>"#)?;
        if let Some(stage) = stage.filter(|_| film.is_none() && evidence.trace.is_some()) {
            let reason = stage.picture.unplayed.iter().find(|entry| entry.0 == index).map(|(_, reason)| &**reason);
            let reason = prose(reason.unwrap_or("its part of the net is not drawn"));
            writeln!(out, r#"<p class="soft unplayed">This run is not played on the net: {reason}.</p>"#)?;
        }
        evidence.timeline.iter().try_for_each(|timeline| gantt::write_timeline(out, timeline))?;
        write_steps(out, evidence)?;
        evidence.labels.iter().try_for_each(|label| write_excerpt(out, &label.location, &label.message))?;
        evidence.notes.iter().try_for_each(|note| writeln!(out, "<p><b>Note:</b> {}</p>", prose(note)))?;
        write_help(out, evidence.help.as_deref())?;
        evidence.settings.iter().try_for_each(|settings| writeln!(out, "<pre>{}</pre>", xml_text(settings)))?;
        writeln!(out, "{}</details>", link(title, &key))?;
    }
    Ok(())
}

/// What the page's address calls it.
fn key(model: &ModelReport, check: Option<&CheckReport>, evidence: &Evidence) -> String {
    let position = |check: &CheckReport| check.findings().position(|other| std::ptr::eq(other, evidence));
    match (&evidence.fingerprint, check) {
        (Some(fingerprint), _) => fingerprint.clone(),
        (None, Some(check)) => format!("{}-{}", check.name, position(check).unwrap_or(0) + 1),
        (None, None) if model.slowest().is_some_and(|slowest| std::ptr::eq(slowest, evidence)) => "slowest".into(),
        (None, None) => "fastest".into(),
    }
}

fn link(title: &str, key: &str) -> String {
    format!(r#"<p><a class="permalink" href="{}">Link to this finding</a></p>"#, address(title, Some(key)))
}

fn tag(novelty: Option<Novelty>) -> String {
    novelty.map_or(String::new(), |novelty| format!("<small>{}</small> ", word(novelty.name())))
}

fn write_steps(out: &mut dyn Write, evidence: &Evidence) -> fmt::Result {
    let Some(trace) = &evidence.trace else { return Ok(()) };
    let inputs: String =
        evidence.inputs.iter().map(|(place, values)| format!(", given {place} = {}", shown(values))).collect();
    let (hidden, repeated) = (Picture::skipped(trace.len()), evidence.loop_from.filter(|&first| first < trace.len()));
    if let Some(first) = repeated {
        let [from, to] = [first + 1, trace.len()].map(|step| words::number(step as u64));
        let steps = if from == to { format!("Step {to} repeats") } else { format!("Steps {from} to {to} repeat") };
        writeln!(out, r#"<p class="note repeats">{steps} for ever.</p>"#)?;
    }
    let gap = match hidden {
        0 => String::new(),
        _ => format!(", then {} that only the JSON report has", words::count(hidden, "step")),
    };
    let loop_from = repeated.map_or(String::new(), |first| format!(r#" data-loop-from="{first}""#));
    write!(out, r#"<ol class="steps" data-skipped="{hidden}"{loop_from}>"#)?;
    writeln!(out, "<li><small></small><span>The start{}{gap}</span></li>", text(&inputs))?;
    for (index, step) in trace.iter().enumerate().skip(hidden) {
        let mut marks = String::new();
        if repeated == Some(index) {
            marks += r#" <b class="note">From here it repeats.</b>"#;
        }
        if evidence.point_of_no_return == Some(index + 1) {
            marks += r#" <b class="violated">From here it cannot finish.</b>"#;
        }
        let class = if repeated.is_some_and(|first| index >= first) { r#" class="loop""# } else { "" };
        let (number, told, stop) = (index + 1, text(&sentence(step)), if marks.is_empty() { "" } else { "." });
        writeln!(
            out,
            "<li{class}><small>{number}</small><span>{told}{stop}{marks}</span><small>line {}</small></li>",
            step.line
        )?;
    }
    writeln!(out, "</ol>")
}

fn write_excerpt(out: &mut dyn Write, location: &Location, remark: &str) -> fmt::Result {
    let [before, marked, after] = location.excerpt.each_ref().map(|part| text(&part.replace('\t', " ")));
    let (remark, file, line) = (prose(remark), text(&location.file), location.line);
    writeln!(out, r#"<p>{remark} <small class="where">{file}:{line}</small></p>"#)?;
    if location.excerpt.iter().any(|part| !part.is_empty()) {
        writeln!(out, "<pre>{before}<mark>{marked}</mark>{after}</pre>")?;
    }
    Ok(())
}

fn write_help(out: &mut dyn Write, help: Option<&str>) -> fmt::Result {
    help.map_or(Ok(()), |help| writeln!(out, "<p><b>Help:</b> {}</p>", prose(help)))
}

/// With those that are mended or allowed.
pub fn write_diagnostics(out: &mut dyn Write, model: &ModelReport, title: &str) -> fmt::Result {
    for Diagnostic { severity, code, message, location, help, fingerprint, baseline, .. } in
        abridged(model.diagnostics.iter())
    {
        let key = fingerprint.filter(|_| severity != Severity::Note);
        let (name, tag) = (key.as_deref().map_or(String::new(), text), tag(baseline.filter(|_| key.is_some())));
        let (severity, code, message) = (word(severity.name()), text(&code), prose(&message));
        writeln!(
            out,
            r#"<div class="remark" data-finding="{name}"><p>{tag}{severity} <small>{code}</small> {message}</p>"#
        )?;
        location.iter().try_for_each(|location| write_excerpt(out, location, ""))?;
        write_help(out, help.as_deref())?;
        writeln!(out, "{}</div>", key.map_or(String::new(), |key| link(title, &key)))?;
    }
    let mut line = |standing: &str, name: &str, sentence: &str| {
        writeln!(out, r#"<p class="remark">{} <small>{}</small> {}</p>"#, word(standing), text(name), prose(sentence))
    };
    for mended in model.baseline.iter().flat_map(|comparison| &comparison.mended) {
        line("mended", &mended.name, &mended.message)?;
    }
    for Allowed { diagnostic, reason } in &model.allowed {
        line("allowed", &diagnostic.code, &format!("{} ({reason})", diagnostic.message))?;
    }
    Ok(())
}
