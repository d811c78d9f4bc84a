//! The drawings of one model, and its traces in the form that the page's script plays.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use crate::report::escape::{printable, xml_text};
use crate::report::picture::{Film, Frame, Picture};
use crate::report::svg::{Artist, count_text, wrap};

const CONTROLS: &str = include_str!("../assets/controls.html");
const LEGEND: &str = include_str!("../assets/legend.html");

pub struct Stage<'p> {
    pub picture: &'p Picture,
    whole: Option<String>,
    /// Each with its number. Findings often share one.
    parts: BTreeMap<&'p [usize], (usize, String)>,
}

impl<'p> Stage<'p> {
    /// The verdicts matter more than a drawing, so a bug in the layout costs only that.
    pub fn draw(picture: &'p Picture, with_whole_net: bool) -> Result<Self, &'static str> {
        let draw = || {
            let (artist, mut parts) = (Artist::new(picture), BTreeMap::new());
            for part in picture.parts() {
                let number = parts.len();
                parts.entry(part).or_insert_with(|| (number, artist.draw(part, "")));
            }
            Self { picture, whole: with_whole_net.then(|| artist.draw_all("")), parts }
        };
        catch_unwind(AssertUnwindSafe(draw)).map_err(|_| "the layout failed, which is a bug in gwcheck")
    }

    /// A film can be played if there is a drawing for it.
    pub fn film(&self, index: usize) -> Option<Value> {
        let Film { frames, stuck, culprits, fault, part, .. } = self.picture.films.get(index)?.as_ref()?;
        let part = self.parts.get(&part[..]).map(|&(number, _)| number);
        let name = |node: usize| self.picture.nodes.get(node).map(|node| printable(&node.name));
        (part.is_some() || self.whole.is_some()).then(|| {
            json!({
                "frames": Vec::from_iter(frames.iter().map(frame)),
                "stuck": Vec::from_iter(stuck.iter().map(|(node, why)| json!([node, name(*node), printable(why)]))),
                "culprits": Vec::from_iter(culprits.iter().map(|&node| json!([node, name(node)]))),
                "fault": fault,
                "part": part,
            })
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> fmt::Result {
        write!(out, r#"<section class="stage" aria-label="The net">{CONTROLS}"#)?;
        let start = xml_text(&frame(&self.picture.start).to_string());
        write!(
            out,
            r#"<div class="canvas" tabindex="0" data-start="{start}">{}</div>"#,
            self.whole.as_deref().unwrap_or("")
        )?;
        for (number, svg) in self.parts.values() {
            write!(out, r#"<template data-part="{number}">{svg}</template>"#)?;
        }
        writeln!(out, r#"<div class="caption" aria-live="polite"></div>{LEGEND}</section>"#)
    }
}

/// A count is text, because the script's numbers end at 2^53.
fn frame(Frame { actor, changes }: &Frame) -> Value {
    let change =
        |(node, count, values): &(usize, u64, String)| json!([node, *count > 0, count_text(*count), wrap(values)]);
    json!({"actor": actor, "changes": Vec::from_iter(changes.iter().map(change))})
}
