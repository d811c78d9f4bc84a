//! Runs the binary, and writes small models.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use gwcheck::{Diagnostic, Evidence, ModelReport, Report, Verdict};
use tempfile::TempDir;

pub const TOKEN: &str = "<token><control>true</control></token>";
pub const OPERATION: &str = "<operation/>";

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn project_file(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap()
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn report(&self) -> Report {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("no report ({error}): {self:?}"))
    }

    /// The first model, whose status the exit code must match.
    pub fn model(&self) -> ModelReport {
        let model = self.report().models.remove(0);
        assert_eq!(self.code, i32::from(model.status.exit_code()), "{self:?}");
        model
    }
}

pub fn run_in(folder: &Path, arguments: &[&str], input: &str) -> Run {
    finish(start_in(folder, arguments, input))
}

pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

pub fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let mut tries = (0..120_000).inspect(|_| std::thread::sleep(Duration::from_millis(1)));
    assert!(tries.any(|_| has_happened()), "it never happened");
}

/// The report without the times that it took.
pub fn timeless(mut report: Report) -> Report {
    report.models.iter_mut().for_each(|model| model.seconds = 0.0);
    report
}

fn start_in(folder: &Path, arguments: &[&str], input: &str) -> Child {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
    stdin.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gwcheck"));
    command.args(arguments).current_dir(folder).env_remove("CLICOLOR_FORCE").stdin(stdin);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn finish(child: Child) -> Run {
    let output = child.wait_with_output().unwrap();
    Run {
        code: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {output:?}")),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn words(command: &str) -> Vec<&str> {
    command.split_whitespace().collect()
}

/// Runs in the project's root.
pub fn run(command: &str) -> Run {
    run_with_input(command, "")
}

pub fn run_with_input(command: &str, input: &str) -> Run {
    run_in(&project_path(""), &words(command), input)
}

pub fn check(model: &str, flags: &str) -> ModelReport {
    run_with_input(&format!("check - --format json {flags}"), model).model()
}

pub fn explore(model: &str, flags: &str) -> ModelReport {
    run_with_input(&format!("explore - --format json {flags}"), model).model()
}

/// A scratch folder to run in.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn run(&self, command: &str) -> Run {
        run_in(self.path(), &words(command), "")
    }

    pub fn start(&self, command: &str) -> Child {
        start_in(self.path(), &words(command), "")
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path().join(name)).unwrap_or_default()).into()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Every example model and case that can be enumerated, in the folder `all`, and a broken file.
    pub fn of_examples() -> Self {
        let folder = Self::with(&[("all/broken.gwdl", "<workflow"), ("all/pom.xml", "<project/>")]);
        for source in ["models", "tests/cases/control", "tests/cases/data", "tests/cases/time"] {
            for file in fs::read_dir(project_path(source)).unwrap().map(Result::unwrap) {
                folder.write(&format!("all/{source}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
            }
        }
        fs::remove_file(folder.path().join("all/models/samples.gwdl")).unwrap();
        folder
    }

    pub fn check(&self, arguments: &str) -> Run {
        self.run(&format!("check --format json {arguments}"))
    }
}

pub fn verdict(model: &ModelReport, check: &str) -> Verdict {
    model.check(check).unwrap_or_else(|| panic!("no `{check}` in {model:#?}")).verdict
}

pub fn evidence<'a>(model: &'a ModelReport, check: &str) -> &'a Evidence {
    &model.check(check).unwrap_or_else(|| panic!("no `{check}` in {model:#?}")).evidence
}

pub fn trace<'a>(model: &'a ModelReport, check: &str) -> Vec<&'a str> {
    evidence(model, check).trace.as_ref().expect("a trace").iter().map(|step| step.transition.as_str()).collect()
}

pub fn diagnostic<'a>(model: &'a ModelReport, code: &str) -> &'a Diagnostic {
    model.diagnostics.iter().find(|found| found.code == code).unwrap_or_else(|| panic!("no `{code}` in {model:#?}"))
}

/// `words` may be in the message or in the help.
#[track_caller]
pub fn assert_diagnostic(model: &ModelReport, code: &str, line: usize, words: &str) {
    let found = diagnostic(model, code);
    assert_eq!(found.location.as_ref().map(|location| location.line), Some(line), "{found:#?}");
    assert_contains(&format!("{} {}", found.message, found.help.as_deref().unwrap_or("")), words);
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// Replaces text that must be there, so that a test cannot pass on an unchanged model.
#[track_caller]
pub fn edit(text: &str, from: &str, to: &str) -> String {
    assert_contains(text, from);
    text.replace(from, to)
}

/// A workflow with `start` and `end`, and `more` on line 2. Its one transition `go` has `inside` on line 4.
pub fn workflow(more: &str, inside: &str) -> String {
    format!(
        r#"<workflow xmlns="http://www.gridworkflow.org/gworkflowdl"><place ID="start">{TOKEN}</place><place ID="end"/>
{more}
<transition ID="go"><inputPlace placeID="start" edgeExpression="amount"/><outputPlace placeID="end"/>
{inside}
</transition></workflow>"#
    )
}

/// A workflow whose input, `$amount`, is unknown.
pub fn with_input(conditions: &str) -> String {
    edit(&workflow("", conditions), TOKEN, "<token/>")
}

/// No number is found that makes this false, and no proof that there is none.
pub const UNDECIDABLE: &str = "<condition>$amount * $amount != 2</condition>";

/// A PNML document with `content` on line 2.
pub fn pnml(content: &str) -> String {
    format!("<pnml><net id=\"net\">\n{content}\n</net></pnml>")
}

/// PNML nodes and arcs from places such as `a=2 b`, and transitions such as `t: a > b b`.
pub fn nodes(places: &str, transitions: &[&str]) -> String {
    let mut text = String::new();
    for place in places.split_whitespace() {
        let (id, tokens) = place.split_once('=').unwrap_or((place, "0"));
        text += &format!(r#"<place id="{id}"><initialMarking><text>{tokens}</text></initialMarking></place>"#);
    }
    for transition in transitions {
        let (id, arcs) = transition.split_once(':').unwrap();
        let (inputs, outputs) = arcs.split_once('>').unwrap();
        text += &format!(r#"<transition id="{id}"/>"#);
        text.extend(inputs.split_whitespace().map(|place| arc(place, id, "")));
        text.extend(outputs.split_whitespace().map(|place| arc(id, place, "")));
    }
    text
}

pub fn arc(source: &str, target: &str, labels: &str) -> String {
    format!(r#"<arc source="{source}" target="{target}">{labels}</arc>"#)
}

pub fn weight(tokens: u64) -> String {
    format!("<inscription><text>{tokens}</text></inscription>")
}

pub fn net(places: &str, transitions: &[&str]) -> String {
    pnml(&nodes(places, transitions))
}

/// A live, safe net with 2^`count` states.
pub fn switches(count: usize) -> String {
    let switch = |n| {
        nodes(&format!("off{n}=1 on{n}"), &[&format!("up{n}: off{n} > on{n}"), &format!("down{n}: on{n} > off{n}")])
    };
    pnml(&(0..count).map(switch).collect::<String>())
}
