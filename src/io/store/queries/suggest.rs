//! Reads the curves from which thresholds are suggested.

use std::collections::BTreeMap;

use super::past::{Past, ReadError};
use super::slots::{STARTING, reaching_back, read, settled_in};
use crate::core::histogram::Curve;
use crate::core::report::{PoolName, Suggestions};
use crate::core::review::{Distribution, Inquiry, Trial};
use crate::core::settings::{Indicator, Settings, Slo};
use crate::core::slo::too_low_to_page;
use crate::core::time::{DAY, Time};
use crate::core::window::{TimeRange, When};
use crate::io::store::tables::*;

const INDICATORS: [Indicator; 3] = [Indicator::Ttft, Indicator::Tpot, Indicator::E2e];

/// A pool's id, and a latency.
type Key = (i64, Indicator);

impl Past<'_> {
    pub fn suggest(
        &self,
        inquiry: &Inquiry,
        objective: f64,
        settings: &Settings,
    ) -> Result<Suggestions, ReadError> {
        let ((frame, pools), slos) =
            (self.scope(inquiry, settings)?, inquiry.choose_slos(settings)?);
        let (range, blank) =
            (frame.range, |indicator: Indicator| Slo::new("", indicator, Some(1.0), objective));
        let mut wanted: Vec<(Key, &PoolName)> = Vec::new();
        let mut distributions = BTreeMap::new();
        for (pool, indicator) in pools.iter().flat_map(|pool| INDICATORS.map(|each| (pool, each))) {
            let labels = pool.all_labels();
            let alike =
                slos.iter().filter(|slo| slo.indicator == indicator && slo.selects(&labels));
            let names: Vec<&str> = alike.map(|slo| slo.name.as_str()).collect();
            if !inquiry.slos.is_empty() && names.is_empty() {
                continue;
            }
            let applying = settings
                .exclusions
                .iter()
                .filter(|it| [""].iter().chain(&names).any(|slo| it.applies_to(&labels, slo)));
            let excluded = applying.flat_map(|each| each.times(&frame.calendar, range)).collect();
            let key = (pool_id(&pool.labels), indicator);
            distributions.insert(key, Distribution::new(blank(indicator), range, excluded));
            wanted.push((key, pool));
        }
        for table in [&DAILY_CURVES, &HOURLY_CURVES] {
            self.read_curves(table, range, &mut distributions, Distribution::add)?;
        }
        let mut trials =
            distributions.into_iter().map(|(key, each)| (key, each.into_trial())).collect();
        self.read_curves(&HOURLY_CURVES, range, &mut trials, Trial::add)?;

        let newest_day = "SELECT CAST(max(slot) AS INTEGER) FROM curves_1d";
        let newest_day: Option<i64> =
            self.connection.query_one(newest_day, [], |row| row.get(0))?;
        let hourly_from = newest_day
            .map_or(range.from, |day| (Time::from_seconds(day as f64) + DAY).shifted(self.offset));
        let (mut covered, hourly) =
            (self.coverage(range)?, TimeRange { from: hourly_from.max(range.from), ..range });
        let finish = |(key, pool): (Key, &PoolName)| {
            Some(trials.remove(&key)?.finish(pool, covered.entry(key.0).or_default(), hourly))
        };
        let suggestions = wanted.into_iter().filter_map(finish).collect();
        Ok(Suggestions {
            period: frame.period(),
            suggestions,
            warning: too_low_to_page(objective, blank(Indicator::Ttft).period),
        })
    }

    /// In the order of time.
    fn read_curves<T>(
        &self,
        table: &Table<CurveRow>,
        range: TimeRange,
        readers: &mut BTreeMap<Key, T>,
        add: fn(&mut T, When, &Curve),
    ) -> Result<(), ReadError> {
        let range = range.shifted(-self.offset);
        let (pools, indicators) = (id_list(readers.keys().map(|key| key.0)), id_list(INDICATORS));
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
            read(self.connection, table, &clause, params, |row| {
                let Some(reader) = readers.get_mut(&(row.pool, row.indicator.parse().ok()?)) else {
                    return Some(());
                };
                let when = settled_in(row.slot, row.when());
                add(reader, When { range: when.range.shifted(self.offset), ..when }, &row.curve()?);
                Some(())
            })?;
        }
        Ok(())
    }
}
