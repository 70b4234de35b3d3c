//! Counts how many of a period's finished requests had a span.

use std::collections::HashMap;

use super::past::{Past, ReadError};
use super::slots::{STARTING, read};
use crate::core::delta::Ratio;
use crate::core::history::CURVE_SLOT;
use crate::core::report::SloHistory;
use crate::core::settings::{EventSource, Indicator};
use crate::core::slo::Stream;
use crate::core::time::DAY;
use crate::core::window::TimeRange;
use crate::io::store::tables::*;

impl Past<'_> {
    /// Every finish is one sample of the end-to-end curves, whichever source they have.
    pub(super) fn add_span_coverage(
        &self,
        range: TimeRange,
        histories: &mut [SloHistory],
    ) -> Result<(), ReadError> {
        let on_spans = histories.iter_mut().filter(|each| each.terms.source == EventSource::Spans);
        let on_spans: Vec<_> = on_spans.map(|each| (pool_id(&each.pool.labels), each)).collect();
        if on_spans.is_empty() {
            return Ok(());
        }
        let streams = Stream::of_spans(Indicator::E2e, None).curves().into_iter();
        let streams = id_list(streams.chain([Stream::usual(Indicator::E2e)]).map(stream_text));
        let clause = format!("{STARTING} AND +indicator IN (SELECT value FROM json_each(?3))");
        let (range, mut by_pool) = (range.shifted(-self.offset), HashMap::<i64, Ratio>::new());
        for (table, slot) in [(&DAILY_CURVES, DAY), (&HOURLY_CURVES, CURVE_SLOT)] {
            let (from, last) = (range.from.floor(slot), range.last_slot(slot));
            let params = (from.whole_seconds(), last.whole_seconds() + 1, &streams);
            read(self.connection, table, &clause, params, |row| {
                let Ratio { sum: spans, count: finishes } = by_pool.entry(row.pool).or_default();
                let is_of_spans = parse_stream(&row.indicator)?.source == EventSource::Spans;
                *(if is_of_spans { spans } else { finishes }) += row.samples;
                Some(())
            })?;
        }
        for (pool, history) in on_spans {
            let coverage = by_pool.get(&pool).and_then(|counts| counts.value());
            history.span_coverage_ratio = coverage.map(|share| share.min(1.0));
        }
        Ok(())
    }
}
