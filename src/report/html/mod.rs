//! One page that needs no network: a table of the models, and for each its findings and its net.

mod findings;
mod gallery;
mod gantt;
mod markup;
mod stage;
mod table;

use std::fmt::{self, Write};
use std::io;

use self::findings::{write_diagnostics, write_findings};
use self::gallery::Showing;
use self::markup::{model_key, prose, text, word};
use self::stage::Stage;
use self::table::write_table;
use super::text::{exploration_rows, figures};
use super::{ModelReport, Report, Status, svg, unique_titles};
use crate::words;

const STYLE: &str = include_str!("../assets/report.css");
const SCRIPTS: [&str; 5] = [
    include_str!("../assets/basics.js"),
    include_str!("../assets/stage.js"),
    include_str!("../assets/player.js"),
    include_str!("../assets/table.js"),
    include_str!("../assets/page.js"),
];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Of a net with more places, the fullest are listed.
const MAX_BOUNDS: usize = 1000;

pub fn write_html(report: &Report, out: &mut dyn io::Write) -> io::Result<()> {
    let (models, is_batch) = (&report.models, report.models.len() != 1);
    let (titles, showings) = (unique_titles(models), gallery::choose(models));
    let lead = match report.baseline_summary() {
        _ if is_batch => r##"<p><a href="#model=">← All models</a></p>"##.into(),
        Some(summary) => format!("<p>Against the baseline: {summary}</p>"),
        None => String::new(),
    };
    let page = |index: usize| {
        fmt::from_fn(|out| write_model(out, &models[index], &titles[index], showings[index], &lead)).to_string()
    };
    let title = if is_batch { words::count(models.len(), "model") } else { text(&titles[0]) };
    writeln!(
        out,
        r#"<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#
    )?;
    writeln!(out, r#"<meta http-equiv="Content-Security-Policy" content="{POLICY}"><link rel="icon" href="data:,">"#)?;
    let status = report.status().name();
    let styles = [STYLE, gantt::STYLE, svg::STYLE].concat();
    writeln!(out, "<title>{title}: {status} - gwcheck</title>\n<style>\n{styles}</style>\n<body>")?;
    writeln!(out, r#"<p id="notice" role="status" hidden></p>"#)?;
    if is_batch {
        writeln!(out, r#"{}<div id="view"></div>"#, fmt::from_fn(|out| write_table(out, report, &titles)))?;
        for (index, title) in titles.iter().enumerate() {
            writeln!(out, r#"<template data-model="{}">{}</template>"#, text(&model_key(title)), page(index))?;
        }
    } else {
        writeln!(out, r#"<div id="view">{}</div>"#, page(0))?;
    }
    writeln!(out, "<script>\n{}</script></body></html>", SCRIPTS.concat())
}

fn write_model(out: &mut dyn Write, model: &ModelReport, title: &str, showing: Showing, lead: &str) -> fmt::Result {
    let stage = match showing {
        Showing::Whole(picture) => Stage::draw(picture, true),
        Showing::Parts(picture, _) => Stage::draw(picture, false),
        Showing::Nothing(reason) => Err(reason),
    };
    let (heading, status) = (text(title), word(model.status.name()));
    writeln!(out, r#"<article class="model"><div class="story">{lead}<h1 tabindex="-1">{heading}: {status}</h1>"#)?;
    if model.status != Status::Error && !model.is_unchecked() {
        writeln!(out, r#"<p class="soft">{}</p>"#, figures(model))?;
        if let Err(reason) = stage {
            writeln!(out, r#"<p class="undrawn">The net is not drawn: {}.</p>"#, prose(reason))?;
        } else if let Showing::Parts(_, reason) = showing {
            writeln!(
                out,
                r#"<p class="undrawn">Only the parts of the net that matter are drawn: {}.</p>"#,
                prose(reason)
            )?;
        }
    }
    write_checks(out, model)?;
    write_exploration(out, model)?;
    write_findings(out, model, title, stage.as_ref().ok())?;
    write_diagnostics(out, model, title)?;
    writeln!(out, "</div>")?;
    stage.iter().try_for_each(|stage| stage.write(out))?;
    writeln!(out, "</article>")
}

fn write_checks(out: &mut dyn Write, model: &ModelReport) -> fmt::Result {
    writeln!(out, r#"<table class="checks">"#)?;
    for check in &model.checks {
        let basis = check.basis().map_or(String::new(), |basis| format!(" <small>({})</small>", text(&basis)));
        let (outcome, name, message) = (word(check.outcome()), text(&check.name), prose(&check.evidence.message));
        writeln!(out, "<tr><td>{outcome}</td><th>{name}</th><td>{message}{basis}</td></tr>")?;
    }
    for (topic, summary) in model.summaries() {
        writeln!(out, "<tr><td></td><th>{topic}</th><td>{}</td></tr>", prose(&summary))?;
    }
    let strictness = "<p>With <code>--strict</code>, the warnings fail the run.</p>";
    writeln!(out, "</table>{}", if model.fails_on_warnings() { strictness } else { "" })
}

fn write_exploration(out: &mut dyn Write, model: &ModelReport) -> fmt::Result {
    let Some(bounds) = model.bounds() else { return Ok(()) };
    writeln!(out, r#"<table class="figures">"#)?;
    for (name, value) in exploration_rows(model) {
        writeln!(out, "<tr><th>{name}</th><td>{}</td></tr>", prose(&value))?;
    }
    let mut bounds = Vec::from_iter(bounds);
    bounds.sort_by_key(|&(_, bound)| std::cmp::Reverse(bound));
    let which =
        if bounds.len() > MAX_BOUNDS { format!("the {MAX_BOUNDS} fullest places") } else { "each place".into() };
    writeln!(out, r#"</table><table class="figures"><caption>The most tokens on {which}</caption>"#)?;
    for (place, &bound) in bounds.into_iter().take(MAX_BOUNDS) {
        writeln!(
            out,
            r#"<tr><th><code>{}</code></th><td class="number">{}</td></tr>"#,
            text(place),
            words::number(bound)
        )?;
    }
    writeln!(out, "</table>")
}
