//! One engine's samples while its page is being read, and their checks at the end.

use std::sync::Arc;

use smallvec::SmallVec;
use strum::EnumCount;

use super::names::{self, Field, HistogramName, Namespace};
use super::{Counter, Counts, Engine, Family, Gauge, Load, Part};
use crate::core::exposition::Sample;
use crate::core::failure::{Failure, Reason};
use crate::core::histogram::Histogram;

/// Past this, a float no longer holds every whole number.
const MAX_COUNT: f64 = (1u64 << 53) as f64;

#[derive(Debug)]
pub(super) struct EngineDraft {
    pub namespace: Namespace,
    /// What stands before its names, where they have been renamed.
    pub outer: Box<[u8]>,
    pub part: Part,
    histograms: Vec<HistogramDraft>,
}

#[derive(Debug)]
struct HistogramDraft {
    name: HistogramName,
    bounds: ByBucket<f64>,
    cumulative: ByBucket<u64>,
    count: Option<u64>,
    sum: Option<f64>,
}

/// The engines' default buckets fit without an allocation.
type ByBucket<T> = SmallVec<[T; 24]>;

pub(super) fn count_of(sample: &Sample<'_>) -> Result<u64, Failure> {
    as_count(sample.value(), sample)
}

fn as_count(value: f64, sample: &Sample<'_>) -> Result<u64, Failure> {
    match value {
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

impl EngineDraft {
    /// The label set's names and values are unescaped.
    pub fn new(
        namespace: Namespace,
        outer: &[u8],
        key: Box<str>,
        labels: Vec<(String, String)>,
    ) -> Self {
        let names = &namespace.kind.labels;
        let label = |names: &[&str]| {
            let find = |name: &&str| labels.iter().find(|pair| pair.0 == *name);
            names.iter().find_map(find).map(|pair| pair.1.as_str())
        };
        let number = label(names.engine).unwrap_or("0");
        let name: Arc<str> = match label(names.replica) {
            Some(replica) => format!("{replica}/{number}").into(),
            None => number.into(),
        };
        let (worker, model) =
            (label(names.worker).unwrap_or_default().into(), label(names.model).map(Into::into));
        let engine = Engine { key, model, name, load: Load::default(), counts: Counts::default() };
        let (part, histograms) =
            (Part { labels, worker, engine }, Vec::with_capacity(Family::COUNT));
        Self { namespace, outer: outer.into(), part, histograms }
    }

    pub fn is_under(&self, namespace: Namespace, outer: &[u8]) -> bool {
        self.namespace.rank == namespace.rank && self.outer.iter().eq(outer)
    }

    /// Whether it has enough of an engine's names to be one under any prefix.
    pub fn is_surely_an_engine(&self) -> bool {
        let Engine { load, counts, .. } = &self.part.engine;
        load.running.is_some() && counts.counter(Counter::GeneratedTokens).is_some()
    }

    fn histogram(&mut self, name: HistogramName) -> &mut HistogramDraft {
        let is_it = |draft: &HistogramDraft| {
            (draft.name.family, draft.name.is_former) == (name.family, name.is_former)
        };
        // The lines of one histogram stand together, so it is nearly always the last.
        let place = self.histograms.iter().rposition(is_it).unwrap_or_else(|| {
            self.histograms.push(HistogramDraft {
                name,
                bounds: ByBucket::new(),
                cumulative: ByBucket::new(),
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
                let bound = (sample.bound.filter(|bound| !bound.is_nan()))
                    .ok_or_else(|| malformed(sample, format_args!("has no number as its `le`")))?;
                let (count, histogram) = (count_of(sample)?, self.histogram(name));
                histogram.bounds.push(bound);
                histogram.cumulative.push(count);
            }
            Field::Count(name) => {
                set_once(&mut self.histogram(name).count, count_of(sample)?, sample)?;
            }
            Field::Sum(name) => set_once(&mut self.histogram(name).sum, sample.value(), sample)?,
            Field::Counter(counter) => self.take_count(counter, count_of(sample), sample)?,
            Field::Seconds(counter) => {
                self.take_count(counter, as_count((sample.value() * 1e6).round(), sample), sample)?;
            }
            Field::Sorted(sort) => {
                let count = count_of(sample)?;
                for &counter in sort(sample) {
                    let total = self.part.engine.counts.counters[counter].get_or_insert(0);
                    *total = total.saturating_add(count).min(MAX_COUNT as u64);
                }
            }
            Field::Gauge(gauge) => self.take_gauge(gauge, sample.value(), sample),
            Field::Zero(gauge) => self.take_gauge(gauge, 0.0, sample),
            Field::Present => {}
        }
        Ok(())
    }

    fn take_count(
        &mut self,
        counter: Counter,
        count: Result<u64, Failure>,
        sample: &Sample<'_>,
    ) -> Result<(), Failure> {
        let slot = &mut self.part.engine.counts.counters[counter];
        let taken = count.and_then(|count| set_once(slot, count, sample));
        taken.or_else(|failure| if counter.is_hint() { Ok(()) } else { Err(failure) })
    }

    fn take_gauge(&mut self, gauge: Gauge, value: f64, sample: &Sample<'_>) {
        let (load, labels) = (&mut self.part.engine.load, &self.namespace.kind.labels);
        let is_set = value > 0.0;
        match gauge {
            Gauge::Running => raise(&mut load.running, value),
            Gauge::Waiting => raise(&mut load.waiting, value),
            Gauge::Accepted => raise(&mut load.accepted, value),
            Gauge::WithoutFirstToken => raise(&mut load.without_first_token, value),
            Gauge::KvCacheUsage => raise(&mut load.kv_cache_usage, value),
            Gauge::Ready => load.is_ready = load.is_ready.max(Some(is_set)),
            Gauge::SleepState
                if sample.label(labels.sleep_state) == Some(labels.awake.as_bytes()) =>
            {
                // A zero in a copy for one API server says nothing.
                load.sleeping |= !is_set && sample.label(labels.copy).is_none();
            }
            Gauge::SleepState => load.sleeping |= is_set,
        }
    }

    pub fn finish(mut self) -> Result<Part, Failure> {
        for draft in &mut self.histograms {
            let (histogram, name) = (draft.finish()?, draft.name);
            let slot = &mut self.part.engine.counts.histograms[name.family];
            if slot.is_none() || !name.is_former {
                *slot = Some(histogram);
            }
        }
        Ok(self.part)
    }
}

impl HistogramDraft {
    /// One with no buckets at all has passed a filter, and still gives a mean.
    fn finish(&mut self) -> Result<Histogram, Failure> {
        let fail = |reason: Reason, problem: &str| {
            Failure::new(reason, format!("the histogram {} {problem}", self.name.name))
        };
        if let Some(count) = self.count.filter(|_| self.bounds.is_empty()) {
            self.bounds.push(f64::INFINITY);
            self.cumulative.push(count);
        }
        if !self.bounds.is_sorted_by(|left, right| left < right) {
            let mut buckets = Vec::from_iter(self.bounds.drain(..).zip(self.cumulative.drain(..)));
            buckets.sort_by(|left, right| left.0.total_cmp(&right.0));
            (self.bounds, self.cumulative) = buckets.into_iter().unzip();
        }
        let ([finite @ .., f64::INFINITY], &[.., total]) = (&*self.bounds, &*self.cumulative)
        else {
            return Err(fail(Reason::Truncated, "has no +Inf bucket"));
        };
        let sum = self.sum.ok_or_else(|| fail(Reason::Truncated, "has no _sum"))?;
        if self.count.is_some_and(|count| count != total) {
            return Err(fail(Reason::Malformed, "has a _count that differs from its +Inf bucket"));
        }
        let layout = names::layout(finite)
            .ok_or_else(|| fail(Reason::Malformed, "has a bound that is repeated or not finite"))?;
        Histogram::from_cumulative(layout, &self.cumulative, sum)
            .ok_or_else(|| fail(Reason::Malformed, "has buckets that are not cumulative"))
    }
}
