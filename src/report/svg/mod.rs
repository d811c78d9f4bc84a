//! Draws a net: places round, transitions square.

mod lines;
mod node;

use std::fmt::Write;

pub use self::lines::wrap;
pub use self::node::count_text;
use self::node::{Figure, figures};
use super::layout::{self, Layout, Point};
use super::picture::{Link, LinkKind, Picture};

pub const STYLE: &str = include_str!("../assets/net.css");

const ARROWHEAD: f64 = 7.0;

/// A file of its own.
pub fn svg_document(picture: &Picture) -> String {
    Artist::new(picture).draw_all(&format!("<style>{STYLE}</style>")) + "\n"
}

pub struct Artist<'p> {
    picture: &'p Picture,
    figures: Vec<Figure>,
}

impl<'p> Artist<'p> {
    /// The picture must be one that [can be laid out](Picture::can_be_laid_out).
    pub fn new(picture: &'p Picture) -> Self {
        Self { picture, figures: figures(picture) }
    }

    pub fn draw_all(&self, style: &str) -> String {
        self.draw(&Vec::from_iter(0..self.figures.len()), style)
    }

    /// `nodes` is sorted.
    pub fn draw(&self, nodes: &[usize], style: &str) -> String {
        let picture = self.picture;
        let measure = |&node: &usize| {
            let (width, height) = self.figures[node].size();
            layout::Node { width, height, is_start: picture.at_start(node).0 > 0 }
        };
        let (boxes, mut links, mut edges) = (Vec::from_iter(nodes.iter().map(measure)), Vec::new(), Vec::new());
        let mut is_cut = Vec::from_iter(nodes.iter().map(|&node| picture.nodes[node].is_cut));
        for link in &picture.links {
            match (nodes.binary_search(&link.from), nodes.binary_search(&link.to)) {
                (Ok(from), Ok(to)) => {
                    links.push(link);
                    edges.push((from, to));
                }
                (Ok(end), _) | (_, Ok(end)) => is_cut[end] = true,
                _ => {}
            }
        }
        let Layout { corners, routes, width, height } = layout::lay_out(&boxes, &edges);
        let mut out = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="net" role="img" aria-label="The net" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{style}"#
        );
        for (name, shape) in [("arrow", r#"<path d="M1 1 9 5 1 9z"/>"#), ("ring", r#"<circle cx="5" cy="5" r="3.5"/>"#)]
        {
            let _ = write!(
                out,
                r#"<marker id="{name}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto-start-reverse">{shape}</marker>"#
            );
        }
        for (link, route) in links.into_iter().zip(&routes) {
            draw_link(&mut out, link, route);
        }
        for (position, &node) in nodes.iter().enumerate() {
            self.figures[node].draw(&mut out, picture, node, &boxes[position], corners[position], is_cut[position]);
        }
        out + "</svg>"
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
