//! The part of SARIF 2.1.0 that reports may use, with the standard's names and types. Anything else fails to parse.
#![allow(dead_code, reason = "most fields are only here to be parsed")]

use serde::Deserialize;

macro_rules! objects {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            $(pub $field: $type),*
        }
    )*};
}

objects! {
    Log { version: String, runs: Vec<Run> }
    Run { tool: Tool, invocations: Vec<Invocation>, column_kind: ColumnKind, results: Vec<Finding> }
    Tool { driver: Driver }
    Driver { name: String, version: String, rules: Vec<Rule> }
    Rule { id: String, short_description: Message }
    Invocation { execution_successful: bool }
    Finding {
        rule_id: String,
        level: Level,
        message: Message,
        locations: Vec<Location>,
        related_locations: Option<Vec<Location>>,
        code_flows: Option<Vec<CodeFlow>>
    }
    Message { text: String }
    Location { id: Option<u64>, physical_location: PhysicalLocation, message: Option<Message> }
    PhysicalLocation { artifact_location: ArtifactLocation, region: Region }
    ArtifactLocation { uri: String }
    Region { start_line: u64, start_column: Option<u64>, end_column: Option<u64> }
    CodeFlow { thread_flows: Vec<ThreadFlow> }
    ThreadFlow { locations: Vec<ThreadFlowLocation> }
    ThreadFlowLocation { location: Location }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ColumnKind {
    UnicodeCodePoints,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Note,
    Warning,
    Error,
}
