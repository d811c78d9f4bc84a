//! The properties for events and time.

use jiff::SignedDuration;

use super::{Setting, bad_value};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Duration, LONGEST, MILLISECOND, Model, Time, TransitionId, Trigger};
use crate::source::Span;
use crate::words;

pub fn single(setting: &Setting) -> Fallible<(&str, &Span)> {
    match &setting.items[..] {
        [(text, span)] => Ok((text, span)),
        _ => bad_value(format!("`{}` takes exactly one value", setting.key), &setting.key_span).fail(),
    }
}

pub fn time(text: &str, span: &Span) -> Fallible<Time> {
    let text = text.trim();
    let refuse = |why: &str| {
        let error = Diagnostic::error("bad-duration", format!("`{}` {why}", words::brief(text))).at(span);
        error.help("write days, hours, minutes and seconds, as in `PT90S`, `PT2H15M` or `P30D`").fail()
    };
    let (whole, fraction) = split_fraction(text).unwrap_or((text.into(), SignedDuration::ZERO));
    let Some(parsed) = whole.parse::<jiff::Span>().ok().filter(|_| text.starts_with(['P', 'p'])) else {
        return refuse("is not an ISO 8601 duration");
    };
    let Ok(duration) = parsed.to_duration(jiff::SpanRelativeTo::days_are_24_hours()) else {
        return refuse("has months or years, which have no fixed length");
    };
    let duration = duration + fraction;
    match Time::try_from(duration.as_micros()) {
        _ if duration.as_nanos() % i128::from(1000 * MILLISECOND) != 0 => {
            refuse("is not a whole number of milliseconds")
        }
        Ok(time) if time <= LONGEST => Ok(time),
        _ => refuse("is longer than 36,500 days"),
    }
}

/// Takes a fraction off a last unit that is a day or longer, where jiff allows none.
fn split_fraction(text: &str) -> Option<(String, SignedDuration)> {
    let (whole, rest) = text.split_once(['.', ','])?;
    let (digits, unit) = rest.split_at_checked(rest.len().checked_sub(1)?)?;
    if whole.contains(['T', 't']) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let of_an_hour: SignedDuration = format!("PT0.{digits}H").parse().ok()?;
    match unit {
        "D" | "d" => Some((format!("{whole}D"), of_an_hour * 24)),
        "W" | "w" => Some((format!("{whole}W"), of_an_hour * 24 * 7)),
        // A part of a month or a year is refused like a whole one.
        "M" | "m" | "Y" | "y" => Some((format!("P1{unit}"), SignedDuration::ZERO)),
        _ => None,
    }
}

fn duration(text: &str, span: &Span) -> Fallible<Duration> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let duration = Duration {
        least: time(least, span)?,
        most: Some(most).filter(|most| !most.trim().is_empty()).map(|most| time(most, span)).transpose()?,
    };
    if duration.most.is_some_and(|most| most < duration.least) {
        let error =
            Diagnostic::error("bad-duration", format!("the bounds of `{text}` are in the wrong order")).at(span);
        return error.help(format!("write `{}..{}`", most.trim(), least.trim())).fail();
    }
    Ok(duration)
}

fn trigger(key: &str, text: &str, span: &Span) -> Fallible<Trigger> {
    Ok(match (key, text.strip_prefix("R/")) {
        ("event", _) => Trigger::Event(text.into()),
        ("signal", _) => Trigger::Signal(text.into()),
        ("after", _) => Trigger::After(time(text, span)?),
        (_, None) => Trigger::When { delay: time(text, span)?, repeats: false },
        (_, Some(period)) => match time(period, span)? {
            0 => return Diagnostic::error("bad-duration", "a period must be longer than zero").at(span).fail(),
            delay => Trigger::When { delay, repeats: true },
        },
    })
}

pub fn apply(model: &mut Model, id: TransitionId, setting: &Setting) -> Fallible<()> {
    let transition = &mut model.transitions[id];
    if setting.key == "sends" {
        transition.timing.sends = setting.items.clone();
        return Ok(());
    }
    let (text, span) = single(setting)?;
    if setting.key == "duration" {
        transition.timing.duration = Some(duration(text, span)?);
        transition.operation.get_or_insert_default();
        return Ok(());
    }
    let new = trigger(&setting.key, text, span)?;
    // A settings file may restate a trigger, but a second one in the same file is a mistake.
    let clashes = |(old, old_span): &&(Trigger, Span)| {
        std::mem::discriminant(old) != std::mem::discriminant(&new) || old_span.is_in_file_of(span)
    };
    if let Some((_, first)) = transition.timing.trigger.as_ref().filter(clashes) {
        let first = first.locate();
        return Diagnostic::error(
            "two-triggers",
            format!("`{}` has two triggers, and can have only one", transition.name()),
        )
        .at(&setting.key_span)
        .help(format!(
            "the other is at {}:{}; to wait for either, use two transitions with the same input",
            first.file, first.line
        ))
        .fail();
    }
    transition.timing.trigger = Some((new, span.clone()));
    Ok(())
}
