//! Draws a net: places round, transitions square.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::escape::{printable, xml_text};
use super::layout::{self, Layout, Point};
use super::picture::{Link, LinkKind, Node, Picture};

pub const STYLE: &str = include_str!("assets/net.css");

/// The widths of a character of a name and of a detail, in the fixed-width font of the style.
const NAME_PITCH: f64 = 7.9;
const DETAIL_PITCH: f64 = 6.7;
const LINE: f64 = 14.0;
const MAX_LINE_LENGTH: usize = 36;
const MAX_DETAILS: usize = 4;
/// Room for the count of tokens or running instances.
const BADGE: f64 = 24.0;
const ARROWHEAD: f64 = 7.0;

/// A file of its own.
pub fn svg_document(picture: &Picture) -> String {
    svg(picture, &format!("<style>{STYLE}</style>")) + "\n"
}

/// The picture must be one that [can be laid out](Picture::can_be_laid_out).
pub fn svg(picture: &Picture, style: &str) -> String {
    let boxes: Vec<_> = (0..picture.nodes.len()).map(|node| measure(picture, node)).collect();
    let edges: Vec<_> = picture.links.iter().map(|link| (link.from, link.to)).collect();
    let Layout { corners, routes, width, height } = layout::lay_out(&boxes, &edges);
    let mut out = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="net" role="img" aria-label="The net" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{style}"#
    );
    for (name, shape) in [("arrow", r#"<path d="M1 1 9 5 1 9z"/>"#), ("ring", r#"<circle cx="5" cy="5" r="3.5"/>"#)] {
        let _ = write!(
            out,
            r#"<marker id="{name}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto-start-reverse">{shape}</marker>"#
        );
    }
    for (link, route) in picture.links.iter().zip(&routes) {
        draw_link(&mut out, link, route);
    }
    for (node, (size, corner)) in boxes.iter().zip(corners).enumerate() {
        draw_node(&mut out, picture, node, size, corner);
    }
    out + "</svg>"
}

/// Long names tend to differ at their ends, so the middle goes.
fn short(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    if characters.len() <= MAX_LINE_LENGTH {
        return characters.into_iter().collect();
    }
    let half = MAX_LINE_LENGTH / 2;
    characters[..half].iter().chain(&['…']).chain(&characters[characters.len() - half..]).collect()
}

fn details(node: &Node) -> impl Iterator<Item = String> {
    node.details.iter().take(MAX_DETAILS).map(|detail| short(detail))
}

fn has_badge(picture: &Picture, node: usize) -> bool {
    node < picture.places || picture.nodes[node].is_special
}

fn measure(picture: &Picture, index: usize) -> layout::Node {
    let node = &picture.nodes[index];
    let text = details(node)
        .map(|detail| DETAIL_PITCH * detail.width() as f64)
        .fold(NAME_PITCH * short(&node.name).width() as f64, f64::max);
    layout::Node {
        width: text.round() + 20.0 + if has_badge(picture, index) { BADGE } else { 0.0 },
        height: 28.0 + LINE * details(node).count() as f64,
        is_start: picture.tokens(index) > 0,
    }
}

fn draw_link(out: &mut String, link: &Link, route: &[Point]) {
    let [first, .., last] = route else { return };
    let _ = write!(
        out,
        r#"<path class="link {}" data-from="{}" data-to="{}" d="M{:.0} {:.0}"#,
        link.kind.name(),
        link.from,
        link.to,
        first.x,
        first.y
    );
    // A straight piece at each end of a bend keeps an arrowhead on its line.
    let tip = ARROWHEAD.copysign(last.y - first.y);
    for pair in route.windows(2) {
        let (from, Point { x, y }) = (pair[0], pair[1]);
        if from.x != x {
            let start = if link.kind == LinkKind::Write { from.y + tip } else { from.y };
            let (end, middle) = (y - tip, start.midpoint(y - tip));
            let _ = write!(out, "V{start:.0}C{:.0} {middle:.0} {x:.0} {middle:.0} {x:.0} {end:.0}", from.x);
        }
        let _ = write!(out, "V{y:.0}");
    }
    let _ = writeln!(out, r#""/>"#);
    if link.weight > 1 {
        let (before, after) = (route[route.len() / 2 - 1], route[route.len() / 2]);
        let (x, y) = (before.x.midpoint(after.x) + 5.0, before.y.midpoint(after.y));
        let _ = write!(out, r#"<text class="detail weight" x="{x:.0}" y="{y:.0}">{}</text>"#, link.weight);
    }
}

fn draw_node(out: &mut String, picture: &Picture, index: usize, size: &layout::Node, corner: Point) {
    let (node, tokens) = (&picture.nodes[index], picture.tokens(index));
    let (layout::Node { width, height, .. }, Point { x: left, y: top }) = (size, corner);
    let (class, radius) = match (index < picture.places, node.is_special) {
        (true, true) => ("place final", 14),
        (true, false) => ("place", 14),
        (false, _) => ("transition", 2),
    };
    let title = [&[format!("{}, line {}", node.name, node.line)], &node.details[..]].concat().join("; ");
    let _ = write!(
        out,
        r#"<g class="node {class}{}" transform="translate({left:.0} {top:.0})"><title>{}</title><rect width="{width:.0}" height="{height:.0}" rx="{radius}"/>"#,
        if tokens > 0 { " marked" } else { "" },
        xml_text(&printable(&title))
    );
    let x = if has_badge(picture, index) { BADGE + 6.0 } else { 10.0 };
    if has_badge(picture, index) {
        let count = if tokens > 1 { tokens.to_string() } else { String::new() };
        let _ = write!(
            out,
            r#"<circle class="token" cx="15" cy="14" r="9"/><text class="count" x="15" y="18">{count}</text>"#
        );
    }
    let _ = write!(out, r#"<text class="name" x="{x}" y="18.5">{}</text>"#, xml_text(&short(&node.name)));
    for (row, detail) in (1..).zip(details(node)) {
        let _ = write!(
            out,
            r#"<text class="detail" x="{x}" y="{}">{}</text>"#,
            19.0 + LINE * f64::from(row),
            xml_text(&detail)
        );
    }
    let _ = writeln!(out, r#"<text class="values" x="{:.0}" y="18"/></g>"#, width + 5.0);
}
