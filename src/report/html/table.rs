//! The models of a batch, one a row.

use std::fmt::{self, Write};

use super::markup::{address, prose, text, word};
use crate::diagnostic::Novelty;
use crate::options::Check;
use crate::report::{Finding, ModelReport, Report, Status};
use crate::words;

/// The name in the page's address, the heading, and the class of its cells.
const COLUMNS: [(&str, &str, &str); 7] = [
    ("status", "Status", ""),
    ("model", "Model", ""),
    ("size", "Size", "number"),
    ("states", "States", "number"),
    ("time", "Time", "number"),
    ("failed", "Failed checks", ""),
    ("finding", "Finding", ""),
];

pub fn write_table(out: &mut dyn Write, report: &Report, titles: &[String]) -> fmt::Result {
    let count = |status| report.models.iter().filter(|model| model.status == status).count() as u64;
    let present = || Status::ALL.into_iter().filter(|&status| count(status) > 0);
    let counts =
        Vec::from_iter(present().map(|status| format!("{} {}", words::number(count(status)), word(status.name()))));
    let models = words::count(report.models.len(), "model");
    writeln!(out, r#"<main id="batch"><h1>{models}</h1><p>{}</p>"#, counts.join(", "))?;
    let mut options: String = present().map(|status| format!("<option>{}</option>", status.name())).collect();
    if let Some(summary) = report.baseline_summary() {
        writeln!(out, "<p>Against the baseline: {summary}</p>")?;
        options +=
            r#"<option value="new">with new findings</option><option value="mended">with mended findings</option>"#;
    }
    writeln!(
        out,
        r#"<form autocomplete="off"><input type="search" placeholder="Filter by name, check or finding" aria-label="Filter">
<select aria-label="Status"><option value="">any status</option>{options}</select><output class="soft"></output></form>"#
    )?;
    let headers = COLUMNS
        .map(|(key, name, class)| format!(r#"<th class="{class}" data-column="{key}"><button>{name}</button></th>"#));
    writeln!(out, "<table><thead><tr>{}</tr></thead><tbody>", headers.concat())?;
    report.models.iter().zip(titles).try_for_each(|(model, title)| write_row(out, model, title))?;
    writeln!(out, "</tbody></table></main>")
}

fn write_row(out: &mut dyn Write, model: &ModelReport, title: &str) -> fmt::Result {
    let findings = Finding::all(model);
    let has = |novelty| findings.iter().any(|finding| finding.novelty == Some(novelty));
    let is_mended = model.baseline.as_ref().is_some_and(|comparison| !comparison.mended.is_empty());
    let standings =
        [(has(Novelty::New), "new"), (has(Novelty::Known) && !has(Novelty::New), "known"), (is_mended, "mended")];
    let tags = Vec::from_iter(standings.into_iter().filter_map(|(applies, tag)| applies.then_some(tag)));
    let status = model.status.name();
    write!(
        out,
        r#"<tr data-tags="{status} {}" data-text="{}">"#,
        tags.join(" "),
        text(&search_text(model, &findings))
    )?;
    let shown: String = tags.iter().map(|tag| format!(" {}", word(tag))).collect();
    write!(out, r#"<td data-key="{}">{}<small>{shown}</small></td>"#, model.status as u8, word(status))?;
    write!(out, r#"<td class="path"><a href="{}">{}</a></td>"#, address(title, None), text(title))?;
    let (nodes, size) =
        (model.places + model.transitions, [(model.places, "place"), (model.transitions, "transition")]);
    let size = size.map(|(count, noun)| words::count(count, noun)).join(", ");
    write!(
        out,
        r#"<td class="number" data-key="{nodes}" data-unit="nodes" title="{size}">{}</td>"#,
        words::number(nodes)
    )?;
    write!(
        out,
        r#"<td class="number" data-key="{}" data-unit="states">{}</td>"#,
        model.states,
        model.exact.as_ref().map_or_else(|| words::number(model.states), |exact| words::grouped(&exact.states))
    )?;
    write!(out, r#"<td class="number" data-key="{:.0}">{}</td>"#, model.seconds * 1e6, words::seconds(model.seconds))?;
    let failed = model.checks.iter().filter(|check| !["holds", "allowed"].contains(&check.outcome()));
    let failed =
        Vec::from_iter(failed.map(|it| format!(r#"<span class="{}">{}</span>"#, it.outcome(), text(&it.name))));
    write!(out, r#"<td class="failed" data-key="{}">{}</td>"#, failed.len(), failed.join(" "))?;
    match findings.iter().min_by_key(|finding| (finding.novelty == Some(Novelty::Known), finding.status)) {
        Some(Finding { message, fingerprint, .. }) => {
            writeln!(
                out,
                r#"<td><a href="{}">{}</a></td></tr>"#,
                address(title, fingerprint.as_deref()),
                prose(message)
            )
        }
        None => writeln!(out, "<td></td></tr>"),
    }
}

/// All findings, with the words that people know them by.
fn search_text(model: &ModelReport, findings: &[Finding]) -> String {
    let mut parts = Vec::from_iter(findings.iter().flat_map(|finding| [&*finding.name, &finding.message]));
    let failure =
        |check| model.checks.iter().find(|it| it.is(check) && it.evidence.trace.is_some()).map(|it| &it.evidence);
    match failure(Check::CanFinish) {
        Some(run) if run.loop_from.is_some() => parts.push("livelock loop"),
        Some(run) if !run.elements.is_empty() => parts.push("deadlock stuck hang"),
        _ => {}
    }
    parts.extend(failure(Check::DeadlockFree).map(|_| "stuck hang"));
    parts.extend(failure(Check::Bounded).map(|_| "unbounded"));
    parts.extend(failure(Check::Safe).map(|_| "unsafe"));
    parts.join(" ")
}
