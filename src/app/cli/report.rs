//! `report`: how each SLO did over a stretch of the past.

use std::io::{self, BufWriter, Write};

use super::past::{Question, Scope};
use crate::app::{Error, Flags};
use crate::core::report::{HistoryReport, Outcome};
use crate::render::history::{self, Format};
use crate::render::view::words::counted;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How to print the report
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    /// Exit with code 1 if an SLO was missed
    #[arg(long)]
    fail_on_miss: bool,

    #[command(flatten)]
    scope: Scope,
}

pub fn run(args: &Args, flags: &Flags) -> Result<(), Error> {
    let parameters = args.scope.parameters();
    let question = Question {
        route: "history",
        compares: true,
        inquiry: parameters.inquiry(&[])?,
        parameters,
    };
    let report: HistoryReport = args
        .scope
        .ask(&question, flags, |past, settings| past.report(&question.inquiry, settings))?;
    if args.fail_on_miss && report.slos.iter().all(|slo| slo.result.verdict == Outcome::NoData) {
        tracing::warn!(
            "no SLO has any data for this period, so --fail-on-miss cannot tell whether one was missed"
        );
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let printed = history::write(&report, args.format, None, &mut out).and_then(|()| out.flush());
    match report.slos.iter().filter(|slo| slo.result.verdict == Outcome::Missed).count() {
        missed @ 1.. if args.fail_on_miss => {
            Err(Error::failed(format!("{} missed", counted(missed, "SLO"))))
        }
        _ => Ok(printed?),
    }
}
