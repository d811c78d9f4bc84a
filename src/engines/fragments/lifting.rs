//! Turns a run of the collapsed net into a script for the original.

use std::collections::BTreeMap;

use super::collapse::Collapsed;
use super::summary::Fragment;
use crate::budget::checkpoint;
use crate::engines::guided::{Cue, Script};
use crate::interpreter::{Action, StepKind};
use crate::model::{Time, TransitionId};
use crate::net::Cause;

/// Which run of a fragment to take, where its operation has taken neither the least time nor the greatest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bias {
    Early,
    Late,
    /// One that waits for the environment, wherever there is one.
    Unaided,
}

/// A script that is being copied, with its times moved and shrunk.
struct Frame<'f> {
    cues: std::slice::Iter<'f, Cue>,
    origin: Time,
    scale: f64,
    /// When the last cue is given.
    end: Time,
    /// The operations that have started, and when.
    running: BTreeMap<TransitionId, Time>,
}

impl<'f> Frame<'f> {
    fn new(script: &'f Script, origin: Time, longest: Option<Time>) -> Self {
        let length = longest.map_or(script.length(), |longest| longest.min(script.length()));
        let scale = length as f64 / script.length().max(1) as f64;
        Self { cues: script.cues.iter(), origin, scale, end: origin + length, running: BTreeMap::new() }
    }
}

/// Each operation's steps come where it ends, so that they keep their order among the steps of that instant.
pub fn lift(collapsed: &Collapsed, script: &Script, bias: Bias) -> Script {
    let (mut frames, mut cues) = (vec![Frame::new(script, 0, None)], Vec::new());
    while let Some(frame) = frames.last_mut() {
        checkpoint();
        let Some(cue) = frame.cues.next() else {
            match frame.running.pop_first().and_then(|(id, began)| Some((collapsed.fragment(id)?, began))) {
                Some((fragment, began)) => frames.push(unfinished(fragment, began, frame_end(&frames), bias)),
                None => _ = frames.pop(),
            }
            continue;
        };
        let time = frame.origin + (cue.time as f64 * frame.scale).round() as Time;
        match cue.cause {
            Some(Cause::Step(Action { transition, kind })) if let Some(fragment) = collapsed.fragment(transition) => {
                if kind == StepKind::Start {
                    frame.running.insert(transition, time);
                } else if let Some(began) = frame.running.remove(&transition) {
                    frames.push(finished(fragment, began, time - began, bias));
                }
            }
            None if frames.len() > 1 => {}
            _ => cues.push(Cue { time, ..cue.clone() }),
        }
    }
    cues.sort_by_key(|cue| (cue.time, cue.cause.is_none()));
    Script { cues }
}

fn frame_end(frames: &[Frame]) -> Time {
    frames.last().map_or(0, |frame| frame.end)
}

fn finished(Fragment { scripts, duration, .. }: &Fragment, began: Time, took: Time, bias: Bias) -> Frame<'_> {
    match (bias, &scripts.unaided) {
        (Bias::Unaided, Some(unaided)) => Frame::new(unaided, began, None),
        _ if took <= duration.least || (bias == Bias::Early && took < scripts.slowest.length()) => {
            Frame::new(&scripts.fastest, began, None)
        }
        _ => Frame::new(&scripts.slowest, began, Some(took)),
    }
}

/// The run has stopped with the operation under way.
fn unfinished(Fragment { scripts, .. }: &Fragment, began: Time, now: Time, bias: Bias) -> Frame<'_> {
    let unaided = scripts.unaided.as_ref().filter(|_| bias == Bias::Unaided);
    let script = unaided.or(scripts.endless.as_ref()).unwrap_or(&scripts.slowest);
    Frame { end: now.max(began + script.length()), ..Frame::new(script, began, None) }
}
