//! Which reports to write, and where.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Args, ValueEnum};

use super::output::{self, Sink};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::report::html::write_html;
use crate::report::text::write_text;
use crate::report::{Report, Status, write_json, write_junit, write_sarif};

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct Writing {
    /// The kind of report. Repeat it as FORMAT=FILE to write several [default: text]
    #[arg(long = "format", value_name = "FORMAT", value_parser = DestinationParser)]
    formats: Vec<Destination>,
    /// Write the report here instead of to standard output
    #[arg(long = "output", value_name = "FILE")]
    outputs: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Format {
    Html,
    Json,
    Junit,
    Sarif,
    Text,
}

#[derive(Clone)]
struct Destination {
    format: Format,
    file: Option<PathBuf>,
}

#[derive(Clone)]
struct DestinationParser;

impl TypedValueParser for DestinationParser {
    type Value = Destination;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Destination, clap::Error> {
        let parts = value.to_str().and_then(|text| text.split_once('=')).filter(|(_, file)| !file.is_empty());
        let name = parts.map_or(value, |(format, _)| format.as_ref());
        let format = clap::value_parser!(Format).parse_ref(command, argument, name)?;
        Ok(Destination { format, file: parts.map(|(_, file)| file.into()) })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue>>> {
        Some(Box::new(Format::value_variants().iter().filter_map(ValueEnum::to_possible_value)))
    }
}

pub struct Destinations(Vec<Destination>);

impl Writing {
    /// Finds out what cannot be written before the work is done, not after.
    pub fn destinations(&self, inputs: &[&Path]) -> Fallible<Destinations> {
        let (mut all, mut outputs) = (self.formats.clone(), self.outputs.iter().cloned());
        let mut unplaced = all.iter().filter(|destination| destination.file.is_none()).count();
        if unplaced == 0 && !all.iter().any(|destination| destination.file.as_ref().is_some_and(|file| file == "-")) {
            all.push(Destination { format: Format::Text, file: None });
            unplaced = 1;
        }
        let one_goes_to_standard_output = self.outputs.is_empty() && unplaced == 1;
        if self.outputs.len() != unplaced && !one_goes_to_standard_output {
            let error = Diagnostic::error("usage", "it is not clear which report goes where");
            return error
                .help("give each format its file, as in `--format junit=junit.xml --format html=report.html`")
                .fail();
        }
        for destination in &mut all {
            destination.file = destination.file.take().or_else(|| outputs.next()).filter(|file| file != "-");
        }
        let place = |file: &Option<PathBuf>| file.as_ref().map(|file| std::path::absolute(file).ok());
        let same_place = || Diagnostic::error("usage", "two reports cannot go to the same place");
        let mut sinks = Vec::new();
        for (index, Destination { file, .. }) in all.iter().enumerate() {
            if all[..index].iter().any(|earlier| place(&earlier.file) == place(file)) {
                return same_place().fail();
            }
            output::protect_inputs(inputs, file.as_deref())?;
            output::protect_models(file.as_deref())?;
            let sink = output::probe(file.as_deref())?;
            // Through a link, the later report would replace the earlier.
            if matches!(sink, Sink::File(_)) && sinks.contains(&sink) {
                return same_place().fail();
            }
            sinks.push(sink);
        }
        if self.formats.is_empty() {
            self.outputs.iter().filter_map(|file| hint(file)).for_each(|hint| output::warn(&hint));
        }
        // HTML comes last, so that a drawing cannot cost another report.
        all.sort_by_key(|destination| (destination.format == Format::Html, destination.format));
        Ok(Destinations(all))
    }
}

/// A file's name never chooses the format, since scripts may count on text.
fn hint(file: &Path) -> Option<Diagnostic> {
    let meant = match file.extension()?.to_ascii_lowercase().to_str()? {
        "html" | "htm" => "html",
        "json" => "json",
        "sarif" => "sarif",
        "xml" | "junit" => "junit",
        _ => return None,
    };
    let message = format!("{} gets the text report; for {meant}, add `--format {meant}`", file.display());
    Some(Diagnostic::note("text-report", message))
}

impl Destinations {
    pub fn want_pictures(&self) -> bool {
        self.0.iter().any(|destination| destination.format == Format::Html)
    }

    /// One that cannot be written does not keep the others from it.
    pub fn publish(&self, mut report: Report) -> Fallible<Status> {
        let mut outcome = Ok(());
        // A shard keeps its pictures, for whichever format it is merged into.
        let mut pictures = Vec::new();
        if report.shard.is_none() {
            pictures.extend(report.models.iter_mut().map(|model| model.picture.take()));
        }
        for destination in &self.0 {
            if destination.format == Format::Html {
                for (model, picture) in report.models.iter_mut().zip(pictures.drain(..)) {
                    model.picture = picture;
                }
            }
            outcome = outcome.and(output::write_to(destination.file.as_deref(), |out| destination.write(&report, out)));
        }
        outcome.map(|()| report.status())
    }
}

impl Destination {
    fn write(&self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self.format {
            Format::Html => write_html(report, out),
            Format::Json => write_json(report, out),
            Format::Junit => write_junit(report, out),
            Format::Sarif => write_sarif(report, out),
            Format::Text => {
                let palette = output::palette(self.file.as_deref());
                write!(out, "{}", std::fmt::from_fn(|text| write_text(report, palette, text)))
            }
        }
    }
}
