//! One engine's samples while its page is being read, and their checks at the end.

use std::sync::Arc;

use strum::EnumCount;

use super::names::{self, Field, HistogramName, Namespace};
use super::{Counter, Counts, Engine, Family, Gauge, Load};
use crate::core::exposition::{Sample, number};
use crate::core::failure::{Failure, Reason};
use crate::core::histogram::Histogram;

/// Past this, a float no longer holds every whole number.
const MAX_COUNT: f64 = (1u64 << 53) as f64;

#[derive(Debug)]
pub(super) struct EngineDraft {
    pub namespace: Namespace,
    pub worker: Box<str>,
    pub engine: Engine,
    histograms: Vec<HistogramDraft>,
}

#[derive(Debug)]
struct HistogramDraft {
    name: HistogramName,
    /// Each bound with its cumulative count.
    buckets: Vec<(f64, u64)>,
    count: Option<u64>,
    sum: Option<f64>,
}

/// Space that every histogram of a page reuses.
#[derive(Default)]
pub(super) struct Scratch {
    bounds: Vec<f64>,
    cumulative: Vec<u64>,
}

pub(super) fn count_of(sample: &Sample<'_>) -> Result<u64, Failure> {
    match sample.value() {
        count @ 0.0..=MAX_COUNT => Ok(count as u64),
        other => Err(malformed(sample, format_args!("is {other}, which no count can be"))),
    }
}

#[cold]
fn malformed(sample: &Sample<'_>, problem: std::fmt::Arguments<'_>) -> Failure {
    Failure::new(Reason::Malformed, format!("{} {problem}", String::from_utf8_lossy(sample.name)))
}

fn set_once<T>(slot: &mut Option<T>, value: T, sample: &Sample<'_>) -> Result<(), Failure> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(malformed(sample, format_args!("stands twice with the same labels"))),
    }
}

/// With several API servers a gauge may stand once for each, and all copies but one are zero.
fn raise(gauge: &mut Option<f64>, value: f64) {
    if (0.0..=MAX_COUNT).contains(&value) {
        *gauge = Some(gauge.map_or(value, |other| other.max(value)));
    }
}

fn label<'a>(sample: &Sample<'a>, name: &str) -> Option<&'a [u8]> {
    sample.labels().find(|pair| pair.0 == name.as_bytes()).map(|pair| pair.1)
}

impl EngineDraft {
    pub fn new(
        namespace: Namespace,
        worker: Box<str>,
        key: Box<str>,
        model: Option<Arc<str>>,
        name: Arc<str>,
    ) -> Self {
        let engine = Engine { key, model, name, load: Load::default(), counts: Counts::default() };
        Self { namespace, worker, engine, histograms: Vec::with_capacity(Family::COUNT) }
    }

    fn histogram(&mut self, name: HistogramName) -> &mut HistogramDraft {
        let is_it = |draft: &HistogramDraft| {
            (draft.name.family, draft.name.is_former) == (name.family, name.is_former)
        };
        // The lines of one histogram stand together, so it is nearly always the last.
        let place = self.histograms.iter().rposition(is_it).unwrap_or_else(|| {
            self.histograms.push(HistogramDraft {
                name,
                buckets: Vec::new(),
                count: None,
                sum: None,
            });
            self.histograms.len() - 1
        });
        &mut self.histograms[place]
    }

