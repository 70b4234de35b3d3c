//! Moves a pool's alerts on.

use super::Pool;
use crate::core::history::{Blame, Incident};
use crate::core::settings::{EventSource, Settings};
use crate::core::slo::{Definition, Moment};
use crate::core::time::Time;

impl Pool {
    /// Gives whether an incident began, which then waits for [`Self::blame`].
    pub fn judge(&mut self, now: Time, settings: &Settings) -> bool {
        // Samples wait for the page after their own.
        let delay = settings.scrape_interval.saturating_mul(3);
        let (mut began, lacks_spans) =
            (false, self.spans.as_ref().is_some_and(|it| it.have_dwindled(now)));
        for (slo, ledger, is_calm) in self.objectives.not_calm() {
            let is_watched =
                self.unbroken.since(slo.indicator).is_some_and(|since| now.since(since) >= delay)
                    && !(lacks_spans && slo.terms.source == EventSource::Spans);
            match self.alerts.state(&slo.name).next(slo, ledger, Moment { now, delay, is_watched })
            {
                Some(next) => began |= self.alerts.set(slo, next, ledger, &self.name.labels, now),
                None => *is_calm = true,
            }
        }
        began
    }

    /// Ends the alerts of SLOs that it no longer has. A probe's may only be waiting for its probe.
    pub fn end_stray_alerts(&mut self, now: Time, fleet_is_known: bool) {
        let is_exported = self.is_exported(now) || !fleet_is_known;
        let stays = |name: &str, definition: &Definition| {
            let mut slos = self.objectives.ledgers_of_slos();
            let is_tracked =
                slos.any(|(slo, _)| slo.name == name && Definition::of(slo) == *definition);
            is_exported
                && (is_tracked || (definition.events.indicator.is_probe() && !fleet_is_known))
        };
        self.alerts.end_unless(stays, now);
    }

    pub fn blame(&mut self, blame: &Blame, began: Time) {
        self.alerts.blame(blame, began);
    }

    pub fn resume_alert(&mut self, incident: Incident) {
        self.alerts.resume(incident);
    }

    pub fn unsaved_incidents(&self) -> &[Incident] {
        self.alerts.unsaved()
    }

    pub fn open_incidents(&self) -> &[Incident] {
        self.alerts.open()
    }

    pub fn take_incidents(&mut self) -> Vec<Incident> {
        self.alerts.take_unsaved()
    }
}
