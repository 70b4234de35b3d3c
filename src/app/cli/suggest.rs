//! `suggest`: thresholds that the past would have met.

use std::io::{self, Write};

use clap::ValueEnum;

use super::past::{Question, Scope};
use crate::app::{Error, Flags};
use crate::core::report::Suggestions;
use crate::render::{history, json};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The share of requests that must meet the threshold
    #[arg(long, value_name = "PERCENT", default_value = "99%")]
    objective: String,

    /// How to print the suggestions
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// With other candidates, and YAML to paste
    Text,
    /// What /api/v1/suggestions gives
    Json,
}

pub fn run(args: &Args, flags: &Flags) -> Result<(), Error> {
    let mut parameters = args.scope.parameters();
    parameters.0.push(("objective".to_owned(), args.objective.clone()));
    let (inquiry, objective) = (parameters.inquiry(&["objective"])?, parameters.objective()?);
    let question = Question { route: "suggestions", compares: false, inquiry, parameters };
    let found: Suggestions = args.scope.ask(&question, flags, |past, settings| {
        past.suggest(&question.inquiry, objective, settings)
    })?;
    Ok(match args.format {
        Format::Text => io::stdout().write_all(history::suggestions(&found).as_bytes()),
        Format::Json => json::write(&found, &mut io::stdout()),
    }?)
}
