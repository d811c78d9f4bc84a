//! Folders of models, each against its `expected.json`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::support::{project_file, project_path, run};

/// The fields of the JSON report, with the verdicts by name and the counts of `explore`.
fn observe(path: &str, with_counts: bool) -> Value {
    let checked = run(&format!("check {path} --format json"));
    let model = checked.model();
    let mut fields = serde_json::to_value(&model).unwrap();
    for check in &model.checks {
        fields[&check.name] = serde_json::to_value(check.verdict).unwrap();
    }
    let trace = model.check("deadlock-free").and_then(|check| check.evidence.trace.as_ref());
    fields["deadlock_steps"] = trace.map_or(0, Vec::len).into();
    if with_counts {
        let explored = run(&format!("explore {path} --format json")).model();
        fields["states"] = explored.states.into();
        fields["edges"] = explored.edges.into();
    }
    fields
}

/// JSON does not tell 60 from 60.0.
fn is_same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_number() && a.as_f64() == b.as_f64())
}

fn assert_as_expected(folder: &str) {
    let table: BTreeMap<String, Map<String, Value>> =
        serde_json::from_str(&project_file(&format!("{folder}/expected.json"))).unwrap();
    let mut wrong = Vec::new();
    for file in project_path(folder).read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if (name.ends_with(".gwdl") || name.ends_with(".pnml")) && !table.contains_key(&name) {
            wrong.push(format!("{name} has no expected values"));
        }
    }
    for (name, mut expected) in table {
        if let Some(Value::Object(verdicts)) = expected.remove("checks") {
            expected.extend(verdicts);
        }
        let found = observe(&format!("{folder}/{name}"), expected.contains_key("states"));
        for (field, value) in &expected {
            let allowed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            if !found.get(field).is_some_and(|found| allowed.iter().any(|value| is_same(value, found))) {
                wrong.push(format!("{name}: {field} is {}, not {value}", found[field]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_control_flow_cases_get_their_verdicts() {
    assert_as_expected("tests/cases/control");
}

#[test]
fn the_data_cases_get_their_verdicts() {
    assert_as_expected("tests/cases/data");
}

#[test]
fn the_example_models_get_their_verdicts() {
    assert_as_expected("models");
}

#[test]
fn the_timed_cases_get_their_verdicts_and_times() {
    assert_as_expected("tests/cases/time");
}
