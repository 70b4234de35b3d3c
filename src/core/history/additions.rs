//! What has happened since the last write.

use std::collections::BTreeMap;

use super::{Means, TALLY_RESOLUTIONS};
use crate::core::delta::Activity;
use crate::core::histogram::Curve;
use crate::core::labels::Labels;
use crate::core::settings::{EventSource, Slo};
use crate::core::slo::{Definition, Ledger, Stream, Tally};
use crate::core::time::{DAY, Time};
use crate::core::window::{Coverage, Slots};

#[derive(Clone, Debug, Default)]
pub struct Additions(pub BTreeMap<Labels, PoolAdditions>);

#[derive(Clone, Debug, Default)]
pub struct PoolAdditions {
    pub activity: Slots<Activity>,
    pub means: Slots<Means>,
    pub curves: BTreeMap<Stream, Slots<Curve>>,
    /// The time that the curves of metrics account for, and that those of spans do.
    pub coverage: Coverage,
    pub span_coverage: Coverage,
    pub ledgers: BTreeMap<Definition, LedgerAdditions>,
}

#[derive(Clone, Debug, Default)]
pub struct LedgerAdditions {
    pub tallies: BTreeMap<Origin, Slots<Tally>>,
    pub coverage: Coverage,
}

/// Where a tally's events come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Origin {
    /// They were judged as they happened.
    Counted,
    /// They were judged afterwards, from the curves.
    Recounted,
    /// They come from an earlier store, and no curve holds them.
    CarriedOver,
}

impl Additions {
    pub fn pool(&mut self, labels: &Labels) -> &mut PoolAdditions {
        self.0.entry(labels.clone()).or_default()
    }

    pub fn add_all(&mut self, other: Self) {
        other.0.into_iter().for_each(|(labels, pool)| self.add_pool(labels, pool));
    }

    pub fn add_pool(&mut self, labels: Labels, mut pool: PoolAdditions) {
        if let Some(mut earlier) = self.0.remove(&labels) {
            earlier.add_all(&pool);
            pool = earlier;
        }
        self.0.insert(labels, pool);
    }

    /// Bounds their size while they cannot be written, by keeping only what an SLO can need.
    pub fn shrink(&mut self, now: Time) {
        let expired = now - Slo::MAX_PERIOD;
        self.0.retain(|_, pool| {
            pool.activity.take_before(now - TALLY_RESOLUTIONS[0].needed_for);
            pool.means.take_before(now - DAY);
            pool.coverage.forget_before(expired);
            pool.span_coverage.forget_before(expired);
            for curves in pool.curves.values_mut() {
                curves.take_before(expired);
                curves.coarsen(DAY, now - DAY);
            }
            pool.ledgers.retain(|_, ledger| ledger.shrink(now, expired));
            !pool.coverage.is_empty() || !pool.ledgers.is_empty()
        });
    }
}

impl PoolAdditions {
    fn add_all(&mut self, other: &Self) {
        self.activity.add_all(&other.activity);
        self.means.add_all(&other.means);
        self.coverage.add_all(&other.coverage);
        self.span_coverage.add_all(&other.span_coverage);
        for (stream, curves) in &other.curves {
            self.curves.entry(*stream).or_default().add_all(curves);
        }
        for (definition, ledger) in &other.ledgers {
            self.ledger(definition).add_all(ledger);
        }
    }

    pub fn coverage_of(&self, source: EventSource) -> &Coverage {
        if source == EventSource::Spans { &self.span_coverage } else { &self.coverage }
    }

    pub fn ledger(&mut self, definition: &Definition) -> &mut LedgerAdditions {
        self.ledgers.entry(definition.clone()).or_default()
    }
}

impl LedgerAdditions {
    pub fn of(&mut self, origin: Origin) -> &mut Slots<Tally> {
        self.tallies.entry(origin).or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.coverage.is_empty() && self.tallies.values().all(Slots::is_empty)
    }

    pub fn add_all(&mut self, other: &Self) {
        self.coverage.add_all(&other.coverage);
        other.tallies.iter().for_each(|(origin, tallies)| self.of(*origin).add_all(tallies));
    }

    pub fn add_to(&self, ledger: &mut Ledger, now: Time) {
        ledger.coverage.add_all(&self.coverage);
        for (_, when, tally) in self.tallies.values().flat_map(Slots::iter) {
            ledger.add(when, tally, now);
        }
    }

    /// Gives whether anything is left.
    fn shrink(&mut self, now: Time, expired: Time) -> bool {
        self.coverage.forget_before(expired);
        for tallies in self.tallies.values_mut() {
            tallies.take_before(expired);
            for [finer, coarser] in TALLY_RESOLUTIONS.array_windows() {
                tallies.coarsen(coarser.slot, now - finer.needed_for);
            }
        }
        !self.is_empty()
    }
}
