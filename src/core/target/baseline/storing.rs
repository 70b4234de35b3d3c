//! The parts of a baseline as stored messages, and back. `None` is a message that makes no sense.

use strum::IntoEnumIterator;

use super::endings::Endings;
use super::failures::Failures;
use super::restarts::ProcessBaseline;
use super::run::Run;
use super::series::{Series, counter_bit, family_bit};
use super::tears::Waiting;
use crate::core::bounded::Bounded;
use crate::core::codes::Coded;
use crate::core::delta::{Batch, Content, Delta, Totals};
use crate::core::engine::{self, Counter, Counts, Family, Responses};
use crate::core::histogram::{Histogram, Layout, Samples, Trust};
use crate::core::settings::Indicator;
use crate::core::stored::{self, Dictionary};
use crate::core::time::Time;
use crate::core::window::When;

impl ProcessBaseline {
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Process {
        let held = self.suspect.iter().flat_map(|suspect| &suspect.1);
        stored::Process {
            worker: dictionary.add_text(&self.worker),
            current: self.current.to_stored(dictionary),
            suspect: self.suspect.as_ref().map(|suspect| suspect.0.to_stored(dictionary)),
            held: held.map(|delta| store_delta(delta, dictionary)).collect(),
            earlier: self.earlier.as_ref().map(|run| run.to_stored(dictionary)),
            earlier_starts: self.earlier_starts.clone(),
            pages: self.pages,
            missed_scrape: self.missed_scrape,
            suspect_follows_outage: self.suspect_follows_outage,
            suspect_is_too_old: self.suspect_is_too_old,
        }
    }

    pub fn from_stored(stored: &stored::Process, dictionary: &Dictionary) -> Option<Self> {
        let run = |run: &stored::Run| Run::from_stored(run, dictionary);
        let held = stored.held.iter().map(|delta| read_delta(delta, dictionary));
        let suspect =
            |stored: &stored::Run| Some(Box::new((run(stored)?, held.collect::<Option<_>>()?)));
        Some(Self {
            worker: dictionary.text(stored.worker)?.as_ref().into(),
            current: run(&stored.current)?,
            suspect: optional(stored.suspect.as_ref(), suspect)?,
            earlier: optional(stored.earlier.as_ref(), run)?.map(Box::new),
            earlier_starts: stored.earlier_starts.clone(),
            pages: stored.pages,
            missed_scrape: stored.missed_scrape,
            suspect_follows_outage: stored.suspect_follows_outage,
            suspect_is_too_old: stored.suspect_is_too_old,
            leap: None,
        })
    }
}

impl Run {
    pub fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Run {
        let responses =
            |Responses { served, server_errors }| stored::Responses { served, server_errors };
        stored::Run {
            started: self.started,
            last_page: self.last_page.millis(),
            series: self.series.iter().map(|series| series.to_stored(dictionary)).collect(),
            responses: self.responses.map(responses),
            had_responses: self.had_responses,
            unpaired_server_errors: self.failures.unpaired_server_errors,
            unpaired_engine_errors: self.failures.unpaired_engine_errors,
            early_errors: self.failures.early,
            endings: self.endings.as_ref().map(Endings::to_stored),
            pace: self.pace as f32,
        }
    }

    pub fn from_stored(stored: &stored::Run, dictionary: &Dictionary) -> Option<Self> {
        let series = stored.series.iter().map(|series| Series::from_stored(series, dictionary));
        let mut series: Vec<Series> = series.collect::<Option<_>>()?;
        series.shrink_to_fit();
        let responses =
            |&stored::Responses { served, server_errors }| Responses { served, server_errors };
        Some(Self {
            started: stored.started,
            last_page: Time::from_millis(stored.last_page),
            series,
            responses: stored.responses.as_ref().map(responses),
            had_responses: stored.had_responses,
            endings: stored.endings.as_ref().and_then(Endings::from_stored),
            pace: stored.pace.into(),
            failures: Failures {
                unpaired_server_errors: stored.unpaired_server_errors,
                unpaired_engine_errors: stored.unpaired_engine_errors,
                early: stored.early_errors,
                spare: 0,
            },
        })
    }
}

impl Series {
    fn to_stored(&self, dictionary: &mut Dictionary) -> stored::Series {
        let counter = |counter: Counter| {
            let (value, is_absent) =
                (self.counts.counter(counter)?, self.present & counter_bit(counter) == 0);
            Some(stored::Counter { counter: counter.code(), value, is_absent })
        };
        let histogram = |family: Family| {
            let histogram = self.counts.histogram(family)?.to_stored(dictionary);
            let is_absent = self.present & family_bit(family) == 0;
            Some(stored::Histogram { family: family.code(), is_absent, ..histogram })
        };
        let doubt = |(family, trust): (Family, Option<Trust>)| {
            let trust = trust.filter(|trust| *trust != Trust::Confirmed)?;
            Some(stored::Doubt { family: family.code(), trust: trust.code() })
        };
        let held = |(pages, since): (u8, Time)| stored::Held {
            pages: pages.into(),
            since: since.millis(),
        };
        stored::Series {
            histograms: Family::iter().filter_map(histogram).collect(),
            key: dictionary.add_text(&self.key),
            model: self.model.as_ref().map(|model| dictionary.add_text(model)),
            counters: Counter::iter().filter_map(counter).collect(),
            seen: self.seen.millis(),
            running: self.running,
            queued: self.queued,
            held: self.held.map(held),
            provisional: self.provisional,
            waiting: store_batch(&self.waiting.samples, dictionary),
            waiting_when: self.waiting.when.map(When::to_stored),
            doubts: self.waiting.last.into_iter().filter_map(doubt).collect(),
        }
    }