    #[inline]
    pub fn take(&mut self, field: Field, sample: &Sample<'_>) -> Result<(), Failure> {
        match field {
            Field::Bucket(name) => {
                let bound = (sample.le.and_then(number).filter(|bound| !bound.is_nan()))
                    .ok_or_else(|| malformed(sample, format_args!("has no number as its `le`")))?;
                let buckets = &mut self.histogram(name).buckets;
                if buckets.is_empty() {
                    buckets.reserve(24);
                }
                buckets.push((bound, count_of(sample)?));
            }
            Field::Count(name) => {
                set_once(&mut self.histogram(name).count, count_of(sample)?, sample)?;
            }
            Field::Sum(name) => set_once(&mut self.histogram(name).sum, sample.value(), sample)?,
            Field::Counter(Counter::Finished) => self.take_finishes(sample)?,
            Field::Counter(counter) => {
                let slot = &mut self.engine.counts.counters[counter as usize];
                let taken = count_of(sample).and_then(|count| set_once(slot, count, sample));
                return taken
                    .or_else(|failure| if counter.is_hint() { Ok(()) } else { Err(failure) });
            }
            Field::Gauge(Gauge::Running) => raise(&mut self.engine.load.running, sample.value()),
            Field::Gauge(Gauge::Waiting) => raise(&mut self.engine.load.waiting, sample.value()),
            Field::Gauge(Gauge::KvCacheUsage) => {
                raise(&mut self.engine.load.kv_cache_usage, sample.value())
            }
            Field::Gauge(Gauge::SleepState) => self.take_sleep_state(sample),
        }
        Ok(())
    }

    fn take_finishes(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        let count = count_of(sample)?;
        let labels = &self.namespace.kind.labels;
        let reason = label(sample, labels.finish_reason);
        let particular =
            labels.finish_reasons.iter().find(|each| reason == Some(each.0.as_bytes()));
        let particular = particular.map(|(_, counter)| *counter);
        for counter in [Some(Counter::Finished), particular].into_iter().flatten() {
            let total = self.engine.counts.counters[counter as usize].get_or_insert(0);
            *total = total.saturating_add(count).min(MAX_COUNT as u64);
        }
        Ok(())
    }

    fn take_sleep_state(&mut self, sample: &Sample<'_>) {
        let is_set = sample.value() > 0.0;
        let labels = &self.namespace.kind.labels;
        let says_awake = label(sample, labels.sleep_state) == Some(labels.awake.as_bytes());
        // A zero in a copy for one API server says nothing.
        self.engine.load.sleeping |=
            if says_awake { !is_set && label(sample, labels.copy).is_none() } else { is_set };
    }

    pub fn finish(mut self, scratch: &mut Scratch) -> Result<Engine, Failure> {
        // A current name comes last, and so wins.
        self.histograms.sort_by_key(|draft| !draft.name.is_former);
        for draft in self.histograms {
            let family = draft.name.family;
            self.engine.counts.histograms[family as usize] = Some(draft.finish(scratch)?);
        }
        Ok(self.engine)
    }
}

impl HistogramDraft {
    /// One with no buckets at all has passed a filter, and still gives a mean.
    fn finish(mut self, scratch: &mut Scratch) -> Result<Histogram, Failure> {
        let fail = |reason: Reason, problem: &str| {
            Failure::new(reason, format!("the histogram {} {problem}", self.name.name))
        };
        if self.buckets.is_empty() {
            self.buckets.extend(self.count.map(|count| (f64::INFINITY, count)));
        }
        if !self.buckets.is_sorted_by(|left, right| left.0 < right.0) {
            self.buckets.sort_by(|left, right| left.0.total_cmp(&right.0));
        }
        let Some((&(f64::INFINITY, total), finite)) = self.buckets.split_last() else {
            return Err(fail(Reason::Truncated, "has no +Inf bucket"));
        };
        let sum = self.sum.ok_or_else(|| fail(Reason::Truncated, "has no _sum"))?;
        if self.count.is_some_and(|count| count != total) {
            return Err(fail(Reason::Malformed, "has a _count that differs from its +Inf bucket"));
        }
        scratch.bounds.clear();
        scratch.bounds.extend(finite.iter().map(|bucket| bucket.0));
        scratch.cumulative.clear();
        scratch.cumulative.extend(self.buckets.iter().map(|bucket| bucket.1));
        let layout = names::layout(&scratch.bounds)
            .ok_or_else(|| fail(Reason::Malformed, "has a bound that is repeated or not finite"))?;
        Histogram::from_cumulative(layout, &scratch.cumulative, sum)
            .ok_or_else(|| fail(Reason::Malformed, "has buckets that are not cumulative"))
    }
}
