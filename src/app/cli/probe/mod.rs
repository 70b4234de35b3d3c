//! `probe`: measures streamed requests once, from the client's side.

mod args;

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::time::Instant;

use futures_util::{StreamExt, stream};
use serde::Serialize;

pub use args::Args;
use args::Format;

use super::complain;
use crate::app::{Error, block_on};
use crate::core::probe::Measurement;
use crate::io::probe::{Outcome, Prober};
use crate::render::probe::{self as text, Column};

/// The speeds on a line are over this many requests.
const ROLLING: usize = 16;
const NO_CACHED_TOKENS: &str = "the server reports no cached tokens, so PP may be too high; start \
    vLLM with --enable-prompt-tokens-details";
const NO_USAGE: &str = "the server reports no usage, so token counts and speeds are unknown";

struct Request {
    /// Which of the prompts it sent.
    prompt: usize,
    /// Seconds from the start of the command.
    ended: f64,
    measurement: Measurement,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    measurement: &'a Measurement,
    model: Option<&'a str>,
    request: &'a str,
}

pub fn run(args: &Args) -> Result<(), Error> {
    let (titles, prompts): (Vec<_>, Vec<_>) = args.prompts()?.into_iter().unzip();
    let prober = Prober::new(args.plan()?);
    let count = args.count.unwrap_or(1);
    if u32::from(args.concurrency) > count {
        complain(&format!("note: --count is {count}, so no more than that are in flight"));
    }

    let began = Instant::now();
    let mut requests = Vec::new();
    let mut noted = BTreeSet::new();
    block_on(async {
        // One prompt after another, so that each column has the server to itself.
        for (index, (title, prompt)) in titles.iter().zip(&prompts).enumerate() {
            let sending = stream::iter(0..count).map(|_| prober.measure(prompt));
            let mut outcomes = sending.buffer_unordered(args.concurrency.into());
            while let Some(outcome) = outcomes.next().await {
                print_request(args.format, title, &outcome, &requests)?;
                for note in notes(&outcome).filter(|note| noted.insert(note.to_string())) {
                    complain(&format!("note: {note}"));
                }
                let ended = began.elapsed().as_secs_f64();
                requests.push(Request { prompt: index, ended, measurement: outcome.measurement });
            }
        }
        Ok(())
    })?;

    let succeeded = requests.iter().filter(|request| request.measurement.ok).count();
    if args.format == Format::Text && succeeded > 0 && (args.count.is_some() || titles.len() > 1) {
        writeln!(stdout(), "\n{}", text::table(&columns(&titles, &requests)))?;
    }
    if succeeded == requests.len() { Ok(()) } else { Err(Error::Reported) }
}

fn print_request(
    format: Format,
    title: &str,
    outcome: &Outcome,
    earlier: &[Request],
) -> Result<(), Error> {
    let measurement = &outcome.measurement;
    match (format, &measurement.error) {
        (Format::Json, _) => {
            let line = JsonLine { measurement, model: outcome.model.as_deref(), request: title };
            writeln!(stdout(), "{}", serde_json::to_string(&line).map_err(Error::failed)?)?;
        }
        (Format::Text, Some(error)) => complain(&format!("error: {error}")),
        (Format::Text, None) => {
            let earlier = earlier.iter().rev().map(|request| &request.measurement);
            let recent = [measurement].into_iter().chain(earlier).take(ROLLING);
            writeln!(stdout(), "{}", text::line(recent, measurement))?;
        }
    }
    Ok(())
}

fn notes(outcome: &Outcome) -> impl Iterator<Item = &str> {
    let seen = &outcome.measurement;
    let on_usage = match (seen.ok, seen.prompt_tokens, seen.cached_tokens) {
        (true, None, _) => Some(NO_USAGE),
        (true, Some(_), None) => Some(NO_CACHED_TOKENS),
        _ => None,
    };
    outcome.warning.as_deref().into_iter().chain(on_usage)
}

/// One for each prompt and tier. A failure's tier may be unknown, so it joins its prompt's first.
fn columns<'a>(titles: &'a [String], requests: &'a [Request]) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    for (own, title) in requests.chunk_by(|a, b| a.prompt == b.prompt).zip(titles) {
        let succeeded = own.iter().map(|each| &each.measurement).filter(|seen| seen.ok);
        let mut tiers: BTreeSet<_> = succeeded.map(|seen| seen.prompt_tier).collect();
        let first = tiers.first().copied().flatten();
        tiers.insert(first);
        for tier in tiers {
            let tier_of = |seen: &Measurement| if seen.ok { seen.prompt_tier } else { first };
            let members = || own.iter().filter(|each| tier_of(&each.measurement) == tier);
            let starts = members().map(|each| each.ended - each.measurement.duration_seconds);
            let end = members().map(|each| each.ended).fold(0.0, f64::max);
            columns.push(Column {
                title,
                tier,
                requests: members().map(|each| &each.measurement).collect(),
                wall_seconds: end - starts.fold(end, f64::min),
            });
        }
    }
    columns
}
