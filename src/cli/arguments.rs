//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::formats::Writing;
use crate::batch::Portion;
use crate::check::Examination;
use crate::diagnostic::Severity;
use crate::gate::{Lookup, Policy, Projects};
use crate::options::{Cases, Check, Fairness, Options, TokenOrder, parse_seconds, parse_size};
use crate::write::{Family, Target};

const OVERVIEW: &str = "\
Examples:
  gwcheck check order.gwdl
  gwcheck check workflows/ --format html --output report.html
  gwcheck help check

Exit codes:
  0  every check holds, warnings aside
  1  a check is violated
  2  bad input or usage
  3  nothing is violated, but something is undecided";

const CHECK_EXAMPLES: &str = "\
Examples:
  gwcheck check order.gwdl
  gwcheck check workflows/ --strict --format json --output report.json
  gwcheck check workflows/ --baseline known.json
  gwcheck check workflows/ --journal nightly.journal
  gwcheck check workflows/ --format junit=junit.xml --format sarif=out.sarif
  gwcheck check net.pnml --check sound,safe
  gwcheck check order.gwdl --cases 1..5
  gwcheck check order.gwdl --formula 'F finished' --fairness strong";

const DIFF_EXAMPLES: &str = "\
Examples:
  gwcheck diff order-v1.gwdl order-v2.gwdl
  gwcheck diff released/ workflows/
  gwcheck diff known.json workflows/ --format json";

const REPLAY_EXAMPLES: &str = "\
Examples:
  gwcheck replay order.gwdl report.json --check deadline --export events/
  gwcheck replay order.gwdl events/";

/// Finds out whether a workflow can hang, before you deploy it.
#[derive(Parser)]
#[command(name = "gwcheck", version, after_help = OVERVIEW)]
pub struct Arguments {
    /// Serve the batch that has started this process, with so many threads
    #[arg(long, hide = true, value_name = "THREADS")]
    pub worker: Option<usize>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check GWorkflowDL workflows and PNML nets
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Box<CheckArguments>),
    /// Show the verdicts, findings and worst-case times that have changed
    #[command(after_help = DIFF_EXAMPLES)]
    Diff(Box<DiffArguments>),
    /// Count every state of a model
    #[command(
        after_help = "Examples:\n  gwcheck explore net.pnml --threads 8 --max-memory 16G\n  gwcheck explore net.pnml --symbolic"
    )]
    Explore {
        /// A model, or - for standard input
        file: PathBuf,
        /// Count with decision diagrams, which need not visit the states one by one
        #[arg(long, conflicts_with_all = ["max_states", "hosts"])]
        symbolic: bool,
        #[command(flatten)]
        reading: Reading,
        #[command(flatten)]
        writing: Writing,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        cluster: Cluster,
    },
    /// Play a trace step by step, showing the tokens
    #[command(after_help = REPLAY_EXAMPLES)]
    Replay(ReplayArguments),
    /// Join JSON reports, such as those of the shards of a batch, into any format
    #[command(after_help = "Example:\n  gwcheck merge shard-*.json --format html --output report.html")]
    Merge {
        /// JSON reports, or - for standard input
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        /// Fail only on findings that this JSON report does not have
        #[arg(long, value_name = "REPORT")]
        baseline: Option<PathBuf>,
        #[command(flatten)]
        writing: Writing,
    },
    /// Write a model in another format, or draw it
    #[command(
        after_help = "Examples:\n  gwcheck convert order.gwdl --to pnml --output order.pnml\n  gwcheck convert order.gwdl --to svg --output order.svg"
    )]
    Convert {
        /// A model, or - for standard input
        file: PathBuf,
        /// The format to write
        #[arg(long, value_name = "FORMAT")]
        to: Target,
        /// Write here instead of to standard output
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Write a workflow of any size, to try the checker on
    #[command(
        after_help = "Examples:\n  gwcheck generate parallel 15 | gwcheck explore -\n  gwcheck generate jobs 250 | gwcheck check -"
    )]
    Generate {
        family: Family,
        /// The N of its description
        #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
        size: u32,
        /// Write here instead of to standard output
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the script that lets a shell complete gwcheck's commands
    #[command(after_help = "Example:\n  gwcheck completions bash > ~/.local/share/bash-completion/completions/gwcheck")]
    Completions { shell: clap_complete::Shell },
    /// Answer an examination of the Model Checking Contest
    #[command(after_help = "Example:\n  gwcheck mcc Kanban-PT-00005 StateSpace")]
    Mcc(ContestArguments),
}

