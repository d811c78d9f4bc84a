//! A place or transition, with room for all that any trace puts on it.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::lines::{shorten, wrap};
use crate::report::escape::{printable, xml_text};
use crate::report::layout::{self, Point};
use crate::report::picture::Picture;
use crate::words;

/// The widths of a character of a name or value, and of a detail or count, in the fixed-width font of the style.
const LARGE_PITCH: f64 = 7.9;
const SMALL_PITCH: f64 = 6.7;
const LINE: f64 = 15.0;
const FIRST_LINE: f64 = 18.5;
const PADDING: f64 = 10.0;
const MAX_DETAILS: usize = 4;
const SMALLEST_BADGE: f64 = 18.0;

pub struct Figure {
    name: Vec<String>,
    details: Vec<String>,
    /// For the count of tokens or running instances; 0 if it has none.
    badge: f64,
    value_columns: usize,
    value_lines: usize,
}

/// One token needs no number.
pub fn count_text(count: u64) -> String {
    if count > 1 { words::number(count) } else { String::new() }
}

pub fn figures(picture: &Picture) -> Vec<Figure> {
    let names = shorten(&Vec::from_iter(picture.nodes.iter().map(|node| node.name.as_str())));
    let mut figures = Vec::new();
    for (index, (node, name)) in picture.nodes.iter().zip(names).enumerate() {
        let mut details = Vec::from_iter(node.details.iter().take(MAX_DETAILS).flat_map(|it| wrap(&words::brief(it))));
        details.extend(
            (node.details.len() > MAX_DETAILS).then(|| format!("and {} more", node.details.len() - MAX_DETAILS)),
        );
        let badge = if index < picture.places || node.is_special { SMALLEST_BADGE } else { 0.0 };
        figures.push(Figure { name: wrap(&name), details, badge, value_columns: 0, value_lines: 0 });
    }
    let frames = picture.films.iter().flatten().flat_map(|film| &film.frames).chain([&picture.start]);
    for (node, count, values) in frames.flat_map(|frame| &frame.changes) {
        let (Some(figure), lines) = (figures.get_mut(*node), wrap(values)) else { continue };
        figure.badge = figure.badge.max((SMALL_PITCH * count_text(*count).len() as f64 + 8.0).ceil());
        figure.value_columns = figure.value_columns.max(widest(&lines));
        figure.value_lines = figure.value_lines.max(lines.len());
    }
    figures
}

fn widest(lines: &[String]) -> usize {
    lines.iter().map(|line| line.width()).max().unwrap_or(0)
}

impl Figure {
    fn indent(&self) -> f64 {
        if self.badge > 0.0 { self.badge + 12.0 } else { PADDING }
    }

    pub fn size(&self) -> (f64, f64) {
        let large = LARGE_PITCH * widest(&self.name).max(self.value_columns) as f64;
        let lines = self.name.len().max(1) + self.details.len() + self.value_lines;
        let text = large.max(SMALL_PITCH * widest(&self.details) as f64);
        ((self.indent() + text + PADDING + 2.0).ceil(), 13.0 + LINE * lines as f64)
    }

    /// `is_cut` says that it has arcs to nodes that are not drawn.
    pub fn draw(
        &self,
        out: &mut String,
        picture: &Picture,
        index: usize,
        size: &layout::Node,
        corner: Point,
        is_cut: bool,
    ) {
        let (node, (tokens, values)) = (&picture.nodes[index], picture.at_start(index));
        let (layout::Node { width, height, .. }, Point { x: left, y: top }) = (size, corner);
        let (kind, radius) = match (index < picture.places, node.is_special) {
            (true, true) => ("place final", 14),
            (true, false) => ("place", 14),
            (false, _) => ("transition", 2),
        };
        let (marked, cut) = (if tokens > 0 { " marked" } else { "" }, if is_cut { " cut" } else { "" });
        let title = [&[format!("{}, line {}", node.name, node.line)], &node.details[..]].concat().join("; ");
        let _ = write!(
            out,
            r#"<g class="node {kind}{marked}{cut}" data-node="{index}" transform="translate({left:.0} {top:.0})"><title>{}</title><rect class="box" width="{width}" height="{height}" rx="{radius}"/>"#,
            xml_text(&printable(&title))
        );
        if self.badge > 0.0 {
            let (width, middle, count) = (self.badge, 6.0 + self.badge / 2.0, count_text(tokens));
            let _ = write!(
                out,
                r#"<rect class="token" x="6" y="5" width="{width}" height="18" rx="9"/><text class="count" x="{middle}" y="18">{count}</text>"#
            );
        }
        let first_detail = self.name.len().max(1);
        self.write_lines(out, "name", 0, &self.name);
        self.write_lines(out, "detail", first_detail, &self.details);
        let mut values = wrap(values);
        values.resize(self.value_lines, String::new());
        self.write_lines(out, "values", first_detail + self.details.len(), &values);
        *out += "</g>\n";
    }

    fn write_lines(&self, out: &mut String, class: &str, first: usize, lines: &[String]) {
        if lines.is_empty() {
            return;
        }
        let _ = write!(out, r#"<text class="{class}">"#);
        for (row, line) in (first..).zip(lines) {
            let (x, y) = (self.indent(), FIRST_LINE + LINE * row as f64);
            let _ = write!(out, r#"<tspan x="{x}" y="{y}">{}</tspan>"#, xml_text(line));
        }
        *out += "</text>";
    }
}
