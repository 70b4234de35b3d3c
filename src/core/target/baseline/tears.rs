//! A server records while it renders a page, so families can disagree with each other and a `_sum` with
//! its buckets. This decides which sums to believe.

use enum_map::EnumMap;
use strum::{EnumCount, IntoEnumIterator};

use super::growth::Growth;
use crate::core::delta::Batch;
use crate::core::engine::{Counter, Counts, Dialect, Family};
use crate::core::histogram::Trust;
use crate::core::window::When;

/// An unset timestamp puts the machine's uptime into a sum, which is longer than this.
const CORRUPTION_SECONDS: f64 = 60.0;
/// No honest delta adds up to this, and larger ones could overflow a window.
const MAX_SUM: f64 = 1e18;

/// Whether these families have seen the same requests: in all, or since the page before.
pub(super) fn agree(families: &[Family], page: &Counts, before: &Counts) -> bool {
    let all_equal = |count: &dyn Fn(Family) -> Option<u64>| {
        let mut counts = families.iter().filter_map(|&family| count(family));
        counts.next().is_none_or(|first| counts.all(|other| other == first))
    };
    all_equal(&|family| page.samples(family))
        || all_equal(&|family| page.samples(family)?.checked_sub(before.samples(family)?))
            && families.iter().all(|&f| page.samples(f).is_some() == before.samples(f).is_some())
}

/// Whether the families that each finished request feeds agree.
pub(super) fn finishes_agree(dialect: &Dialect, page: &Counts, before: &Counts) -> bool {
    let lists = dialect.fed_by_each_finish;
    let applies = |list: &&&[Family]| list.first().is_some_and(|&own| page.samples(own).is_some());
    lists.iter().find(applies).or(lists.last()).is_some_and(|list| agree(list, page, before))
}

/// Each output event brings a token, unless the model generates none at all.
pub(super) fn outputs_agree(growth: &Growth, page: &Counts) -> bool {
    let events =
        growth.count(Family::Ttft).unwrap_or(0.0) + growth.count(Family::Itl).unwrap_or(0.0);
    page.samples(Family::Itl).unwrap_or(0) == 0
        || growth.counter(Counter::GeneratedTokens).is_none_or(|tokens| tokens >= events)
}

/// The samples of the last page, waiting for the next to confirm their sums.
#[derive(Clone, Debug, Default)]
pub(super) struct Waiting {
    pub samples: Batch,
    pub when: Option<When>,
    /// What the last delta of each family says of the sums beside it.
    pub last: EnumMap<Family, Option<Trust>>,
}

impl Waiting {
    /// After a first page that was read while the engine worked, which nothing can vouch for.
    pub fn doubt_next(&mut self) {
        self.last = EnumMap::from_fn(|_| Some(Trust::Plausible));
    }

    /// Marks the sums that an aborted or failed request may have spoilt.
    pub fn mark_corrupt(&self, growth: &mut Growth, page: &Counts, dialect: &Dialect) {
        let leak = dialect.uptime_leak.as_ref();
        for family in Family::iter() {
            let Some(sum) = growth.sum(family) else { continue };
            // After a sum that ran ahead, the fall cancels it.
            let cancels = self.last[family] == Some(Trust::Unusable)
                && leak.is_none_or(|leak| leak.taken_from != family);
            let floor = if cancels { -MAX_SUM } else { -CORRUPTION_SECONDS };
            growth.corrupt[family] = !(floor..MAX_SUM).contains(&sum);
        }
        let Some(leak) = leak else { return };
        let rose = |counter: Counter| growth.counter(counter).is_some_and(|count| count > 0.0);
        let failed = leak.on_any_failure && (rose(Counter::Aborted) || rose(Counter::Errored));
        // On a torn page the failure itself may show only next time.
        let failure_unseen = page.counter(Counter::Finished) < page.samples(leak.added_to)
            && (growth.sum(leak.added_to).zip(growth.sum(Family::E2e)))
                .is_some_and(|(part, whole)| part > whole + CORRUPTION_SECONDS);
        if failed || failure_unseen {
            growth.corrupt[leak.added_to] = true;
            growth.corrupt[leak.taken_from] = true;
        }
    }

    /// Takes this page's samples in, and gives those of the page before. A doubt about one delta
    /// falls on the one before and the one after as well, since each shares a page with it.
    pub fn exchange(
        &mut self,
        growth: Growth,
        when: When,
        siblings_agree: bool,
    ) -> Option<(When, Batch)> {
        let own = EnumMap::from_fn(|family| match &growth.samples[family] {
            Some(samples) if growth.corrupt[family] || !samples.sum_fits() => Trust::Unusable,
            Some(_) if siblings_agree => Trust::Confirmed,
            _ => Trust::Plausible,
        });
        let released = self.release(|family| own[family]);
        for (family, samples) in growth.samples {
            let Some(samples) = samples else { continue };
            let own = own[family];
            let before = self.last[family].replace(own).unwrap_or(Trust::Confirmed);
            if samples.count() > 0 {
                self.samples.reserve_exact(Family::COUNT - self.samples.len());
                self.samples.push((family, samples, least(own, before)));
            }
        }
        self.when = Some(when);
        released
    }

    /// Gives the waiting samples up without a next page, so with their buckets' bounds.
    pub fn flush(&mut self) -> Option<(When, Batch)> {
        self.release(|_| Trust::Plausible)
    }

    fn release(&mut self, next: impl Fn(Family) -> Trust) -> Option<(When, Batch)> {
        let mut samples = std::mem::take(&mut self.samples);
        for (family, _, trust) in &mut samples {
            *trust = least(*trust, next(*family));
        }
        self.when.filter(|_| !samples.is_empty()).map(|when| (when, samples))
    }
}

fn least(left: Trust, right: Trust) -> Trust {
    match (left, right) {
        (Trust::Unusable, _) | (_, Trust::Unusable) => Trust::Unusable,
        (Trust::Confirmed, Trust::Confirmed) => Trust::Confirmed,
        _ => Trust::Plausible,
    }
}
