//! A model checker for workflows: it finds out whether a GWorkflowDL workflow or a PNML net can
//! hang, and shows how.
//!
//! Name the inputs, set the options, and read the report:
//!
//! ```
//! use gwcheck::{Input, Options, Status, Verdict};
//!
//! let workflow = r#"
//!     <workflow ID="approval">
//!       <place ID="request"><token><control>true</control></token></place>
//!       <place ID="signature"/>
//!       <place ID="done"/>
//!       <transition ID="file"><inputPlace placeID="request"/><outputPlace placeID="signature"/></transition>
//!       <transition ID="close">
//!         <inputPlace placeID="request"/><inputPlace placeID="signature"/><outputPlace placeID="done"/>
//!       </transition>
//!     </workflow>"#;
//!
//! let mut options = Options::default();
//! options.max_states = Some(1_000_000);
//! let report = gwcheck::check(&[Input::bytes("approval.gwdl", workflow)], &options);
//!
//! assert_eq!(report.status(), Status::Violated);
//! let deadlock = report.models[0].check("deadlock-free").unwrap();
//! assert_eq!(deadlock.verdict, Verdict::Violated);
//! assert_eq!(deadlock.evidence.message, "`close` waits for ever for a token on `request`");
//! assert_eq!(deadlock.evidence.trace.as_ref().unwrap()[0].transition, "file");
//! println!("{report}");
//! ```
//!
//! Bad input is no `Err`: like a verdict, it is part of the [`Report`], as a model whose status is
//! [`Status::Error`]. With serde, a report turns into the JSON report and back.

// The feature makes private items reachable, and those need no documentation of their own.
#![cfg_attr(feature = "internals", allow(missing_docs))]

mod batch;
mod budget;
mod catalogue;
mod check;
mod cli;
mod dataflow;
mod diagnostic;
mod diagram;
mod engines;
mod explain;
mod gate;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod interpreter;
mod linear;
mod lint;
mod model;
mod net;
mod options;
mod properties;
mod read;
mod replay;
mod report;
mod search;
mod simd;
mod source;
mod space;
mod symbolic;
mod words;
mod write;
mod xpath;

pub use batch::files::Input;
#[doc(hidden)]
pub use cli::run_command_line;
pub use diagnostic::{Diagnostic, Severity};
pub use interpreter::StepKind;
pub use options::{Check, Fairness, Options, TokenOrder};
pub use report::{
    CheckReport, EventKind, EventName, Evidence, Exploration, Label, ModelReport, Report, Segment, SegmentKind, Status,
    Step, TimeBounds, Timeline, Times, Verdict, Wait,
};
pub use source::Location;

/// Decides the checks on every model in the inputs, and on the workflows that they call.
pub fn check(inputs: &[Input], options: &Options) -> Report {
    batch::run(inputs, batch::Job::new(batch::Task::Check, options, &Default::default()))
}

/// Enumerates every state of every model in the inputs, exactly and with no reduction.
pub fn explore(inputs: &[Input], options: &Options) -> Report {
    batch::run(inputs, batch::Job::new(batch::Task::Explore, options, &Default::default()))
}
