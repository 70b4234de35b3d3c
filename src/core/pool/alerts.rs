//! The alerts of one pool's SLOs, and the incidents that record them.

use std::collections::BTreeMap;

use strum::IntoEnumIterator;

use crate::core::history::{Blame, Incident};
use crate::core::labels::Labels;
use crate::core::settings::{Alerts as Loudest, Slo};
use crate::core::slo::{AlertState, Definition, Events, Pace};
use crate::core::time::Time;

#[derive(Default)]
pub(super) struct Alerts {
    /// By the SLO's name.
    states: BTreeMap<String, AlertState>,
    open: Vec<Incident>,
    unsaved: Vec<Incident>,
}

impl Alerts {
    pub fn resume(&mut self, incident: Incident) {
        let state = self.states.entry(incident.slo.clone()).or_default();
        *state = state.with(incident.pairs);
        self.open.push(incident);
    }

    pub fn state(&self, slo: &str) -> AlertState {
        self.states.get(slo).copied().unwrap_or_default()
    }

    /// Of its faster incident that is open.
    pub fn onset(&self, slo: &str) -> Option<Time> {
        let own = self.open.iter().filter(|each| each.slo == slo);
        Some(own.min_by_key(|each| each.pace)?.onset)
    }

    /// Gives whether an incident began, which then waits for [`Self::blame`].
    pub fn set(
        &mut self,
        slo: &Slo,
        state: AlertState,
        events: Events<'_>,
        pool: &Labels,
        now: Time,
    ) -> bool {
        let before = self.state(&slo.name);
        if state == before {
            return false;
        }
        self.states.insert(slo.name.clone(), state);
        let mut began = false;
        for pace in Pace::iter().filter(|&pace| state.pairs(pace) != before.pairs(pace)) {
            let open = self.open.iter().position(|each| each.slo == slo.name && each.pace == pace);
            began |= open.is_none();
            let mut incident = open.map_or_else(
                || Incident {
                    onset: state.onset(pace, slo, events, now),
                    from: now,
                    to: None,
                    pool: pool.clone(),
                    slo: slo.name.clone(),
                    definition: Definition::of(slo),
                    pace,
                    is_page: pace == Pace::Fast && slo.alerts == Loudest::Page,
                    pairs: 0,
                    blame: Blame::default(),
                },
                |place| self.open.remove(place),
            );
            match state.pairs(pace) {
                0 => incident.to = Some(now),
                pairs => {
                    incident.pairs = pairs;
                    self.open.push(incident.clone());
                }
            }
            self.unsaved.push(incident);
        }
        began
    }

    pub fn blame(&mut self, blame: &Blame, began: Time) {
        let new = self.open.iter_mut().chain(&mut self.unsaved).filter(|each| each.from == began);
        new.for_each(|incident| incident.blame = blame.clone());
    }

    /// Ends the alerts of SLOs that are gone, or that now measure something else.
    pub fn end_unless(&mut self, stays: impl Fn(&str, &Definition) -> bool, now: Time) {
        for incident in self.open.extract_if(.., |each| !stays(&each.slo, &each.definition)) {
            self.states.remove(&incident.slo);
            self.unsaved.push(Incident { to: Some(now), ..incident });
        }
    }

    pub fn open(&self) -> &[Incident] {
        &self.open
    }

    pub fn unsaved(&self) -> &[Incident] {
        &self.unsaved
    }

    pub fn take_unsaved(&mut self) -> Vec<Incident> {
        std::mem::take(&mut self.unsaved)
    }

    /// For a store that begins anew.
    pub fn carry_over(&mut self) {
        self.unsaved.extend(self.open.iter().cloned());
    }
}
