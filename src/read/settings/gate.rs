//! What a model adds to its project's settings: more checks, and warnings that are meant.

use super::{Setting, bad_value};
use crate::catalogue;
use crate::diagnostic::{Allowance, Fallible};
use crate::model::Model;
use crate::options::Check;

pub fn add_checks(model: &mut Model, setting: &Setting) -> Fallible<()> {
    model.added_checks.clear();
    for (text, span) in &setting.items {
        for name in text.split(',').map(str::trim) {
            let error = |help| bad_value(format!("there is no check `{name}`"), span).help(help);
            model.added_checks.extend(Check::named(name).map_err(error)?);
        }
    }
    Ok(())
}

pub fn allow(model: &mut Model, code: &str, setting: &Setting) -> Fallible<()> {
    catalogue::require_allowable(code, &setting.key_span, "bad-setting")?;
    let reason = Vec::from_iter(setting.items.iter().map(|(text, _)| text.as_str())).join("; ");
    if ["", "true", "false"].contains(&reason.trim_matches('\'')) {
        let error = bad_value(format!("the allowance of `{code}` gives no reason"), &setting.key_span);
        return error.help("its value is a few words on why this is meant").fail();
    }
    let (element, location) = (model.id_of(setting.owner).map(String::from), setting.key_span.locate());
    model.allowances.push(Allowance { code: code.into(), element, reason, location });
    Ok(())
}
