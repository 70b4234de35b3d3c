//! Takes in history that a second fleet has booked. Neither books what the other has.

use super::Fleet;
use crate::core::history::Filling;
use crate::core::series::SOURCE;
use crate::core::time::Time;

impl Fleet {
    /// By the wall clock: up to when a database's series have been booked, if that is where the last page came from.
    pub fn followed_until(&self) -> Option<Time> {
        let pages = self
            .targets
            .checkpoints()
            .filter_map(|(id, checkpoint)| Some((checkpoint.last_page()?, id)));
        let (newest, _) = pages
            .max()
            .filter(|(_, id)| id.split_once(':').is_some_and(|(source, _)| source == SOURCE))?;
        Some(newest.shifted(self.now.offset_to(self.wall(self.now))))
    }

    /// Leaves all events up to this time, by the wall clock, to another source.
    pub fn hand_over(&mut self, until: Time) {
        let until = self.our_time(until);
        self.pools.seam_mut().hand_over(until);
    }

    /// Call it when the store is asked what it covers, right after a checkpoint.
    pub fn begin_filling(&mut self) {
        self.pools.seam_mut().begin_filling();
    }

    /// Takes it into the next checkpoint, unless servers' counters have meanwhile caught up some of its time.
    pub fn fill(
        &mut self,
        Filling { additions, incidents, read }: Filling,
        reread_ledgers: bool,
    ) -> bool {
        let is_taken = self.pools.seam_mut().claim(&additions);
        if is_taken {
            self.pools.fill(additions, incidents, reread_ledgers, self.now);
            read.into_iter().for_each(|(source, range)| self.watched.add(source, range));
        }
        is_taken
    }

    pub fn watched_without_a_break_since(&self) -> Option<Time> {
        self.watched.unbroken_since()
    }
}