    fn from_stored(stored: &stored::Series, dictionary: &Dictionary) -> Option<Self> {
        let (mut counts, mut present) = (Counts::default(), 0);
        for each in &stored.counters {
            let Some(counter) = Counter::from_code(each.counter) else { continue };
            counts.counters[counter] = Some(each.value);
            present |= if each.is_absent { 0 } else { counter_bit(counter) };
        }
        for each in &stored.histograms {
            let Some(family) = Family::from_code(each.family) else { continue };
            let layout = layout(each.buckets, dictionary)?;
            counts.histograms[family] = Some(Histogram::from_stored(each, layout));
            present |= if each.is_absent { 0 } else { family_bit(family) };
        }
        let mut waiting = Waiting {
            samples: read_batch(&stored.waiting, dictionary)?,
            when: stored.waiting_when.as_ref().map(When::from_stored),
            ..Waiting::default()
        };
        for doubt in &stored.doubts {
            let Some(family) = Family::from_code(doubt.family) else { continue };
            waiting.last[family] = Trust::from_code(doubt.trust);
        }
        let held = |held: &stored::Held| {
            Some((held.pages.try_into().ok()?, Time::from_millis(held.since)))
        };
        Some(Self {
            key: dictionary.text(stored.key)?.as_ref().into(),
            model: optional(stored.model, |model| dictionary.text(model))?.cloned(),
            counts,
            present,
            seen: Time::from_millis(stored.seen),
            running: stored.running,
            queued: stored.queued,
            held: optional(stored.held.as_ref(), held)?,
            provisional: stored.provisional,
            waiting,
            dip: None,
        })
    }
}

fn store_delta(delta: &Delta, dictionary: &mut Dictionary) -> stored::Delta {
    let model = delta.model.as_ref().map(|model| dictionary.add_text(model));
    let mut stored = stored::Delta { model, when: delta.when.to_stored(), ..Default::default() };
    match delta.content {
        Content::Totals(ref totals) => stored.totals = Some(totals.to_stored()),
        Content::Samples(ref batch) => stored.samples = store_batch(batch, dictionary),
        Content::Responses { indicator, count, failed: Bounded { lower, estimate, upper } } => {
            let indicator = Some(indicator.to_string());
            stored.responses =
                Some(stored::FailedResponses { count, lower, estimate, upper, indicator });
        }
        Content::Requests(count) => stored.requests = Some(count),
    }
    stored
}

fn read_delta(stored: &stored::Delta, dictionary: &Dictionary) -> Option<Delta> {
    let content = match (&stored.totals, &stored.responses, stored.requests) {
        (Some(totals), ..) => Content::Totals(Box::new(Totals::from_stored(totals))),
        (_, &Some(stored::FailedResponses { count, lower, estimate, upper, ref indicator }), _) => {
            let indicator =
                indicator.as_ref().map_or(Ok(Indicator::Errors), |name| name.parse()).ok()?;
            Content::Responses { indicator, count, failed: Bounded { lower, estimate, upper } }
        }
        (.., Some(count)) => Content::Requests(count),
        _ => Content::Samples(read_batch(&stored.samples, dictionary)?),
    };
    let model = optional(stored.model, |model| dictionary.text(model))?.cloned();
    Some(Delta { model, when: When::from_stored(&stored.when), content })
}

fn store_batch(batch: &Batch, dictionary: &mut Dictionary) -> Vec<stored::Samples> {
    let store = |(family, samples, trust): &(Family, Samples, Trust)| stored::Samples {
        family: family.code(),
        trust: trust.code(),
        ..samples.to_stored(dictionary)
    };
    batch.iter().map(store).collect()
}

fn read_batch(stored: &[stored::Samples], dictionary: &Dictionary) -> Option<Batch> {
    let known = stored.iter().filter_map(|each| Some((Family::from_code(each.family)?, each)));
    let read = |(family, stored): (Family, &stored::Samples)| {
        let samples = Samples::from_stored(stored, layout(stored.buckets, dictionary)?);
        Some((family, samples, Trust::from_code(stored.trust)?))
    };
    known.map(read).collect()
}

fn layout(buckets: u32, dictionary: &Dictionary) -> Option<Layout> {
    engine::layout(dictionary.buckets(buckets)?)
}

/// Reads what may be absent, and fails if it is there and makes no sense.
fn optional<S, T>(stored: Option<S>, read: impl FnOnce(S) -> Option<T>) -> Option<Option<T>> {
    stored.map_or(Some(None), |stored| read(stored).map(Some))
}
