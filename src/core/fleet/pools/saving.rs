//! What the pools give to the store, and take from it.

use std::collections::BTreeMap;

use super::Pools;
use super::seam::Seam;
use crate::core::delta::Activity;
use crate::core::history::{
    Additions, Answer, Covered, Incident, PoolCheckpoint, Question, Retention,
};
use crate::core::labels::Labels;
use crate::core::notice::Notice;
use crate::core::pool::Pool;
use crate::core::slo::{Definition, Ledger};
use crate::core::time::Time;
use crate::core::window::Timeline;

impl Pools {
    pub fn restore(
        &mut self,
        checkpoints: Vec<PoolCheckpoint>,
        mut activity: BTreeMap<Labels, Timeline<Activity>>,
        mut ledgers: BTreeMap<(Labels, Definition), Ledger>,
        now: Time,
    ) {
        for checkpoint in checkpoints {
            let activity = activity.remove(&checkpoint.labels).unwrap_or_default();
            self.insert(Pool::restore(checkpoint, activity, &mut ledgers, now));
        }
    }

    pub fn checkpoints(&self, with_sketches: bool) -> Vec<PoolCheckpoint> {
        self.by_id.values().map(|pool| pool.checkpoint(with_sketches)).collect()
    }

    pub fn take_unsaved(&mut self) -> Additions {
        let mut additions = std::mem::take(&mut self.of_removed);
        for pool in self.by_id.values_mut() {
            additions.add_pool(pool.name().labels.clone(), pool.take_unsaved());
        }
        additions
    }

    pub fn seam(&self) -> &Seam {
        &self.seam
    }

    pub fn seam_mut(&mut self) -> &mut Seam {
        &mut self.seam
    }

    /// For the pools that are yet to come.
    pub fn leave_out(&mut self, covered: BTreeMap<Labels, Covered>) {
        self.covered = covered;
    }

    /// Takes the past from another source into the next save. A pool that only the past has is not exported.
    pub fn fill(
        &mut self,
        additions: Additions,
        incidents: Vec<Incident>,
        reread_ledgers: bool,
        now: Time,
    ) {
        for labels in additions
            .0
            .keys()
            .filter(|labels| !self.ids.contains_key(*labels))
            .cloned()
            .collect::<Vec<_>>()
        {
            let id = self.insert(Pool::new(labels, now).dormant());
            self.configure_pool(id);
        }
        self.of_removed.add_all(additions);
        self.incidents_of_removed.extend(incidents);
        self.by_id.values_mut().filter(|_| reread_ledgers).for_each(Pool::reread_ledgers);
    }

    pub fn carry_over(&mut self) {
        self.by_id.values_mut().for_each(Pool::carry_over);
    }

    pub fn retention(&self) -> Retention {
        let horizons = self.by_id.values().map(|pool| pool.activity_horizon(&self.settings));
        Retention::of(&self.settings, horizons.max().unwrap_or_default())
    }

    pub fn have_new_questions(&self) -> bool {
        self.by_id.values().any(Pool::has_new_questions)
    }

    pub fn take_questions(&mut self) -> Vec<Question> {
        self.last_question += 1;
        self.by_id.values_mut().flat_map(|pool| pool.take_questions(self.last_question)).collect()
    }

    pub fn take_answer(&mut self, answer: Answer, now: Time) -> Option<Notice> {
        self.by_id.get_mut(self.ids.get(&answer.question.pool)?)?.take_answer(answer, now)
    }
}
