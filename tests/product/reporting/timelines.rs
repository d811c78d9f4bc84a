//! Bounds on time, critical paths and waits for resources, as the reports give them.

use gwcheck::{ModelReport, SegmentKind, Status, Timeline, Verdict};

use crate::support::*;

/// Without a limit, the search for the exact times of a pool takes most of a test's time.
const FEW_STATES: &str = "--max-states 1000";

fn job(id: &str, minutes: u32, arcs: &str) -> String {
    let (inputs, outputs) = arcs.split_once('>').unwrap();
    let side = |kind: &str, places: &str| -> String {
        places.split_whitespace().map(|place| format!("<{kind}Place placeID='{place}'/>")).collect()
    };
    let duration = format!("<property name='check.duration'>PT{minutes}M</property>");
    let duration = if minutes > 0 { &duration } else { "" };
    format!("<transition ID='{id}'>{duration}{}{}</transition>\n", side("input", inputs), side("output", outputs))
}

/// `b` is ready after 1 minute, and the licence comes back after 10.
fn two_jobs_and_a_licence() -> String {
    let mut text = "<workflow><property name='check.deadline'>PT12M</property>".to_owned();
    text.extend(["x", "y", "licence"].map(|place| format!("<place ID='{place}'>{TOKEN}</place>")));
    text.extend(["held", "ready", "a_done", "b_done", "end"].map(|place| format!("<place ID='{place}'/>")));
    text += &job("a", 10, "x licence > held");
    text += &job("give_back", 0, "held > licence a_done");
    text += &job("prepare", 1, "y > ready");
    text += &job("b", 5, "ready licence > b_done licence");
    text + &job("join", 0, "a_done b_done > end") + "</workflow>"
}

fn late_run(model: &ModelReport) -> &Timeline {
    evidence(model, "deadline").timeline.as_ref().expect("a timeline")
}

fn with_deadline(model: &str, deadline: &str) -> String {
    let stated = model.split("check.deadline\">").nth(1).unwrap().split('<').next().unwrap();
    edit(model, &format!("deadline\">{stated}<"), &format!("deadline\">{deadline}<"))
}

#[test]
fn a_missed_deadline_has_its_critical_path_and_who_held_the_resource() {
    let model = check(&two_jobs_and_a_licence(), "");
    let timeline = late_run(&model);
    let path = timeline.critical_path.iter().map(|it| (it.transition.as_str(), it.via.as_deref(), it.share * 15.0));
    assert_eq!(
        Vec::from_iter(path),
        [
            ("a", None, 10.0),
            ("give_back", Some("held"), 0.0),
            ("b", Some("licence"), 5.0),
            ("join", Some("b_done"), 0.0)
        ]
    );
    assert_eq!(Vec::from_iter(timeline.off_path.iter().map(|it| &it.transition)), ["prepare"]);
    let [wait] = &timeline.waits[..] else { panic!("{timeline:?}") };
    assert_eq!([&wait.transition, &wait.place, &wait.held_by, &wait.released_by], ["b", "licence", "a", "give_back"]);
    assert_eq!((wait.from_seconds, wait.to_seconds, wait.critical), (60.0, 600.0, true));
    assert_eq!(model.times.as_ref().unwrap().slowest.timeline.as_deref(), Some(timeline));
    let text = run_with_input("check -", &two_jobs_and_a_licence()).stdout;
    for part in [
        "67%  10 min  `a` runs",
        "`b` waits 9 min for `licence`, last held by `a`",
        "this run is 3 min over; add tokens to `licence`",
    ] {
        assert_contains(&text, part);
    }
}

#[test]
fn a_wait_for_room_on_a_place_is_a_wait_for_a_resource() {
    let places = format!("<place ID='a'>{TOKEN}{TOKEN}</place><place ID='buffer' capacity='1'/><place ID='end'/>");
    let jobs = job("make", 1, "a > buffer") + &job("use", 5, "buffer > end");
    let times = check(&format!("<workflow>{places}{jobs}</workflow>"), "").times.unwrap();
    let timeline = times.slowest.timeline.unwrap();
    let [wait] = &timeline.waits[..] else { panic!("{timeline:?}") };
    assert_eq!((wait.for_room, wait.place.as_str(), wait.held_by.as_str()), (true, "buffer", "use"));
    assert_eq!((wait.to_seconds, times.max_seconds), (360.0, Some(720.0)));
}

