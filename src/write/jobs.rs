//! A pipeline of timed jobs: an index is built, each sample goes through four jobs, and the results are
//! merged. Every job needs one of a few workers.

use super::gwdl::{Workflow, arc, property};

const WORKERS: usize = 8;

/// A name, and the least and the greatest time in minutes.
#[derive(Clone, Copy)]
struct Job(&'static str, usize, usize);

const FIRST: Job = Job("index", 10, 15);
const FOR_EACH_SAMPLE: [Job; 4] = [Job("trim", 2, 4), Job("align", 12, 20), Job("sort", 3, 5), Job("call", 6, 9)];
const LAST: Job = Job("merge", 15, 25);

/// Samples come in five sizes, so that the jobs do not end in step.
fn jobs_of(sample: usize) -> [Job; 4] {
    let scale = |minutes: usize| minutes * (4 + sample * 3 % 5) / 4;
    FOR_EACH_SAMPLE.map(|Job(name, least, most)| Job(name, scale(least), scale(most)))
}

/// No worker idles while a job waits, so no run takes longer than the longest chain plus each worker's share of the work.
pub fn deadline_in_minutes(samples: usize) -> usize {
    let chains = || (1..=samples).map(|sample| jobs_of(sample).iter().map(|job| job.2).sum::<usize>());
    let ends = FIRST.2 + LAST.2;
    ends + chains().max().unwrap_or(0) + (ends + chains().sum::<usize>()).div_ceil(WORKERS)
}

pub fn write(document: &mut Workflow, samples: usize) {
    document.place("start", 1, None);
    document.place("workers", WORKERS, None);
    document.place("end", 0, None);
    let place = |sample: usize, stage: usize| format!("sample{sample}_{stage}");
    let of_all = |stage: usize| Vec::from_iter((1..=samples).map(|sample| place(sample, stage)));
    write_job(document, FIRST.0, FIRST, &["start".into()], &of_all(0));
    for sample in 1..=samples {
        (0..=FOR_EACH_SAMPLE.len()).for_each(|stage| document.place(&place(sample, stage), 0, None));
        for (stage, job) in jobs_of(sample).into_iter().enumerate() {
            let id = format!("{}{sample}", job.0);
            write_job(document, &id, job, &[place(sample, stage)], &[place(sample, stage + 1)]);
        }
    }
    write_job(document, LAST.0, LAST, &of_all(FOR_EACH_SAMPLE.len()), &["end".into()]);
}

fn write_job(document: &mut Workflow, id: &str, Job(_, least, most): Job, inputs: &[String], outputs: &[String]) {
    let mut parts = vec![property("check.duration", &format!("PT{least}M..PT{most}M"))];
    for (kind, places) in [("input", inputs), ("output", outputs)] {
        parts.extend(places.iter().map(|place| arc(kind, place)));
        parts.push(arc(kind, "workers"));
    }
    document.transition(id, parts);
}
