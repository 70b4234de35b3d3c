//! The SLOs that match one pool, and the ledgers behind them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::alerts::Alerts;
use super::pool_ledger::PoolLedger;
use crate::core::engine::Family;
use crate::core::exclusion::Exclusion;
use crate::core::labels::{Labels, PROBE};
use crate::core::report::SloReport;
use crate::core::request::Request;
use crate::core::settings::Slo;
use crate::core::slo::{self, Definition, Events, Stream, Tally};
use crate::core::time::{HOUR, Time};
use crate::core::window::{Additive, Periods, TimeRange, When};
use enum_map::EnumMap;

#[derive(Default)]
pub(super) struct Objectives {
    ledgers: Vec<PoolLedger>,
    /// Ledgers that no SLO uses, and since when. One may be back soon, as when a probe finds its pool.
    unused: Vec<(PoolLedger, Option<Time>)>,
    tracked: Vec<Tracked>,
    /// For each family, its thresholds and the ledger of each.
    thresholds: EnumMap<Family, (Vec<f64>, Vec<usize>)>,
    /// The counters of SLOs that a reload removed, so that they do not fall if they return.
    retired: BTreeMap<String, Tally>,
}

struct Tracked {
    slo: Arc<Slo>,
    ledger: usize,
    /// Since this process started.
    counted: Tally,
    excluded: Periods,
    /// It need not be judged until more is booked than its budget allows, or a slot has passed.
    is_calm: bool,
}

fn with_probe(pool: &Labels, probe: &str) -> Labels {
    let mut labels = pool.clone();
    labels.insert(PROBE.to_owned(), probe.to_owned());
    labels
}

impl Objectives {
    /// The ledgers wait for [`Self::select`].
    pub fn with(ledgers: Vec<PoolLedger>) -> Self {
        Self { ledgers, ..Self::default() }
    }

    /// Tracks those of `slos` that match, and names those that have changed in a way for which no
    /// curve can judge the past.
    pub fn select(&mut self, slos: &[Arc<Slo>], pool: &Labels, probes: &[String]) -> Vec<String> {
        let chosen = Slo::first_of_each_name(slos.iter().filter(|slo| {
            if slo.indicator.is_probe() {
                probes.iter().any(|probe| slo.selects(&with_probe(pool, probe)))
            } else {
                slo.selects(pool)
            }
        }));
        self.retired.extend(self.tracked.drain(..).map(|old| (old.slo.name.clone(), old.counted)));
        self.thresholds = Default::default();
        let mut known = std::mem::take(&mut self.unused);
        known.extend(self.ledgers.drain(..).map(|ledger| (ledger, None)));
        let starts_afresh = |slo: &&&Arc<Slo>| {
            let (definition, mut known) = (Definition::of(slo), known.iter().map(|(each, _)| each));
            !definition.has_curves()
                && known.clone().any(|ledger| ledger.slo() == slo.name)
                && known.all(|ledger| *ledger.definition() != definition)
        };
        let afresh = chosen.iter().filter(starts_afresh).map(|slo| slo.name.clone()).collect();

        // The longest period first, since it decides how much a shared ledger holds.
        let mut by_period = chosen.clone();
        by_period.sort_by_key(|slo| std::cmp::Reverse(slo.period));
        for slo in by_period {
            let definition = Definition::of(slo);
            if self.place_of(&definition).is_none() {
                let old = known.iter().position(|(each, _)| *each.definition() == definition);
                self.add(
                    slo,
                    old.map_or(PoolLedger::new(definition), |at| known.swap_remove(at).0),
                );
            }
        }
        for slo in chosen {
            let Some(ledger) = self.place_of(&Definition::of(slo)) else { continue };
            let counted = self.retired.remove(&slo.name).unwrap_or_default();
            self.tracked.push(Tracked {
                slo: Arc::clone(slo),
                ledger,
                counted,
                excluded: Periods::default(),
                is_calm: false,
            });
        }
        known.iter_mut().for_each(|(ledger, _)| ledger.retire());
        self.unused = known;
        afresh
    }

    fn place_of(&self, definition: &Definition) -> Option<usize> {
        self.ledgers.iter().position(|ledger| ledger.definition() == definition)
    }

    fn add(&mut self, slo: &Slo, mut ledger: PoolLedger) {
        if let Some((family, threshold)) = Stream::of(slo).family().zip(slo.threshold) {
            let (thresholds, ledgers) = &mut self.thresholds[family];
            thresholds.push(threshold);
            ledgers.push(self.ledgers.len());
        }
        ledger.serve(&slo.name, slo.period);
        self.ledgers.push(ledger);
    }

    pub fn in_use(&self) -> impl Iterator<Item = &PoolLedger> {
        self.ledgers.iter()
    }

    pub fn in_use_mut(&mut self) -> impl Iterator<Item = &mut PoolLedger> {
        self.ledgers.iter_mut()
    }

    pub fn unused_mut(&mut self) -> impl Iterator<Item = &mut PoolLedger> {
        self.unused.iter_mut().map(|(ledger, _)| ledger)
    }

    pub fn thresholds(&self, family: Family) -> &[f64] {
        &self.thresholds[family].0
    }