#[test]
fn the_slowest_run_of_a_sound_workflow_names_each_kind_of_wait() {
    let times = run("check models/order-timed.gwdl --format json").model().times.unwrap();
    let path = times.slowest.timeline.unwrap().critical_path;
    let kinds = Vec::from_iter(path.iter().filter(|segment| segment.share > 0.0).map(|segment| segment.kind));
    assert_eq!(kinds, [SegmentKind::Event, SegmentKind::Environment, SegmentKind::Operation, SegmentKind::Clock]);
    assert_contains(&run("check models/order-timed.gwdl").stdout, "2 d  `receive_payment` waits for its event");
}

#[test]
fn the_example_is_generated_and_its_slowest_run_found_replays() {
    let example = project_file("models/samples.gwdl");
    assert_eq!(run("generate jobs 60").stdout, example);
    let folder = Folder::with(&[("m.gwdl", &example)]);
    let checked =
        folder.run(&format!("check m.gwdl --strict {FEW_STATES} --format json=report.json --format html=page"));
    assert_eq!(checked.code, 0, "{checked:?}");
    for report in [checked.stdout, folder.read("page")] {
        assert_contains(&report, "; the slowest run found takes ");
    }
    let replayed = folder.run("replay m.gwdl report.json --check slowest").stdout;
    assert_contains(&replayed, "merge ends");
    assert_contains(&replayed, "The workflow has finished.");
}

#[test]
fn the_text_report_of_a_late_run_of_a_thousand_jobs_fits_on_a_page() {
    let model = with_deadline(&run("generate jobs 250").stdout, "PT20H");
    let folder = Folder::with(&[("m.gwdl", &model)]);
    let text = folder.run(&format!("check m.gwdl --check deadline {FEW_STATES} --format json=report.json")).stdout;
    assert!(text.lines().count() < 40, "{text}");
    assert_contains(&text, "waits for `workers`");
    assert_contains(&text, " steps like it");
    let report: gwcheck::Report = serde_json::from_str(&folder.read("report.json")).unwrap();
    let timeline = late_run(&report.models[0]);
    let slowest = report.models[0].time_bounds.as_ref().unwrap().slowest_found_seconds;
    assert_eq!(timeline.critical_path.last().map(|last| last.to_seconds), slowest);
    assert_eq!(timeline.critical_path.len() + timeline.off_path.len(), 1002);
}

#[test]
fn a_deadline_in_the_gap_is_unknown_with_both_figures() {
    let model = run("generate jobs 20").stdout;
    let bounds = check(&model, FEW_STATES).time_bounds.unwrap();
    let (found, proved) = (bounds.slowest_found_seconds.unwrap(), bounds.at_most_seconds.unwrap());
    assert!(found < proved, "{bounds:?}");
    let report = check(&with_deadline(&model, &format!("PT{}S", proved.ceil() - 1.0)), FEW_STATES);
    assert_eq!(
        (report.status, verdict(&report, "deadline"), &report.times),
        (Status::Unknown, Verdict::Unknown, &None)
    );
    let (message, (found, proved)) =
        (&evidence(&report, "deadline").message, ((found / 3600.0).floor(), (proved / 3600.0).floor()));
    assert_contains(message, &format!("lies between the slowest run found, {found} h"));
    assert_contains(message, &format!("and the bound proved, {proved} h"));
    assert_contains(&evidence(&report, "deadline").notes[0], "more than 1,000 states");
}

#[test]
fn more_clocks_at_once_than_a_search_can_follow_are_decided_by_max_plus_analysis() {
    let all = |prefix: &str| (1..=300).map(|n| format!("{prefix}{n} ")).collect::<String>();
    let mut text =
        format!("<workflow><property name='check.deadline'>PT5H</property><place ID='start'>{TOKEN}</place>");
    text.extend((all("todo") + &all("done") + "end").split(' ').map(|place| format!("<place ID='{place}'/>")));
    text += &job("fork", 0, &format!("start > {}", all("todo")));
    text.extend((1..=300).map(|n| job(&format!("job{n}"), n, &format!("todo{n} > done{n}"))));
    text += &(job("join", 0, &format!("{} > end", all("done"))) + "</workflow>");
    let model = check(&text, "");
    assert_eq!((model.status, model.check("deadline").unwrap().method.as_str()), (Status::Ok, "max-plus analysis"));
    assert_eq!(model.times.unwrap().max_seconds, Some(18_000.0));
    let late = check(&edit(&text, "PT5H", "PT299M"), "--check deadline");
    assert_eq!(late_run(&late).critical_path[1].transition, "job300");
}
