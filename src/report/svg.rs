//! Lays a net out from top to bottom, and draws it: places round, transitions square.

use std::fmt::Write;

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Point, Ranker};
use unicode_width::UnicodeWidthStr;

use super::{Link, Node, Picture, printable, xml_text};

pub const STYLE: &str = include_str!("assets/net.css");

/// The widths of a character of a name and of a detail, in the fixed-width font of the style.
const NAME_PITCH: f64 = 7.9;
const DETAIL_PITCH: f64 = 6.7;
const LINE: f64 = 14.0;
const LONGEST_LINE: usize = 36;
const MOST_DETAILS: usize = 4;
/// Room for the count of tokens or running instances.
const BADGE: f64 = 24.0;
/// Past this, ranks are assigned by a faster and cruder method.
const MOST_NODES_FOR_SIMPLEX: usize = 400;

/// A file of its own.
pub fn svg_document(picture: &Picture) -> String {
    svg(picture, &format!("<style>{STYLE}</style>")) + "\n"
}

/// The picture must be one that [can be laid out](Picture::can_be_laid_out).
pub fn svg(picture: &Picture, style: &str) -> String {
    let graph = lay_out(picture);
    let boxes: Vec<&NodeLabel> = (0..picture.nodes.len()).filter_map(|node| graph.node(&node.to_string())).collect();
    let route = |(index, link): (usize, &Link)| {
        graph.edge(&link.from.to_string(), &link.to.to_string(), Some(&index.to_string()))
    };
    let routes: Vec<&[Point]> =
        picture.links.iter().enumerate().map(|link| route(link).map_or(&[][..], |edge| &edge.points)).collect();
    let corners =
        boxes.iter().map(|node| (node.x.unwrap_or(0.0) + node.width / 2.0, node.y.unwrap_or(0.0) + node.height / 2.0));
    let points = corners.chain(routes.iter().copied().flatten().map(|point| (point.x, point.y)));
    let (right, bottom) = points.fold((0.0, 0.0), |(right, bottom), (x, y)| (x.max(right), y.max(bottom)));
    let (width, height) = ((right + 60.0).round(), (bottom + 24.0).round());
    let mut out = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="net" role="img" aria-label="The net" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{style}"#
    );
    for (name, shape) in [("arrow", r#"<path d="M1 1 9 5 1 9z"/>"#), ("ring", r#"<circle cx="5" cy="5" r="3.5"/>"#)] {
        let _ = write!(
            out,
            r#"<marker id="{name}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto-start-reverse">{shape}</marker>"#
        );
    }
    picture.links.iter().zip(routes).for_each(|(link, route)| draw_link(&mut out, link, route));
    boxes.into_iter().enumerate().for_each(|(node, frame)| draw_node(&mut out, picture, node, frame));
    out + "</svg>"
}

/// Long names tend to differ at their ends, so the middle goes.
fn short(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    if characters.len() <= LONGEST_LINE {
        return characters.into_iter().collect();
    }
    characters[..LONGEST_LINE / 2]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - LONGEST_LINE / 2..])
        .collect()
}

fn details(node: &Node) -> impl Iterator<Item = String> {
    node.details.iter().take(MOST_DETAILS).map(|detail| short(detail))
}

fn has_badge(picture: &Picture, node: usize) -> bool {
    node < picture.places || picture.nodes[node].is_special
}

fn lay_out(picture: &Picture) -> Graph<NodeLabel, EdgeLabel> {
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for (index, node) in picture.nodes.iter().enumerate() {
        let text = details(node)
            .map(|detail| DETAIL_PITCH * detail.width() as f64)
            .fold(NAME_PITCH * short(&node.name).width() as f64, f64::max);
        let width = text + 20.0 + if has_badge(picture, index) { BADGE } else { 0.0 };
        graph.set_node(
            index.to_string(),
            Some(NodeLabel { width, height: 28.0 + LINE * details(node).count() as f64, ..NodeLabel::default() }),
        );
    }
    for (index, link) in picture.links.iter().enumerate() {
        graph.set_edge(
            link.from.to_string(),
            link.to.to_string(),
            Some(EdgeLabel::default()),
            Some(&index.to_string()),
        );
    }
    let ranker = if picture.nodes.len() > MOST_NODES_FOR_SIMPLEX { Ranker::TightTree } else { Ranker::NetworkSimplex };
    let options = LayoutOptions {
        nodesep: 28.0,
        edgesep: 14.0,
        ranksep: 34.0,
        marginx: 24.0,
        marginy: 24.0,
        ranker,
        ..LayoutOptions::default()
    };
    if !picture.nodes.is_empty() {
        dagre::layout(&mut graph, Some(options));
    }
    graph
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
    for pair in route[1..].windows(2) {
        let _ = write!(
            out,
            "Q{:.0} {:.0} {:.0} {:.0}",
            pair[0].x,
            pair[0].y,
            pair[0].x.midpoint(pair[1].x),
            pair[0].y.midpoint(pair[1].y)
        );
    }
    let _ = writeln!(out, r#"L{:.0} {:.0}"/>"#, last.x, last.y);
    if link.weight > 1 {
        let middle = &route[route.len() / 2];
        let _ = write!(
            out,
            r#"<text class="detail" x="{:.0}" y="{:.0}">{}</text>"#,
            middle.x + 5.0,
            middle.y + 4.0,
            link.weight
        );
    }
}

fn draw_node(out: &mut String, picture: &Picture, index: usize, frame: &NodeLabel) {
    let (node, NodeLabel { width, height, .. }, tokens) = (&picture.nodes[index], frame, picture.tokens(index));
    let (left, top) = (frame.x.unwrap_or(0.0) - width / 2.0, frame.y.unwrap_or(0.0) - height / 2.0);
    let (class, radius) = match (index < picture.places, node.is_special) {
        (true, true) => ("place final", 14),
        (true, false) => ("place", 14),
        (false, _) => ("transition", 2),
    };
    let title = std::iter::once(format!("{}, line {}", node.name, node.line))
        .chain(node.details.iter().cloned())
        .collect::<Vec<_>>()
        .join("; ");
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