    fn book(&mut self, ledger: usize, when: When, tally: Tally) {
        self.ledgers[ledger].book(when, &tally);
        for tracked in self.tracked.iter_mut().filter(|tracked| tracked.ledger == ledger) {
            tracked.counted.add(&tally);
            tracked.is_calm &= tally.bad.estimate <= tally.events * tracked.slo.budget();
        }
    }

    /// Books a tally for each of the family's thresholds, in their order.
    pub fn book_latency(
        &mut self,
        family: Family,
        when: When,
        tallies: impl Iterator<Item = Tally>,
    ) {
        for (position, tally) in tallies.enumerate() {
            if let Some(&ledger) = self.thresholds[family].1.get(position) {
                self.book(ledger, when, tally);
            }
        }
    }

    pub fn book_where(&mut self, applies: impl Fn(Stream) -> bool, when: When, tally: Tally) {
        for ledger in 0..self.ledgers.len() {
            if applies(self.ledgers[ledger].definition().events) {
                self.book(ledger, when, tally);
            }
        }
    }

    pub fn book_probe(&mut self, pool: &Labels, probe: &str, when: When, request: Request) {
        let labels = with_probe(pool, probe);
        let applies = |slo: &Slo| slo.indicator.is_probe() && slo.selects(&labels);
        self.book_requests(applies, when, std::iter::once(&request));
    }

    pub fn book_requests<'a>(
        &mut self,
        applies: impl Fn(&Slo) -> bool,
        when: When,
        requests: impl Iterator<Item = &'a Request> + Clone,
    ) {
        for ledger in 0..self.ledgers.len() {
            // SLOs that share a ledger judge alike.
            let tracked = self.tracked.iter().find(|tracked| tracked.ledger == ledger);
            let Some(slo) = tracked.map(|it| &it.slo).filter(|slo| applies(slo)) else { continue };
            let mut tally = Tally::default();
            for is_bad in requests.clone().filter_map(|request| request.is_bad(slo)) {
                tally.add(&Tally { requests: 1.0, ..Tally::all(1.0, is_bad) });
            }
            if tally.events > 0.0 {
                self.book(ledger, when, tally);
            }
        }
    }

    /// Notes a time as covered, for the streams that `applies` accepts.
    pub fn cover(&mut self, range: TimeRange, applies: impl Fn(Stream) -> bool) {
        let covered = self.in_use_mut().filter(|each| applies(each.definition().events));
        covered.for_each(|ledger| ledger.cover(range));
    }

    pub fn age(&mut self, now: Time) {
        self.in_use_mut().for_each(|ledger| ledger.age(now));
        self.end_calm();
        self.unused.retain_mut(|(ledger, since)| {
            now.since(*since.get_or_insert(now)) < HOUR || !ledger.is_saved()
        });
    }

    pub fn exclude(
        &mut self,
        exclusions: &[(Exclusion, Vec<TimeRange>)],
        pool: &Labels,
        now: Time,
    ) {
        for Tracked { slo, excluded, .. } in &mut self.tracked {
            let own = exclusions.iter().filter(|(each, _)| each.applies_to(pool, &slo.name));
            *excluded = own.flat_map(|(_, times)| times.iter().copied()).collect();
        }
        let cuts: BTreeSet<Time> =
            self.tracked.iter().flat_map(|each| each.excluded.edges()).collect();
        let cuts: Arc<[Time]> = cuts.into_iter().collect();
        self.ledgers.iter_mut().for_each(|ledger| ledger.set_cuts(&cuts, now));
        self.end_calm();
    }

    pub fn end_calm(&mut self) {
        self.tracked.iter_mut().for_each(|tracked| tracked.is_calm = false);
    }

    pub fn ledgers_of_slos(&self) -> impl Iterator<Item = (&Slo, Events<'_>)> {
        self.tracked.iter().map(|Tracked { slo, ledger, excluded, .. }| {
            (&**slo, Events { ledger: self.ledgers[*ledger].ledger(), excluded })
        })
    }

    /// The SLOs that need judging, each with the flag to set if it turns out to be calm.
    pub fn not_calm(&mut self) -> impl Iterator<Item = (&Slo, Events<'_>, &mut bool)> {
        let due = self.tracked.iter_mut().filter(|tracked| !tracked.is_calm);
        due.map(|Tracked { slo, ledger, excluded, is_calm, .. }| {
            (&**slo, Events { ledger: self.ledgers[*ledger].ledger(), excluded }, is_calm)
        })
    }

    pub fn report(
        &self,
        now: Time,
        alerts: &Alerts,
        is_missing: impl Fn(Stream) -> bool,
    ) -> Vec<SloReport> {
        let report = |((slo, events), tracked): ((&Slo, Events<'_>), &Tracked)| SloReport {
            source_missing: is_missing(Stream::of(slo)),
            alert_since_timestamp_seconds: alerts.onset(&slo.name).map(Time::seconds),
            ..slo::report(slo, events, tracked.counted, alerts.state(&slo.name), now)
        };
        self.ledgers_of_slos().zip(&self.tracked).map(report).collect()
    }
}
