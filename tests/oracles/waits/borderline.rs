//! The workflows in `borderline.txt`, each of which is just inside or just outside a side condition.

use std::fmt::Write;
use std::time::Duration;

use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::model::SECOND;
use gwcheck::internals::modules::options::{Fairness, TokenOrder};
use gwcheck::internals::modules::report::Verdict;

use super::generator::{TOKEN, property};
use super::trial::{Method, Trial};
use crate::load;
use crate::naive::Naive;
use crate::structured::Tally;

const AMPLE: Duration = Duration::from_secs(60);
/// For a method that need not decide anything, and may go on until it is stopped.
const BRIEF: Duration = Duration::from_millis(100);

#[test]
fn borderline_workflows_get_no_wrong_verdict() {
    include_str!("borderline.txt").split("\n\n").skip(1).for_each(try_case);
}

fn try_case(case: &str) {
    let lines = Vec::from_iter(case.lines().filter(|line| !line.starts_with("# ")));
    let text = written(&Vec::from_iter(lines[0].split(", ")), &Vec::from_iter(lines[1].split(", ")));
    let (mut stated, mut requirements, mut promises) = (Vec::new(), Vec::new(), Vec::new());
    let mut fairness = Fairness::None;
    for line in &lines[2..] {
        let (head, asked) = line.split_once(": ").unwrap();
        if head == "fairness" {
            fairness = serde_json::from_value(asked.into()).unwrap();
            continue;
        }
        let (holds, check) = (head.starts_with("holds"), ALL_CHECKS.iter().find(|check| check.name() == asked));
        let (checks, formulas) =
            (Vec::from_iter(check.map(|&check| (check, holds))), [("formula", asked.into(), holds)]);
        let formulas = &formulas[checks.len()..];
        for method in Method::ALL.into_iter().filter(|method| head.contains(&format!("{method:?}"))) {
            promises.push((method, Trial::new(&text, (TokenOrder::Fifo, fairness), None, &checks, formulas), line));
        }
        stated.extend(checks);
        requirements.extend_from_slice(formulas);
    }
    let (naive, mut tally) = (Naive::with_ticks(&load(&text, TokenOrder::Fifo), SECOND, 1000), Tally::new());
    let trial = Trial::new(&text, (TokenOrder::Fifo, fairness), naive.as_ref(), &stated, &requirements);
    Method::ALL.into_iter().for_each(|method| _ = trial.alone(method, BRIEF, &mut tally));
    trial.together(BRIEF, &mut tally);
    for (method, trial, line) in promises {
        assert_ne!(trial.alone(method, AMPLE, &mut tally), [Verdict::Unknown], "{method:?} leaves open {line}\n{case}");
    }
}

fn written(places: &[&str], transitions: &[&str]) -> String {
    let mut text = format!("<workflow>{}{}", property("final", "end"), property("deadline", "PT100S"));
    for place in places {
        if let Some((key, value)) = place.split_once(':').filter(|_| !place.contains(' ')) {
            text += &property(key, value);
            continue;
        }
        let (head, words) = place.split_once(' ').unwrap_or((place, ""));
        let (mut attributes, mut content) = (String::new(), TOKEN.repeat(head.matches('*').count()));
        for word in words.split_whitespace() {
            match (word.split_at(1), word.split_once(':')) {
                (_, Some((key, value))) => content += &property(key, value),
                (("^", capacity), _) => attributes = format!("capacity='{capacity}'"),
                ((_, value), _) => content += &format!("<token><data>{value}</data></token>"),
            }
        }
        let _ = write!(text, "\n<place ID='{}' {attributes}>{content}</place>", head.trim_end_matches('*'));
    }
    for (id, words) in transitions.iter().enumerate() {
        let _ =
            write!(text, "\n<transition ID='t{id}'>{}</transition>", words.split(' ').map(part).collect::<String>());
    }
    text.replace('~', " ") + "</workflow>"
}

fn part(word: &str) -> String {
    let (sign, rest) = word.split_at(1);
    let kind = match (sign, word.split_once(':')) {
        (_, Some((key, value))) => return property(key, value),
        ("?", _) => return format!("<condition>{}</condition>", rest.replace('<', "&lt;")),
        ("<", _) => "input",
        (">", _) => "output",
        ("!", _) => "write",
        _ => "read",
    };
    match rest.split_once('/') {
        Some((place, expression)) => format!("<{kind}Place placeID='{place}' edgeExpression='{expression}'/>"),
        None => format!("<{kind}Place placeID='{rest}'/>"),
    }
}
