//! What a pool gives to the store, and takes from it.

use std::collections::BTreeMap;

use super::Pool;
use super::measurements::Measurements;
use super::objectives::Objectives;
use super::pool_ledger::PoolLedger;
use crate::core::delta::Activity;
use crate::core::history::{Answer, LedgerCheckpoint, PoolAdditions, PoolCheckpoint, Question};
use crate::core::labels::Labels;
use crate::core::notice::Notice;
use crate::core::slo::{Definition, Ledger};
use crate::core::time::Time;
use crate::core::window::Timeline;

impl Pool {
    /// Takes its own out of `ledgers`. It still needs its settings.
    pub fn restore(
        checkpoint: PoolCheckpoint,
        activity: Timeline<Activity>,
        ledgers: &mut BTreeMap<(Labels, Definition), Ledger>,
        now: Time,
    ) -> Self {
        let PoolCheckpoint { labels, times, ledgers: in_use, sketches } = checkpoint;
        let restore = |each: LedgerCheckpoint| {
            let ledger = ledgers.remove(&(labels.clone(), each.definition.clone()));
            PoolLedger::restore(each, ledger.unwrap_or_default())
        };
        let objectives = Objectives::with(in_use.into_iter().map(restore).collect());
        let measurements = Measurements::restore(activity, &sketches, now);
        Self { times, measurements, objectives, ..Self::new(labels, now) }
    }

    pub fn checkpoint(&self, with_sketches: bool) -> PoolCheckpoint {
        PoolCheckpoint {
            labels: self.name.labels.clone(),
            times: self.times,
            ledgers: self.objectives.in_use().map(PoolLedger::checkpoint).collect(),
            sketches: if with_sketches {
                self.measurements.distributions.to_stored()
            } else {
                Vec::new()
            },
        }
    }

    pub fn take_unsaved(&mut self) -> PoolAdditions {
        let mut additions = self.measurements.take_unsaved();
        self.spans.iter_mut().for_each(|spans| spans.take_unsaved(&mut additions));
        let mut take = |ledger: &mut PoolLedger| {
            additions.ledgers.insert(ledger.definition().clone(), ledger.take_unsaved());
        };
        self.objectives.in_use_mut().for_each(&mut take);
        self.objectives.unused_mut().for_each(take);
        additions
    }

    /// Makes all that it holds unsaved, for a store that begins anew.
    pub fn carry_over(&mut self) {
        self.measurements.carry_over();
        self.spans.iter_mut().for_each(|spans| spans.take_unsaved(&mut PoolAdditions::default()));
        self.alerts.carry_over();
        self.objectives.in_use_mut().for_each(PoolLedger::carry_over);
        for ledger in self.objectives.unused_mut() {
            ledger.carry_over();
            ledger.retire();
        }
    }

    /// For when the store has more of its past than it was told of.
    pub fn reread_ledgers(&mut self) {
        self.objectives.in_use_mut().for_each(PoolLedger::reread);
    }

    pub fn has_new_questions(&self) -> bool {
        self.objectives.in_use().any(PoolLedger::wants_its_past)
    }

    /// Call it right after [`Self::take_unsaved`].
    pub fn take_questions(&mut self, number: u64) -> Vec<Question> {
        let ask = |ledger: &mut PoolLedger| {
            let (period, definition) = (ledger.ask(number)?, ledger.definition().clone());
            Some(Question {
                number,
                pool: self.name.labels.clone(),
                definition,
                period,
                cuts: ledger.cuts().clone(),
            })
        };
        self.objectives.in_use_mut().filter_map(ask).collect()
    }

    pub fn take_answer(&mut self, answer: Answer, now: Time) -> Option<Notice> {
        let Answer { question, ledger: past, recounted } = answer;
        self.objectives.end_calm();
        let ledger =
            self.objectives.in_use_mut().find(|it| *it.definition() == question.definition)?;
        (ledger.take_answer(question.number, past, now) && recounted > 0.0).then(|| {
            Notice::info(format!(
                "SLO {} of pool {} has judged {recounted} earlier events, and its history now \
                 covers {:.1}% of its period",
                ledger.slo(),
                self.name.pool,
                100.0 * ledger.ledger().coverage_ratio(now, question.period)
            ))
        })
    }
}
