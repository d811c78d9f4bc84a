//! Workflows of any size whose number of states, or whose bound on time, is known.

use super::gwdl::{Workflow, arc, property};
use super::jobs;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Family {
    /// N operations side by side: 3^N + 2 states
    Parallel,
    /// N items through four operations in a row: C(N + 8, 8) states
    Pipeline,
    /// N operations that share two licences: 2^N (1 + N/2 + N(N - 1)/8) + 2 states
    Licences,
    /// N branches, each with guards on its own result: 6^N + 2 states
    Guards,
    /// N branches of ten operations, with guards on the last result: 24^N + 2 states
    Branches,
    /// N timers that are due at once: 2^N (1 + N/2) + 2 states
    Timers,
    /// N samples through four timed jobs each, on eight workers, with a deadline that holds
    Jobs,
}

const STAGES: usize = 4;
const OPERATIONS_IN_A_BRANCH: usize = 10;

impl Family {
    pub fn generate(self, size: usize) -> String {
        let finished = if matches!(self, Self::Pipeline) { size } else { 1 };
        let mut properties = vec![property("check.final", &format!("end >= {finished}"))];
        if matches!(self, Self::Jobs) {
            properties.push(property("check.deadline", &format!("PT{}M", jobs::deadline_in_minutes(size))));
        }
        let mut document = Workflow::new(&properties);
        match self {
            Self::Jobs => jobs::write(&mut document, size),
            Self::Pipeline => pipeline(&mut document, size),
            _ => self.fork_and_join(&mut document, size),
        }
        document.finish(&format!("{self:?}-{size}").to_lowercase())
    }

    fn fork_and_join(self, document: &mut Workflow, size: usize) {
        document.place("start", 1, None);
        document.place("end", 0, None);
        if matches!(self, Self::Licences) {
            document.place("licences", 2, None);
        }
        document.transition(
            "fork",
            [arc("input", "start")].into_iter().chain((1..=size).map(|n| arc("output", &format!("todo{n}")))),
        );
        (1..=size).for_each(|n| self.branch(document, n));
        document
            .transition("join", (1..=size).map(|n| arc("input", &format!("done{n}"))).chain([arc("output", "end")]));
    }

    fn branch(self, document: &mut Workflow, n: usize) {
        let (todo, done, work) = (format!("todo{n}"), format!("done{n}"), format!("work{n}"));
        document.place(&todo, 0, None);
        document.place(&done, 0, None);
        let (mut input, output) = (arc("input", &todo), arc("output", &done));
        match self {
            Self::Timers => document.transition(&work, [property("check.after", "PT1M"), input, output]),
            Self::Licences => document
                .transition(&work, [input, arc("input", "licences"), output, arc("output", "licences"), operation()]),
            Self::Guards | Self::Branches => {
                for stage in (1..OPERATIONS_IN_A_BRANCH).filter(|_| matches!(self, Self::Branches)) {
                    let next = format!("todo{n}_{stage}");
                    document.place(&next, 0, None);
                    let input = std::mem::replace(&mut input, arc("input", &next));
                    document.transition(&format!("{work}_{stage}"), [input, arc("output", &next), operation()]);
                }
                let score = |kind: &str| format!("<{kind}Place placeID=\"score{n}\" edgeExpression=\"score\"/>");
                document.place(&format!("score{n}"), 0, None);
                document.transition(&work, [input, score("output"), operation()]);
                for (name, relation) in [("accept", "&gt;="), ("reject", "&lt;")] {
                    document.transition(
                        &format!("{name}{n}"),
                        [score("input"), output.clone(), format!("<condition>$score {relation} 50</condition>")],
                    );
                }
            }
            _ => document.transition(&work, [input, output, operation()]),
        }
    }
}

fn operation() -> String {
    "<operation/>".into()
}

fn pipeline(document: &mut Workflow, items: usize) {
    let queue = |stage: usize| if stage == STAGES { "end".into() } else { format!("queue{stage}") };
    (0..=STAGES).for_each(|stage| document.place(&queue(stage), if stage == 0 { items } else { 0 }, None));
    for stage in 0..STAGES {
        document.transition(
            &format!("stage{}", stage + 1),
            [arc("input", &queue(stage)), arc("output", &queue(stage + 1)), operation()],
        );
    }
}
