//! Warnings about models that are legal, but surely not what their author meant.

mod expressions;
mod gwes;
mod numbers;
mod odd_values;
mod requirements;
mod signals;
mod structure;
pub mod unquoted;

use hashbrown::HashMap;

use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::source::Span;

/// Reports for people show far fewer, but a baseline or an allowance needs each by itself.
const MAX_OF_A_KIND: usize = 500;

/// Collects warnings, up to a number of each kind.
#[derive(Default)]
pub struct Warnings {
    found: Vec<Diagnostic>,
    counts: HashMap<&'static str, usize>,
}

impl Warnings {
    /// `describe` gives the message and the fix.
    pub fn add(&mut self, code: &'static str, span: &Span, describe: impl FnOnce() -> (String, String)) {
        let count = self.counts.entry(code).or_default();
        *count += 1;
        if *count <= MAX_OF_A_KIND {
            let (message, help) = describe();
            let warning = Diagnostic::warning(code, message).at(span).help(help);
            if self.found.last() != Some(&warning) {
                self.found.push(warning);
            }
        }
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        let mut cut: Vec<_> = self.counts.into_iter().filter(|&(_, count)| count > MAX_OF_A_KIND).collect();
        cut.sort_unstable();
        for (code, count) in cut {
            self.found.push(Diagnostic::tally(code, count - MAX_OF_A_KIND));
        }
        self.found
    }
}

pub fn lint(model: &Model) -> Vec<Diagnostic> {
    let mut warnings = Warnings::default();
    expressions::lint(model, &mut warnings);
    gwes::lint(model, &mut warnings);
    numbers::lint(model, &mut warnings);
    unquoted::lint(model, &mut warnings);
    structure::lint(model, &mut warnings);
    signals::lint(model, &mut warnings);
    requirements::lint(model, &mut warnings);
    warnings.finish()
}
