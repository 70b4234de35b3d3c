//! What the fleet gives to the store, and how it starts from what is stored.

use super::Fleet;
use crate::core::history::{Checkpoint, Extent, Restart, Save, Stored};
use crate::core::settings::Settings;
use crate::core::target::{
    LastPages, Phase, ScrapeContext, Target, TargetCheckpoint, WatchedTarget,
};
use crate::core::time::Time;

impl Fleet {
    pub fn restore(settings: Settings, now: Time, stored: Stored) -> Self {
        let Stored {
            mut watching_since,
            filled_until,
            checkpoint,
            restarts,
            incidents,
            activity,
            ledgers,
        } = stored;
        let mut fleet = Self::unconfigured(now);
        for target in checkpoint.targets {
            let url = target.url.clone();
            match TargetCheckpoint::from_stored(target) {
                Some(checkpoint) => fleet.targets.remember(url, checkpoint, now),
                None => watching_since = None,
            }
        }
        fleet.watching_since = watching_since.unwrap_or(now);
        filled_until.into_iter().for_each(|until| fleet.pools.seam_mut().hand_over(until));
        fleet.pools.restore(checkpoint.pools, activity, ledgers, now);
        incidents.into_iter().for_each(|incident| fleet.pools.resume_alert(incident, now));
        fleet.configure(settings, now);
        restarts.into_iter().for_each(|restart| fleet.read_again(restart));
        fleet.pools.age(now);
        fleet
            .log
            .resume(fleet.pools.exported(now).flat_map(|(_, pool)| pool.troubles(now)).collect());
        fleet.judge(now);
        fleet
    }

    /// Books what a server did between the checkpoint and a restart, as if scraping it then.
    fn read_again(&mut self, restart: Restart) {
        let Restart { time, url: id, name, source, labels, dictionary, pages } = restart;
        let Some(pages) = LastPages::decode(&dictionary, &pages) else { return };
        let checkpoint = self.targets.take_absent(&id);
        let listing =
            Target { id: id.clone(), name, labels: labels.into(), source, phase: Phase::Running };
        let mut target = WatchedTarget::new(listing, checkpoint, time);
        for page in pages {
            let scrape = ScrapeContext { wall: page.wall, ..self.scrape_context(page.time) };
            let mut seen = target.scraped(Ok(page.snapshot), None, &scrape, self.pools.settings());
            if page.is_settled {
                seen.deltas.extend(target.settle(self.pools.settings(), page.time).deltas);
            }
            self.pools.book(target.listing(), seen.tier, seen.deltas, self.now);
        }
        self.targets.remember(id, target.into_checkpoint(), self.now);
    }

    /// Whether a save of [`Extent::Urgent`] would hold anything.
    pub fn save_is_urgent(&self) -> bool {
        !self.restarts.is_empty()
            || self.pools.unsaved_incidents().next().is_some()
            || self.pools.have_new_questions()
    }

    /// What has changed since the last call.
    pub fn take_save(&mut self, extent: Extent) -> Save {
        let (watching_since, restarts) =
            (Some(self.watching_since), std::mem::take(&mut self.restarts));
        let incidents = self.pools.take_incidents();
        // The events behind a page are kept with it.
        let has_paged = incidents.iter().any(|each| each.is_page && each.to.is_none());
        if extent == Extent::Urgent && !has_paged && !self.pools.have_new_questions() {
            return Save { watching_since, restarts, incidents, ..Save::default() };
        }
        let (additions, questions) = (self.pools.take_unsaved(), self.pools.take_questions());
        let targets = self.targets.checkpoints().map(|(url, each)| each.to_stored(url)).collect();
        let pools = self.pools.checkpoints(extent == Extent::Last);
        Save {
            watching_since,
            filled_until: self.pools.seam().filled_until(),
            watched: self.watched.take_unsaved(),
            checkpoint: Some(Checkpoint { targets, pools }),
            restarts: Vec::new(),
            incidents,
            additions,
            questions,
            retention: Some(self.pools.retention()),
            configuration: None,
        }
    }

    /// Makes the next checkpoint add all that memory holds, for a store that was lost.
    pub fn carry_over(&mut self) {
        self.pools.carry_over();
    }
}
