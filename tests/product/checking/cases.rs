//! Folders of models, each against its `expected.json`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::support::{project_file, project_path, run, run_in};

/// The fields of the JSON report, with the verdicts by name and the counts of `explore`.
fn observe(path: &str, flags: &[String], with_counts: bool) -> Value {
    let arguments = ["check", path, "--format", "json"].into_iter().chain(flags.iter().map(String::as_str));
    let model = run_in(&project_path(""), &Vec::from_iter(arguments), "").model();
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
        let mut list =
            |key| expected.remove(key).map_or(Vec::<String>::new(), |list| serde_json::from_value(list).unwrap());
        let (flags, codes) = (list("flags"), list("diagnostics"));
        let found = observe(&format!("{folder}/{name}"), &flags, expected.contains_key("states"));
        for code in codes {
            if !found["diagnostics"].as_array().unwrap().iter().any(|diagnostic| diagnostic["code"] == code) {
                wrong.push(format!("{name}: no diagnostic {code}"));
            }
        }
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
fn the_cases_with_unknown_values_get_their_verdicts() {
    assert_as_expected("tests/cases/values");
}

#[test]
fn the_example_models_get_their_verdicts() {
    assert_as_expected("models");
}

#[test]
fn the_timed_cases_get_their_verdicts_and_times() {
    assert_as_expected("tests/cases/time");
}

#[test]
fn no_known_fault_passes_in_silence() {
    assert_as_expected("tests/cases/faults");
}
