//! A target of format 1 as the messages of format 2, whose codes are format 1's positions.

use prost::Message;

use super::records::*;
use crate::core::history::StoredTarget;
use crate::core::stored::{self, Dictionary};
use crate::core::time;

/// The bit of `present` that stands for the first counter.
const FIRST_BIT: u32 = 16;
const COUNTERS: u32 = 8;

pub fn upgrade(url: String, old: Target) -> StoredTarget {
    let mut dictionary = Dictionary::default();
    let mut baseline = stored::Baseline {
        processes: old.lineages.into_iter().map(|each| process(each, &mut dictionary)).collect(),
        pages_since_flip: old.pages_since_flip,
        is_load_balancer: old.is_load_balancer,
        incomplete_pages: old.incomplete_pages.into(),
        ..Default::default()
    };
    for (key, Progress { tokens, last_moved, stuck_since, stuck_for }) in old.progress {
        let (key, stuck_millis) = (dictionary.add_text(&key), stuck_for.as_millis() as u64);
        baseline.progress.push(stored::Progress {
            key,
            tokens,
            last_moved,
            stuck_since,
            stuck_millis,
            ..Default::default()
        });
    }
    for (model, time) in old.models_seen {
        baseline.models_seen.push(stored::ModelSeen { model: dictionary.add_text(&model), time });
    }
    StoredTarget {
        url: url.into(),
        name: old.name.into(),
        discovered: time::Time::from_millis(old.discovered),
        answered: old.answered,
        departed: old.departed.map(time::Time::from_millis),
        models: old.models.into_iter().map(Into::into).collect(),
        dictionary,
        baseline: baseline.encode_to_vec(),
    }
}

fn process(old: Lineage, dictionary: &mut Dictionary) -> stored::Process {
    let (suspect, held) = old.suspect.unzip();
    stored::Process {
        worker: dictionary.add_text(&old.worker),
        current: run(old.current, dictionary),
        suspect: suspect.map(|suspect| run(suspect, dictionary)),
        held: held.into_iter().flatten().map(|each| delta(each, dictionary)).collect(),
        earlier: old.earlier.map(|earlier| run(earlier, dictionary)),
        earlier_starts: old.earlier_starts,
        pages: old.pages,
        missed_scrape: old.missed_scrape,
        suspect_follows_outage: old.suspect_follows_outage,
        suspect_is_too_old: false,
    }
}

fn run(old: Run, dictionary: &mut Dictionary) -> stored::Run {
    stored::Run {
        started: old.started,
        last_page: old.last_page,
        series: old.series.into_iter().map(|each| series(each, dictionary)).collect(),
        responses: old
            .responses
            .map(|(served, server_errors)| stored::Responses { served, server_errors }),
        had_responses: old.had_responses,
        unpaired_server_errors: old.unpaired_server_errors,
        unpaired_engine_errors: old.unpaired_engine_errors,
        early_errors: old.early_errors,
        ..Default::default()
    }
}

fn series(old: Series, dictionary: &mut Dictionary) -> stored::Series {
    let is_absent = |place: u32| old.present >> (FIRST_BIT - place) & 1 == 0;
    let counter = |(counter, value): (u32, Option<u64>)| {
        Some(stored::Counter { counter, value: value?, is_absent: is_absent(counter) })
    };
    let histogram = |(family, histogram): (u32, Option<Histogram>)| {
        let Histogram { layout, first, counts, sum } = histogram?;
        let (buckets, is_absent) = (buckets(layout, dictionary), is_absent(COUNTERS + family));
        Some(stored::Histogram { family, buckets, first: first as u32, counts, sum, is_absent })
    };
    let doubt = |(family, trust): (u32, Option<Trust>)| {
        Some(stored::Doubt { family, trust: trust? as u32 })
    };
    stored::Series {
        histograms: (0..).zip(old.histograms).filter_map(histogram).collect(),
        key: dictionary.add_text(&old.key),
        model: old.model.map(|model| dictionary.add_text(&model)),
        counters: (0..).zip(old.counters).filter_map(counter).collect(),
        seen: old.seen,
        running: old.running,
        queued: old.queued,
        held: old.held.map(|(pages, since)| stored::Held { pages: pages.into(), since }),
        provisional: old.provisional,
        waiting: batch(old.waiting_samples, dictionary),
        waiting_when: old.waiting_when.map(when),
        doubts: (0..).zip(old.last_trust).filter_map(doubt).collect(),
    }
}

fn delta(old: Delta, dictionary: &mut Dictionary) -> stored::Delta {
    let model = old.model.map(|model| dictionary.add_text(&model));
    let mut delta = stored::Delta { model, when: when(old.when), ..Default::default() };
    match old.body {
        Body::Totals(all) => delta.totals = Some(totals(&all)),
        Body::Samples(samples) => delta.samples = batch(samples, dictionary),
        Body::Responses { count, failed: [lower, estimate, upper] } => {
            delta.responses =
                Some(stored::FailedResponses { count, lower, estimate, upper, indicator: None });
        }
    }
    delta
}

fn batch(old: Batch, dictionary: &mut Dictionary) -> Vec<stored::Samples> {
    let samples = |(family, old, trust): (u32, Samples, Trust)| {
        let first = old.counts.first().map_or(0, |&(index, _)| index);
        let mut counts = Vec::new();
        for (index, count) in old.counts {
            counts.resize(index.saturating_sub(first), 0);
            counts.push(count);
        }
        stored::Samples {
            family,
            buckets: buckets(old.layout, dictionary),
            first: first as u32,
            counts,
            sum: old.sum,
            sum_error: (old.sum_error as f32).next_up(),
            trust: trust as u32,
        }
    };
    old.into_iter().map(samples).collect()
}

pub fn totals(old: &Totals) -> stored::Totals {
    let ratio = |(code, &(sum, count))| stored::Ratio { code, sum, count };
    stored::Totals {
        means: (0..).zip(&old.means).map(ratio).collect(),
        measures: (0..).zip(&old.measures).map(ratio).collect(),
    }
}

fn when(When { span, is_gap }: When) -> stored::When {
    stored::When { from: span.from, to: span.to, is_gap }
}

fn buckets(layout: Layout, dictionary: &mut Dictionary) -> u32 {
    dictionary.add_buckets(
        &match layout {
            Layout::Thousandths(counts) => counts.iter().map(|&count| count as f64 / 1e3).collect(),
            Layout::Floats(bounds) => bounds,
        }
        .into(),
    )
}
