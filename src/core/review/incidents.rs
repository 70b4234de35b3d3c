//! What each alert of one SLO cost. An event counts for one incident, and a page comes before a ticket.

use crate::core::history::Incident;
use crate::core::report::IncidentReport;
use crate::core::slo::{Pace, Seen, Tally};
use crate::core::time::{MINUTE, Time};
use crate::core::window::{Periods, Share, TimeRange, When};

#[derive(Default)]
pub(super) struct Incidents(Vec<Costed>);

struct Costed {
    incident: Incident,
    /// From the onset to the end, less what earlier ones in the list have.
    own: Periods,
    is_shared: bool,
    cost: Seen,
}

impl Incidents {
    pub fn new(mut incidents: Vec<Incident>, history_ends: Time) -> Self {
        incidents.sort_by_key(|each| (each.pace, each.from));
        // A reload can end an alert, which then begins again for the same trouble.
        incidents.dedup_by(|later, earlier| {
            let is_one = later.pace == earlier.pace
                && earlier.to.is_none_or(|to| later.onset < to.min(earlier.from + MINUTE));
            earlier.to = if is_one { later.to } else { earlier.to };
            is_one
        });
        let mut taken = Periods::default();
        let costed = |incident: Incident| {
            let range = TimeRange {
                from: incident.onset,
                to: incident.to.unwrap_or(history_ends).max(incident.onset),
            };
            let (own, is_shared) = (taken.holes(range).collect(), !taken.within(range).is_zero());
            taken.add(range);
            Costed { incident, own, is_shared, cost: Seen::default() }
        };
        Self(incidents.into_iter().map(costed).collect())
    }

    pub fn edges(&self) -> impl Iterator<Item = Time> {
        self.0.iter().flat_map(|each| each.own.edges())
    }

    /// `share` is the part of the tally that counts in the report.
    pub fn add(&mut self, when: When, tally: &Tally, share: Share) {
        for Costed { own, cost, .. } in &mut self.0 {
            if let [_, Some(mut part)] = own.split(share) {
                // Where an incident's edge cuts a short slot, the bad events are the incident's.
                if !when.is_gap && part.weight < share.weight {
                    let most =
                        tally.events * part.weight / tally.bad.estimate.max(f64::MIN_POSITIVE);
                    part.weight = share.weight.min(most);
                }
                cost.add(tally, part);
            }
        }
    }

    /// `budget` is the share of events that may be bad, and `events` those of the whole period.
    pub fn finish(self, budget: f64, events: f64) -> Vec<IncidentReport> {
        let stands_alone = |each: &Costed| {
            let Tally { events, bad, .. } = each.cost.spread;
            // The slow windows go on burning long after an outage that has paged.
            let is_an_echo = each.is_shared
                && each.incident.pace == Pace::Slow
                && bad.estimate <= budget * events;
            bad.estimate >= 1.0 && !is_an_echo
        };
        let report = |Costed { incident, cost, .. }| {
            let Incident { onset, from, to, is_page, blame, .. } = incident;
            IncidentReport {
                from: onset.seconds(),
                alerted_at: from.seconds(),
                to: to.map(Time::seconds),
                severity: if is_page { "page" } else { "ticket" }.to_owned(),
                bad_events: cost.spread.bad.estimate,
                budget_ratio: cost.spread.bad.estimate / (budget * events),
                cause: blame.cause.unwrap_or_else(|| "unknown".to_owned()),
                evidence: blame.evidence,
                targets: blame.targets,
            }
        };
        let mut reports: Vec<IncidentReport> =
            self.0.into_iter().filter(stands_alone).map(report).collect();
        reports.sort_by(|left, right| left.from.total_cmp(&right.from));
        reports
    }
}
