//! Zones against a plain explorer that lets time pass one tick at a time.

use std::fmt::Write;

use fastrand::Rng;

use super::naive::Naive;
use super::{check_all, load, pool, seeds};
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::model::{Model, SECOND, in_seconds};
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::read::controller;
use gwcheck::internals::modules::replay::{self, Script};
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::source::Source;

pub fn timed_workflow(random: &mut Rng) -> String {
    let property = |name: &str, value: &str| format!("<property name='check.{name}'>{value}</property>");
    let (places, is_cyclic) = (random.usize(3..6), random.u8(..3) == 0);
    let mut text = format!("<workflow>{}", property("deadline", &format!("PT{}S", random.u8(1..9))));
    text += &if is_cyclic { property("final", "none") } else { property("final", &format!("p{}", places - 1)) };
    text.extend((random.u8(..4) == 0).then(|| property("delivery", "buffered")));
    let values = if random.u8(..3) == 0 { property("values", "0; 1") } else { String::new() };
    let token = match random.u8(..5) {
        0 => property("input", "0; 1"),
        _ => format!("<token><data>{}</data></token>", random.u8(..2)),
    };
    let _ = writeln!(text, "<place ID='switch'>{values}{token}</place>");
    for place in 0..places {
        let tokens = "<token><control>true</control></token>"
            .repeat([[1, 1, 2], [0, 1, 1], [0, 0, 0]][place.min(2)][random.usize(..3)]);
        let _ = writeln!(
            text,
            "<place ID='p{place}' {}>{tokens}</place>",
            if random.u8(..4) == 0 { "capacity='2'" } else { "" }
        );
    }
    for id in 0..random.usize(2..7) {
        let from = id % (places - usize::from(!is_cyclic));
        let to = if random.u8(..3) == 0 {
            random.usize(..places)
        } else if is_cyclic {
            (from + 1) % places
        } else {
            random.usize(from + 1..places)
        };
        let _ = write!(text, "<transition ID='t{id}'><inputPlace placeID='p{from}'/><outputPlace placeID='p{to}'/>");
        let _ = match random.u8(..12) {
            0 => write!(text, "<inputPlace placeID='p{}'/>", random.usize(..places)),
            1 => write!(text, "<readPlace placeID='p{}'/>", random.usize(..places)),
            2 => write!(text, "<outputPlace placeID='p{}'/>", random.usize(..places)),
            3 | 4 => write!(
                text,
                "<readPlace placeID='switch' edgeExpression='on'/><condition>$on = {}</condition>",
                random.u8(..2)
            ),
            5 => write!(text, "<writePlace placeID='switch' edgeExpression='{}'/>", random.u8(..2)),
            _ => Ok(()),
        };
        let (short, long) = (random.u8(..3), random.u8(2..5));
        let mut timing = match random.u8(..12) {
            0 => property("event", ["go", "stop"][random.usize(..2)]),
            1 => property("signal", "ready"),
            2..=4 => property("after", &format!("PT{}S", short + random.u8(..2))),
            5 => property("when", &format!("PT{long}S")),
            6 => property("when", &format!("R/PT{}S", short + 1)),
            _ => String::new(),
        };
        timing += &match random.u8(..12) {
            0..=3 => property("duration", &format!("PT{short}S..PT{long}S")),
            4 => property("duration", &format!("PT{short}S")),
            5 if random.bool() => property("duration", &format!("PT{short}S..")),
            _ => String::new(),
        };
        text += &timing;
        if (timing.contains("duration") || timing.contains("event")) && random.u8(..4) == 0 {
            text += "<writePlace placeID='switch' edgeExpression='r'/>";
            // Without a list, the result is unknown and is tried in cases.
            if random.bool() {
                text += &property("result.r", "0; 1");
            }
        }
        text.extend((random.u8(..4) == 0).then(|| property("sends", "ready")));
        text += "</transition>\n";
    }
    text + "</workflow>"
}

