//! Reads the curves from which thresholds are suggested.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use strum::IntoEnumIterator;

use super::past::{Past, ReadError};
use super::slots::{STARTING, reaching_back, read, settled_in};
use crate::core::histogram::Curve;
use crate::core::history::CURVE_SLOT;
use crate::core::prompt_tier::PromptTier;
use crate::core::report::{PoolName, Suggestions};
use crate::core::review::{Distribution, Inquiry, Trial};
use crate::core::settings::{EventSource, Indicator, Settings, Slo, Terms};
use crate::core::slo::{Stream, too_low_to_page};
use crate::core::time::{DAY, Time};
use crate::core::window::{Slots, TimeRange, When};
use crate::io::store::tables::*;

/// A pool's id, and a latency.
type Key = (i64, Stream);

/// For each latency: all requests by the metrics, all by their spans, and then each tier.
fn streams() -> impl Iterator<Item = Stream> {
    Indicator::FELT.into_iter().flat_map(|latency| {
        let tiers = [None].into_iter().chain(PromptTier::iter().map(Some));
        [Stream::usual(latency)]
            .into_iter()
            .chain(tiers.map(move |it| Stream::of_spans(latency, it)))
    })
}

fn blank(Stream { source, prompt_tier, indicator }: Stream, objective: f64) -> Slo {
    let terms = Terms { source, prompt_tier, ..Terms::default() };
    Slo { terms, ..Slo::new("", indicator, Some(1.0), objective) }
}

impl Past<'_> {
    pub fn suggest(
        &self,
        inquiry: &Inquiry,
        objective: f64,
        settings: &Settings,
    ) -> Result<Suggestions, ReadError> {
        let ((frame, pools), slos) =
            (self.scope(inquiry, settings)?, inquiry.choose_slos(settings)?);
        let (range, mut covered) = (frame.range, self.coverage(frame.range)?);
        let mut wanted: Vec<(Key, &PoolName, bool)> = Vec::new();
        let mut distributions = BTreeMap::new();
        for (pool, stream) in pools.iter().flat_map(|pool| streams().map(move |each| (pool, each)))
        {
            let labels = pool.all_labels();
            let alike = slos.iter().filter(|slo| Stream::of(slo) == stream && slo.selects(&labels));
            let names: Vec<&str> = alike.map(|slo| slo.name.as_str()).collect();
            let is_usual = stream.source == EventSource::Metrics;
            let is_tier_with_spans = stream.prompt_tier.is_some()
                && covered.contains_key(&curves_id(&pool.labels, stream.source));
            if names.is_empty() && !(inquiry.slos.is_empty() && (is_usual || is_tier_with_spans)) {
                continue;
            }
            let applying = settings
                .exclusions
                .iter()
                .filter(|it| [""].iter().chain(&names).any(|slo| it.applies_to(&labels, slo)));
            let excluded = applying.flat_map(|each| each.times(&frame.calendar, range)).collect();
            let key = (pool_id(&pool.labels), stream);
            distributions.insert(key, Distribution::new(blank(stream, objective), range, excluded));
            wanted.push((key, pool, is_usual || !names.is_empty()));
        }
        for table in [(&DAILY_CURVES, DAY), (&HOURLY_CURVES, CURVE_SLOT)] {
            self.read_curves(table, range, &mut distributions, Distribution::add)?;
        }
        let mut trials =
            distributions.into_iter().map(|(key, each)| (key, each.into_trial())).collect();
        self.read_curves((&HOURLY_CURVES, CURVE_SLOT), range, &mut trials, Trial::add)?;

        let newest_day = "SELECT CAST(max(slot) AS INTEGER) FROM curves_1d";
        let newest_day: Option<i64> =
            self.connection.query_one(newest_day, [], |row| row.get(0))?;
        let hourly_from = newest_day
            .map_or(range.from, |day| (Time::from_seconds(day as f64) + DAY).shifted(self.offset));
        let hourly = TimeRange { from: hourly_from.max(range.from), ..range };
        let finish = |(key, pool, is_asked_for): (Key, &PoolName, bool)| {
            let coverage = covered.entry(curves_id(&pool.labels, key.1.source)).or_default();
            let suggestion = trials.remove(&key)?.finish(pool, coverage, hourly);
            (is_asked_for || suggestion.events > 0.0).then_some(suggestion)
        };
        let suggestions = wanted.into_iter().filter_map(finish).collect();
        Ok(Suggestions {
            period: frame.period(),
            suggestions,
            warning: too_low_to_page(objective, Slo::DEFAULT_PERIOD),
        })
    }

    /// In the order of time.
    fn read_curves<T>(
        &self,
        (table, length): (&Table<CurveRow>, Duration),
        range: TimeRange,
        readers: &mut BTreeMap<Key, T>,
        add: fn(&mut T, When, &Curve),
    ) -> Result<(), ReadError> {
        let range = range.shifted(-self.offset);
        let mut readers_of = BTreeMap::<Key, Vec<Key>>::new();
        for &(pool, stream) in readers.keys() {
            for part in stream.curves() {
                readers_of.entry((pool, part)).or_default().push((pool, stream));
            }
        }
        let pools = id_list(readers.keys().map(|key| key.0).collect::<BTreeSet<_>>());
        let indicators = id_list(streams().map(stream_text));
        // Several curves of one slot may add up to one reader's.
        let mut hand_over = |gathered: &mut BTreeMap<Key, Slots<Curve>>| {
            for (key, curves) in std::mem::take(gathered) {
                let Some(reader) = readers.get_mut(&key) else { continue };
                for (_, when, curve) in curves.iter() {
                    add(reader, When { range: when.range.shifted(self.offset), ..when }, curve);
                }
            }
        };
        for clause in [STARTING, &reaching_back(table.schema)] {
            let clause = format!(
                "{clause} AND +pool IN (SELECT value FROM json_each(?3)) AND +indicator IN (SELECT value FROM json_each(?4)) ORDER BY slot"
            );
            let params = (
                range.from.floor(DAY).whole_seconds(),
                range.to.whole_seconds() + 1,
                &pools,
                &indicators,
            );
            let (mut slot, mut gathered) = (None, BTreeMap::<Key, Slots<Curve>>::new());
            read(self.connection, table, &clause, params, |row| {
                if slot.replace(row.slot) != Some(row.slot) {
                    hand_over(&mut gathered);
                }
                let when = settled_in(row.slot, row.when());
                let keys = readers_of.get(&(row.pool, parse_stream(&row.indicator)?));
                for key in keys.into_iter().flatten() {
                    gathered.entry(*key).or_default().at(when, length).add(&row.curve()?);
                }
                Some(())
            })?;
            hand_over(&mut gathered);
        }
        Ok(())
    }
}
