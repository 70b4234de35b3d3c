//! The rows of a checkpoint and of restarts, from and to the core's values.

use std::time::Duration;

use serde_json::from_str;

use super::ids::{json, ledger_id, pool_id, target_id};
use super::indicators::{definition_text, parse_definition};
use super::{LedgerRow, PoolRow, RestartRow, SketchRow, TargetRow};
use crate::core::history::{LedgerCheckpoint, PoolCheckpoint, PoolTimes, Restart, StoredTarget};
use crate::core::labels::Labels;
use crate::core::slo::Definition;
use crate::core::stored::Dictionary;
use crate::core::time::Time;
use crate::core::window::{TimeRange, When};

fn dictionary(texts: &str, buckets: &str) -> Option<Dictionary> {
    Some(Dictionary { texts: from_str(texts).ok()?, buckets: from_str(buckets).ok()? })
}

impl PoolRow {
    pub fn new(pool: &PoolCheckpoint, now: Time) -> Self {
        Self {
            id: pool_id(&pool.labels),
            labels: json(&pool.labels),
            used_until_ms: now.millis(),
            last_wanted_ms: pool.times.last_wanted.millis(),
            newest_sample_ms: pool.times.newest_sample.map(Time::millis),
            covered_until_ms: pool.times.covered_until.map(Time::millis),
        }
    }

    /// Without its ledgers and sketches.
    pub fn checkpoint(&self) -> Option<PoolCheckpoint> {
        let times = PoolTimes {
            last_wanted: Time::from_millis(self.last_wanted_ms),
            newest_sample: self.newest_sample_ms.map(Time::from_millis),
            covered_until: self.covered_until_ms.map(Time::from_millis),
        };
        Some(PoolCheckpoint { labels: from_str(&self.labels).ok()?, times, ..Default::default() })
    }
}

impl LedgerRow {
    pub fn new(pool: &Labels, ledger: &LedgerCheckpoint) -> Self {
        let LedgerCheckpoint { definition, slo, period, is_complete } = ledger.clone();
        Self {
            id: ledger_id(pool, &definition),
            pool: pool_id(pool),
            indicator: definition_text(&definition),
            threshold_ns: definition.threshold_nanos.map(u64::cast_signed),
            probe_slo: definition.probe_slo,
            slo,
            period_seconds: period.as_secs().cast_signed(),
            is_complete,
            used_until_ms: None,
        }
    }

    pub fn checkpoint(self) -> Option<LedgerCheckpoint> {
        let definition = parse_definition(&self.indicator, self.threshold_ns)?;
        let definition = Definition { probe_slo: self.probe_slo, ..definition };
        let period = Duration::from_secs(self.period_seconds.cast_unsigned());
        Some(LedgerCheckpoint { definition, slo: self.slo, period, is_complete: self.is_complete })
    }
}

impl SketchRow {
    pub fn new(number: i64, pool: i64, When { range, is_gap }: When, sketches: Vec<u8>) -> Self {
        Self {
            number,
            pool,
            from_ms: range.from.millis(),
            to_ms: range.to.millis(),
            is_gap,
            sketches,
        }
    }

    pub fn when(&self) -> When {
        let [from, to] = [self.from_ms, self.to_ms].map(Time::from_millis);
        When { range: TimeRange { from, to }, is_gap: self.is_gap }
    }
}

impl TargetRow {
    pub fn new(target: &StoredTarget) -> Self {
        Self {
            id: target_id(&target.url),
            url: target.url.to_string(),
            name: target.name.to_string(),
            discovered_ms: target.discovered.millis(),
            answered: target.answered,
            departed_ms: target.departed.map(Time::millis),
            models: json(&target.models),
            texts: json(&target.dictionary.texts),
            buckets: json(&target.dictionary.buckets),
        }
    }

    pub fn target(self, baseline: Vec<u8>) -> Option<StoredTarget> {
        Some(StoredTarget {
            url: self.url.into(),
            name: self.name.into(),
            discovered: Time::from_millis(self.discovered_ms),
            answered: self.answered,
            departed: self.departed_ms.map(Time::from_millis),
            models: from_str(&self.models).ok()?,
            dictionary: dictionary(&self.texts, &self.buckets)?,
            baseline,
        })
    }
}

impl RestartRow {
    pub fn new(number: i64, restart: &Restart) -> Self {
        Self {
            number,
            time_ms: restart.time.millis(),
            url: restart.url.to_string(),
            name: restart.name.to_string(),
            source: restart.source.as_deref().map(str::to_owned),
            labels: json(&restart.labels),
            texts: json(&restart.dictionary.texts),
            buckets: json(&restart.dictionary.buckets),
            pages: restart.pages.clone(),
        }
    }

    pub fn restart(self) -> Option<Restart> {
        Some(Restart {
            time: Time::from_millis(self.time_ms),
            url: self.url.into(),
            name: self.name.into(),
            source: self.source.map(Into::into),
            labels: from_str(&self.labels).ok()?,
            dictionary: dictionary(&self.texts, &self.buckets)?,
            pages: self.pages,
        })
    }
}