/// Whole ticks reach every marking that dense time does, but not every state. So a check of the
/// form "from every state" may need a finer tick to show its violation.
fn agrees(model: &Model, report: &ModelReport, ticks: &[Naive], context: &str) {
    for (&check, result) in ALL_CHECKS.iter().zip(&report.checks) {
        assert_ne!(result.verdict, Verdict::Unknown, "{check}: {}\n{context}", result.evidence.message);
        let violated = result.verdict == Verdict::Violated;
        for naive in ticks {
            let needs_finer_ticks =
                violated && matches!(check, Check::CanFinish | Check::Live | Check::Reversible | Check::Deadline);
            let shown_by = |parts| {
                Naive::with_ticks(model, SECOND / parts, 20_000).is_none_or(|finer| finer.violation(check).is_some())
            };
            let found = naive.violation(check).is_some() || (needs_finer_ticks && (shown_by(2) || shown_by(4)));
            assert_eq!(violated, found, "{check}: {}\n{context}", result.evidence.message);
        }
    }
    let times = report.times.as_ref().unwrap_or_else(|| panic!("{:?}\n{context}", report.diagnostics));
    for naive in ticks {
        let (least, most) = naive.times();
        assert_eq!((times.min_seconds, times.max_seconds), (least.map(in_seconds), most.map(in_seconds)), "{context}");
    }
}

fn every_trace_replays(model: &Model, report: &ModelReport, context: &str) {
    let times = report.times.iter().flat_map(|times| times.fastest.iter().chain([&times.slowest]));
    for evidence in
        report.checks.iter().map(|check| &check.evidence).chain(times).filter(|evidence| evidence.trace.is_some())
    {
        let script = Script::of(evidence);
        let direct = replay::play(model, &script);
        assert!(direct.outcome.is_ok(), "{direct}\n{context}");
        assert!(direct.steps.iter().map(|(step, _)| step).eq(&script.steps), "{direct}\n{context}");
        let events: Vec<_> = replay::export(&direct)
            .into_iter()
            .flat_map(|text| controller::events(&Source::new("event", text)).unwrap())
            .collect();
        if !events.is_empty() {
            assert_eq!(
                replay::play(model, &replay::from_events(&events, model).unwrap()).to_string(),
                direct.to_string(),
                "{context}"
            );
        }
    }
}

#[test]
fn zones_agree_with_whole_and_half_ticks_and_every_trace_replays() {
    let (threads, mut compared) = (pool(3), 0);
    for seed in seeds(250) {
        let text = timed_workflow(&mut Rng::with_seed(seed));
        let (model, context) = (load(&text, TokenOrder::Fifo), format!("seed {seed}\n{text}"));
        let tuning = if seed % 2 == 0 {
            Tuning::sequential()
        } else {
            Tuning { small: 0, page: 2, first_look: 5, ..Tuning::parallel() }
        };
        let report = threads.install(|| check_all(&model, Sight::Conditions, tuning, 1500));
        assert!(!report.checks.iter().any(|check| check.evidence.message.contains("did not replay")), "{context}");
        every_trace_replays(&model, &report, &context);
        let Some(ticks) =
            [1, 2].map(|parts| Naive::with_ticks(&model, SECOND / parts, 700)).into_iter().collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        if report.complete {
            agrees(&model, &report, &ticks, &context);
            compared += 1;
        }
        assert_ne!(report.check("bounded").unwrap().verdict, Verdict::Violated, "{context}");
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn every_trace_with_data_replays_also_as_events() {
    for seed in seeds(400) {
        let mut random = Rng::with_seed(seed);
        let text = super::random::workflow(&mut random, &super::random::ARITHMETIC);
        let model = load(&text, if random.bool() { TokenOrder::Any } else { TokenOrder::Fifo });
        every_trace_replays(
            &model,
            &check_all(&model, Sight::Conditions, Tuning::sequential(), 300),
            &format!("seed {seed}\n{text}"),
        );
    }
}
