//! Serialises a report with each distinct step once. A trace of a million steps has few distinct ones,
//! and would take hundreds of megabytes if it lost that sharing on its way between processes.

use std::sync::Arc;

use hashbrown::HashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::report::{ModelReport, Step};

#[derive(Serialize, Deserialize)]
struct Packed {
    /// Its traces are empty.
    report: Box<ModelReport>,
    steps: Vec<Arc<Step>>,
    traces: Vec<Vec<usize>>,
}

pub fn serialize<S: Serializer>(report: &ModelReport, serializer: S) -> Result<S::Ok, S::Error> {
    let (mut report, mut steps, mut numbers) = (Box::new(report.clone()), Vec::new(), HashMap::new());
    let mut number = |step: Arc<Step>| {
        *numbers.entry(Arc::as_ptr(&step)).or_insert_with(|| {
            steps.push(step);
            steps.len() - 1
        })
    };
    let traces =
        report.traces_mut().map(|trace| std::mem::take(trace).into_iter().map(&mut number).collect()).collect();
    Packed { report, steps, traces }.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<ModelReport>, D::Error> {
    let Packed { mut report, steps, traces } = Packed::deserialize(deserializer)?;
    for (trace, numbers) in report.traces_mut().zip(traces) {
        let found: Option<_> = numbers.into_iter().map(|number| steps.get(number).cloned()).collect();
        *trace = found.ok_or_else(|| D::Error::custom("a trace names no step"))?;
    }
    Ok(report)
}
