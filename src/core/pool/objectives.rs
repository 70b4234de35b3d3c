//! The SLOs that match one pool, and the histories behind them.

use std::collections::BTreeMap;
use std::sync::Arc;

use strum::EnumCount;

use crate::core::engine::Family;
use crate::core::labels::{Labels, PROBE};
use crate::core::probe::{Measurement, is_bad};
use crate::core::report::{SloReport, Verdict};
use crate::core::settings::{Indicator, Slo};
use crate::core::slo::{self, Definition, History, Tally};
use crate::core::time::Time;
use crate::core::window::{Additive, TimeRange, When};

#[derive(Default)]
pub struct Objectives {
    /// Those in use come first. The rest wait for their definition to come back.
    pub histories: Vec<History>,
    in_use: usize,
    tracked: Vec<Tracked>,
    /// For each family, its thresholds and the history of each.
    thresholds: [(Vec<f64>, Vec<usize>); Family::COUNT],
    /// The counters of SLOs that a reload removed, so that they do not fall if they return.
    retired: BTreeMap<String, Tally>,
}

struct Tracked {
    slo: Arc<Slo>,
    history: usize,
    counted: Tally,
}

fn with_probe(pool: &Labels, probe: &str) -> Labels {
    let mut labels = pool.clone();
    labels.insert(PROBE.to_owned(), probe.to_owned());
    labels
}

impl Objectives {
    /// Tracks those of `slos` that match, and names those whose new definition has no history.
    pub fn select(&mut self, slos: &[Arc<Slo>], pool: &Labels, probes: &[String]) -> Vec<String> {
        self.retired.extend(self.tracked.drain(..).map(|old| (old.slo.name.clone(), old.counted)));
        (self.in_use, self.thresholds) = Default::default();
        let mut afresh = Vec::new();
        for slo in slos {
            let matches = if slo.indicator.is_probe() {
                probes.iter().any(|probe| slo.selects(&with_probe(pool, probe)))
            } else {
                slo.selects(pool)
            };
            if !matches || self.tracked.iter().any(|tracked| tracked.slo.name == slo.name) {
                continue;
            }
            let had_history = self.histories.iter().any(|old| old.upkeep.slo_name == slo.name);
            let known = self.histories.len();
            let history = self.use_history(slo);
            if had_history && self.histories.len() > known {
                afresh.push(slo.name.clone());
            }
            let counted = self.retired.remove(&slo.name).unwrap_or_default();
            self.tracked.push(Tracked { slo: Arc::clone(slo), history, counted });
        }
        afresh
    }

    fn use_history(&mut self, slo: &Slo) -> usize {
        let mut index = self.history_index(Definition::of(slo));
        if index >= self.in_use {
            self.histories.swap(index, self.in_use);
            index = self.in_use;
            self.in_use += 1;
            if let Some((family, threshold)) = Family::of(slo.indicator).zip(slo.threshold) {
                let (thresholds, histories) = &mut self.thresholds[family as usize];
                thresholds.push(threshold);
                histories.push(index);
            }
        }
        let upkeep = &mut self.histories[index].upkeep;
        upkeep.horizon = upkeep.horizon.max(slo.period);
        upkeep.slo_name.clone_from(&slo.name);
        index
    }

    /// Where the history of a definition is, which is added if it is new.
    pub fn history_index(&mut self, definition: Definition) -> usize {
        self.histories.iter().position(|each| each.definition == definition).unwrap_or_else(|| {
            self.histories.push(History::new(definition));
            self.histories.len() - 1
        })
    }

    pub fn thresholds(&self, family: Family) -> &[f64] {
        &self.thresholds[family as usize].0
    }

    fn book(&mut self, history: usize, when: When, tally: Tally) {
        self.histories[history].ledger.at(when).add(&tally);
        for tracked in self.tracked.iter_mut().filter(|tracked| tracked.history == history) {
            tracked.counted.add(&tally);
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
            if let Some(&history) = self.thresholds[family as usize].1.get(position) {
                self.book(history, when, tally);
            }
        }
    }

    pub fn book_indicator(&mut self, indicator: Indicator, when: When, tally: Tally) {
        for history in 0..self.in_use {
            if self.histories[history].definition.indicator == indicator {
                self.book(history, when, tally);
            }
        }
    }

    pub fn book_probe(
        &mut self,
        pool: &Labels,
        probe: &str,
        when: When,
        measurement: &Measurement,
    ) {
        let labels = with_probe(pool, probe);
        for position in 0..self.tracked.len() {
            let Tracked { slo, history, .. } = &self.tracked[position];
            if slo.indicator.is_probe()
                && slo.selects(&labels)
                && let Some(bad) = is_bad(slo.indicator, slo.threshold, measurement)
            {
                self.book(*history, when, Tally::all(1.0, bad));
            }
        }
    }

    /// Notes a range as covered, for the indicators that `applies` accepts.
    pub fn cover(&mut self, range: TimeRange, applies: impl Fn(Indicator) -> bool) {
        let in_use = self.histories[..self.in_use].iter_mut();
        in_use.filter(|each| applies(each.definition.indicator)).for_each(|each| each.cover(range));
    }

    /// Gives the definitions that are neither in use nor have anything left.
    pub fn age(&mut self, now: Time) -> Vec<Definition> {
        self.histories.iter_mut().for_each(|history| history.age(now));
        let expired = self.histories.extract_if(self.in_use.., |history| history.is_empty());
        expired.map(|history| history.definition).collect()
    }

    pub fn verdicts(&self, now: Time) -> impl Iterator<Item = (&str, Verdict)> {
        self.tracked.iter().map(move |Tracked { slo, history, .. }| {
            (slo.name.as_str(), slo::verdict(slo, &self.histories[*history], now))
        })
    }

    pub fn report(&self, now: Time, is_missing: impl Fn(Indicator) -> bool) -> Vec<SloReport> {
        let report = |Tracked { slo, history, counted }: &Tracked| SloReport {
            source_missing: is_missing(slo.indicator),
            ..slo::report(slo, &self.histories[*history], *counted, now)
        };
        self.tracked.iter().map(report).collect()
    }
}