#[derive(Args)]
pub struct ContestArguments {
    /// The folder that holds model.pnml and the formula files
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// It is needed, here or in the environment
    #[arg(env = "BK_EXAMINATION", hide_env_values = true)]
    pub examination: Option<Examination>,
    /// Decide by plain enumeration
    #[arg(long)]
    pub no_reduce: bool,
    /// The time after which the contest ends the process, unless --timeout is given
    #[arg(long, env = "BK_TIME_CONFINEMENT", hide_env_values = true, value_name = "SECONDS", value_parser = parse_seconds)]
    pub confinement: Option<Duration>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct CheckArguments {
    /// Files, folders to search, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Fail only on findings that this JSON report does not have
    #[arg(long, value_name = "REPORT")]
    pub baseline: Option<PathBuf>,
    /// Enter each result in this file, and skip the models that are there and have not changed
    #[arg(long, value_name = "FILE", conflicts_with = "hosts")]
    pub journal: Option<PathBuf>,
    /// Check only the Kth of N shares of the files; `merge` joins the JSON reports
    #[arg(long, value_name = "K/N", conflicts_with = "hosts")]
    pub shard: Option<Portion>,
    #[command(flatten)]
    pub asking: Asking,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub cluster: Cluster,
}

#[derive(Args)]
pub struct DiffArguments {
    /// A model, a folder, or a JSON report whose name ends in .json
    pub old: PathBuf,
    /// The same, after the change
    pub new: PathBuf,
    /// The kind of report
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub format: DiffFormat,
    /// Write here instead of to standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DiffFormat {
    Text,
    Json,
}

/// What to decide about each model.
#[derive(Args)]
#[command(next_help_heading = "Checks")]
pub struct Asking {
    #[arg(long = "check", value_name = "A,B", value_delimiter = ',', value_parser = Check::named, help = checks_help())]
    checks: Vec<&'static [Check]>,
    /// Also decide this formula of CTL or LTL, or a pattern such as 'pay before ship'
    #[arg(long = "formula", value_name = "TEXT", allow_hyphen_values = true)]
    formulas: Vec<String>,
    /// Which endless runs count, for LTL and `terminates` [default: what the model states, or none]
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(Fairness::NAMES))]
    fairness: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Look for sub-workflows under this folder too
    #[arg(long, value_name = "DIR", value_parser = folder)]
    include: Vec<PathBuf>,
    /// Decide by plain enumeration
    #[arg(long)]
    no_reduce: bool,
    /// Run this many instances at once, sharing the resource places. A range such as 1..5 finds the least that fails
    #[arg(long, value_name = "N")]
    cases: Option<Cases>,
    /// Use this file instead of the gwcheck.toml nearest to each model
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Ignore every gwcheck.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct ReplayArguments {
    /// The model
    pub file: PathBuf,
    /// A JSON report, or `event` documents: files in order, or a folder of them
    #[arg(required = true)]
    pub trace: Vec<PathBuf>,
    /// The report's trace for this check, or `fastest` or `slowest` [default: the first]
    #[arg(long, value_name = "NAME")]
    pub check: Option<String>,
    /// Also write the steps as `event` documents into this empty folder
    #[arg(long, value_name = "DIR")]
    pub export: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Reading {
    /// The places that a finished run has marked; or `no-token-left`; or `none` for a net that runs for ever
    #[arg(long = "final", value_name = "A,B", value_delimiter = ',')]
    finals: Option<Vec<String>>,
    /// Which token of a place an arc binds
    #[arg(long, value_name = "ORDER", default_value = "fifo")]
    token_order: TokenOrderName,
    /// Use this settings file instead of the NAME.check.toml beside each model
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TokenOrderName {
    Fifo,
    Any,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Threads to use [default: the available cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give up on a model after this long; 0 for never [default: 300 for check]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Give up on a model with more states than this
    #[arg(long, value_name = "N")]
    max_states: Option<u64>,
    /// Stay within this much memory, such as 512M or 8G [default: 80% of the machine or cgroup]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "Several processes")]
pub struct Cluster {
    /// Share each search among the processes in this file, which has one host:port on each line
    #[arg(long, value_name = "FILE", requires = "rank")]
    pub hosts: Option<PathBuf>,
    /// Which of those this is, from 0. The first writes the report
    #[arg(long, value_name = "K", requires = "hosts")]
    pub rank: Option<usize>,
    /// Give up on a process that has not joined, or is silent, after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub peer_timeout: u32,
}

impl Asking {
    pub fn projects(&self) -> Projects {
        let lookup = match &self.config {
            Some(file) => Lookup::Given(file.clone()),
            None if self.no_config => Lookup::Nowhere,
            None => Lookup::Upwards,
        };
        let Limits { timeout, max_states, max_memory, .. } = self.limits;
        let (strict, cases) = (self.strict.then_some(true), self.cases);
        let severities = self.checks.concat().iter().map(|check| (check.name().into(), Severity::Error)).collect();
        Projects::new(
            lookup,
            Policy { severities, strict, timeout, max_states, max_memory, cases, ..Policy::default() },
        )
    }

    pub fn options(&self) -> Options {
        let options = self.reading.apply(self.limits.options(Options::default().timeout));
        Options {
            checks: self.checks.concat(),
            strict: self.strict,
            formulas: self.formulas.clone(),
            fairness: self.fairness.as_deref().and_then(Fairness::named),
            include: self.include.clone(),
            reduce: !self.no_reduce,
            ..options
        }
    }
}

impl Reading {
    pub fn apply(&self, options: Options) -> Options {
        let token_order = match self.token_order {
            TokenOrderName::Fifo => TokenOrder::Fifo,
            TokenOrderName::Any => TokenOrder::Any,
        };
        let finals =
            self.finals.as_ref().map(|items| items.iter().flat_map(|item| item.split(';')).map(String::from).collect());
        Options { finals, token_order, settings: self.settings.clone(), ..options }
    }
}

impl Limits {
    pub fn options(&self, default_timeout: Option<Duration>) -> Options {
        Options {
            threads: self.threads.map(usize::from),
            timeout: self.timeout.or(default_timeout).filter(|timeout| !timeout.is_zero()),
            max_states: self.max_states,
            max_memory: self.max_memory,
            ..Options::default()
        }
    }
}

fn checks_help() -> String {
    format!("Decide these instead of the default set: {}", Vec::from_iter(Check::names()).join(", "))
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}
