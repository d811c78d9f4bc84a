//! One page that needs no network: a table of the models, and for each its findings and its net.

mod gallery;
mod gantt;
mod markup;

use std::fmt::{self, Write};
use std::io;

use serde::Serialize;

use self::markup::{prose, text};
use super::escape::xml_text;
use super::picture::Picture;
use super::text::{figures, sentence, shown};
use super::{Evidence, ModelReport, Report, Status, Verdict, svg};
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Location;
use crate::words;

const STYLE: &str = include_str!("../assets/report.css");
const SCRIPT: &str = include_str!("../assets/report.js");
const CONTROLS: &str = include_str!("../assets/stage.html");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const LEGEND: &str = "Round: a place, bold if final. Square: a step. A dot is a token, or a running operation. Keys: ← → Home End P + − F";

pub fn write_html(report: &Report, out: &mut dyn io::Write) -> io::Result<()> {
    let (models, is_batch) = (&report.models, report.models.len() != 1);
    let pictures = gallery::choose(models);
    let back = if is_batch { r##"<p><a href="#">← All models</a></p>"## } else { "" };
    let page = |index: usize| fmt::from_fn(|out| write_model(out, &models[index], pictures[index], back)).to_string();
    let title = if is_batch { words::count(models.len(), "model") } else { text(&models[0].title()) };
    writeln!(
        out,
        r#"<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#
    )?;
    writeln!(out, r#"<meta http-equiv="Content-Security-Policy" content="{POLICY}"><link rel="icon" href="data:,">"#)?;
    let status = report.status().name();
    let styles = [STYLE, gantt::STYLE, svg::STYLE].concat();
    writeln!(out, "<title>{title}: {status} - gwcheck</title>\n<style>\n{styles}</style>\n<body>")?;
    if is_batch {
        writeln!(out, r#"{}<div id="view"></div>"#, fmt::from_fn(|out| write_table(out, report)))?;
        for index in 0..models.len() {
            writeln!(out, r#"<template id="model-{}">{}</template>"#, index + 1, page(index))?;
        }
    } else {
        writeln!(out, r#"<div id="view">{}</div>"#, page(0))?;
    }
    writeln!(out, "<script>\n{SCRIPT}</script></body></html>")
}

fn word(word: &str) -> String {
    format!(r#"<span class="word {word}">{word}</span>"#)
}

fn data(value: &impl Serialize) -> String {
    xml_text(&serde_json::to_string(value).unwrap_or_default())
}

fn write_table(out: &mut dyn Write, report: &Report) -> fmt::Result {
    let count = |status| report.models.iter().filter(|model| model.status == status).count() as u64;
    let present = || Status::ALL.into_iter().filter(|&status| count(status) > 0);
    let counts: Vec<_> =
        present().map(|status| format!("{} {}", words::number(count(status)), word(status.name()))).collect();
    let models = words::count(report.models.len(), "model");
    writeln!(out, r#"<main id="batch"><h1>{models}</h1><p>{}</p>"#, counts.join(", "))?;
    let options: String = present().map(|status| format!("<option>{}</option>", status.name())).collect();
    writeln!(
        out,
        r#"<form><input type="search" placeholder="Filter by name or finding" aria-label="Filter" size="32">"#
    )?;
    writeln!(
        out,
        r#"<select aria-label="Status"><option value="">any status</option>{options}</select><output class="soft"></output></form>"#
    )?;
    let headers = [("", "Status"), ("", "Model"), ("number", "States"), ("number", "Time"), ("", "Finding")];
    let headers = headers.map(|(class, name)| format!(r#"<th class="{class}"><button>{name}</button></th>"#));
    writeln!(out, "<table><thead><tr>{}</tr></thead><tbody>", headers.concat())?;
    for (number, model) in (1..).zip(&report.models) {
        let unmet = model.checks.iter().filter(|check| check.verdict != Verdict::Holds);
        let worst = unmet.min_by_key(|check| (!check.is_failure(), check.severity));
        let remark =
            model.diagnostics.first().filter(|first| first.severity < Severity::Note).map(|first| &first.message);
        let finding =
            worst.map(|check| &check.evidence.message).or(remark).map_or(String::new(), |message| prose(message));
        write!(out, r#"<tr><td data-key="{}">{}</td>"#, model.status as u8, word(model.status.name()))?;
        write!(out, r##"<td class="path"><a href="#model-{number}">{}</a></td>"##, text(&model.title()))?;
        write!(out, r#"<td class="number" data-key="{}">{}</td>"#, model.states, words::number(model.states))?;
        let (key, time) = (model.seconds * 1e6, words::seconds(model.seconds));
        writeln!(out, r#"<td class="number" data-key="{key:.0}">{time}</td><td>{finding}</td></tr>"#)?;
    }
    writeln!(out, "</tbody></table></main>")
}

fn write_model(out: &mut dyn Write, model: &ModelReport, picture: Result<&Picture, &str>, back: &str) -> fmt::Result {
    let drawing = picture.and_then(|picture| Ok((picture, gallery::draw(picture)?)));
    let (title, status) = (text(&model.title()), word(model.status.name()));
    writeln!(out, r#"<article class="model"><div class="story">{back}<h1 tabindex="-1">{title}: {status}</h1>"#)?;
    if model.status != Status::Error && !model.is_unchecked() {
        writeln!(out, r#"<p class="soft">{}</p>"#, figures(model))?;
        if let Err(reason) = drawing {
            writeln!(out, r#"<p class="soft">The net is not drawn: {}.</p>"#, prose(reason))?;
        }
    }
    writeln!(out, r#"<table class="checks">"#)?;
    for check in &model.checks {
        let basis = check.basis().map_or(String::new(), |basis| format!(" <small>({})</small>", text(&basis)));
        let (outcome, name, message) = (word(check.outcome()), text(&check.name), prose(&check.evidence.message));
        writeln!(out, "<tr><td>{outcome}</td><th>{name}</th><td>{message}{basis}</td></tr>")?;
    }
    if let Some(summary) = model.time_summary() {
        writeln!(out, "<tr><td></td><th>time</th><td>{}</td></tr>", prose(&summary))?;
    }
    let strictness = "<p>With <code>--strict</code>, the warnings fail the run.</p>";
    writeln!(out, "</table>{}", if model.fails_on_warnings() { strictness } else { "" })?;
    write_findings(out, model, drawing.as_ref().ok().map(|&(picture, _)| picture))?;
    model.diagnostics.iter().try_for_each(|diagnostic| write_diagnostic(out, diagnostic))?;
    writeln!(out, "</div>")?;
    if let Ok((picture, svg)) = drawing {
        write!(out, r#"<section class="stage" aria-label="The net">{CONTROLS}"#)?;
        write!(out, r#"<div class="canvas" tabindex="0" data-start="{}">{svg}</div>"#, data(&picture.start))?;
        writeln!(out, r#"<p class="legend soft">{LEGEND}</p></section>"#)?;
    }
    writeln!(out, "</article>")
}

fn write_findings(out: &mut dyn Write, model: &ModelReport, picture: Option<&Picture>) -> fmt::Result {
    let owners =
        model.checks.iter().flat_map(|check| check.findings().map(move |_| Some(check))).chain(std::iter::repeat(None));
    let mut findings: Vec<_> = model.evidence().zip(owners).enumerate().collect();
    findings.retain(|(_, (evidence, check))| {
        evidence.trace.is_some() || check.is_some_and(|check| check.verdict != Verdict::Holds)
    });
    findings.sort_by_key(|(_, (evidence, check))| match check {
        Some(check) => (!check.is_failure(), check.verdict == Verdict::Holds, false),
        None => (true, true, evidence.timeline.is_none()),
    });
    for (position, (index, (evidence, check))) in findings.into_iter().enumerate() {
        let film = picture
            .and_then(|picture| picture.films.get(index)?.as_ref())
            .map_or(String::new(), |film| format!(r#" data-film="{}""#, data(film)));
        let (outcome, name) = check.map_or(("note", "time"), |check| (check.outcome(), &check.name));
        write!(out, r#"<details class="finding" name="finding"{film}{}>"#, if position == 0 { " open" } else { "" })?;
        let (name, message) = (text(name), prose(&evidence.message));
        writeln!(out, r#"<summary><span class="{outcome}">{name}</span>: {message}</summary>"#)?;
        if let Some((_, reason)) = picture.and_then(|picture| picture.unplayed.iter().find(|entry| entry.0 == index)) {
            writeln!(out, r#"<p class="soft">This run is not played on the net: {}.</p>"#, prose(reason))?;
        }
        evidence.timeline.iter().try_for_each(|timeline| gantt::write_timeline(out, timeline))?;
        write_steps(out, evidence)?;
        evidence.labels.iter().try_for_each(|label| write_excerpt(out, &label.location, &label.message))?;
        evidence.notes.iter().try_for_each(|note| writeln!(out, "<p><b>Note:</b> {}</p>", prose(note)))?;
        write_help(out, evidence.help.as_deref())?;
        evidence.settings.iter().try_for_each(|settings| writeln!(out, "<pre>{}</pre>", xml_text(settings)))?;
        writeln!(out, "</details>")?;
    }
    Ok(())
}

fn write_steps(out: &mut dyn Write, evidence: &Evidence) -> fmt::Result {
    let Some(trace) = &evidence.trace else { return Ok(()) };
    let inputs: String =
        evidence.inputs.iter().map(|(place, values)| format!(", given {place} = {}", shown(values))).collect();
    let hidden = trace.len().saturating_sub(Picture::MAX_STEPS);
    let gap = if hidden > 0 {
        format!(", then {} that only the JSON report has", words::count(hidden, "step"))
    } else {
        String::new()
    };
    writeln!(out, r#"<ol class="steps"><li><small></small><span>The start{}{gap}</span></li>"#, text(&inputs))?;
    for (index, step) in trace.iter().enumerate().skip(hidden) {
        let (class, again) = if evidence.loop_from == Some(index) {
            (r#" class="loop""#, r#" <b class="note">From here it repeats.</b>"#)
        } else {
            ("", "")
        };
        let doom = if evidence.point_of_no_return == Some(index + 1) {
            r#" <b class="violated">From here it cannot finish.</b>"#
        } else {
            ""
        };
        let stop = if again.is_empty() && doom.is_empty() { "" } else { "." };
        let (number, told, line) = (index + 1, text(&sentence(step)), step.line);
        write!(out, "<li{class}><small>{number}</small><span>{told}{stop}{again}{doom}</span>")?;
        writeln!(out, "<small>line {line}</small></li>")?;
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

fn write_diagnostic(out: &mut dyn Write, diagnostic: &Diagnostic) -> fmt::Result {
    let Diagnostic { severity, code, message, location, help } = diagnostic;
    let (severity, code, message) = (word(severity.name()), text(code), prose(message));
    writeln!(out, r#"<div class="remark"><p>{severity} <small>{code}</small> {message}</p>"#)?;
    if let Some(location) = location {
        write_excerpt(out, location, "")?;
    }
    write_help(out, help.as_deref())?;
    writeln!(out, "</div>")
}
