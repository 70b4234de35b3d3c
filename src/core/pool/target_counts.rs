//! A pool's targets by state, and whether that makes the pool available.

use enum_map::EnumMap;

use crate::core::engine::Tier;
use crate::core::report::StateCounts;
use crate::core::target::{Presence, Standing};

#[derive(Clone, Copy, Debug, Default)]
pub struct TargetCounts {
    pub states: StateCounts,
    standings: EnumMap<Standing, u32>,
    /// These count only while there is no frontend.
    workers: EnumMap<Standing, u32>,
    frontends: u32,
    has_had_frontend: bool,
    /// Failing targets that have never told what they run.
    strangers: u32,
    workers_have_worked: bool,
    untried: u32,
    busy: u32,
}

impl TargetCounts {
    /// Adds a target, or with a `change` of -1 takes it away.
    pub fn count(&mut self, presence: Presence, change: i32) {
        self.has_had_frontend |= presence.tier == Tier::Frontend;
        self.workers_have_worked |= presence.tier == Tier::Worker && presence.has_worked;
        let is_stranger = !presence.is_identified && presence.standing == Standing::Failing;
        let standings =
            if presence.tier == Tier::Worker { &mut self.workers } else { &mut self.standings };
        let counts = [
            presence.state.map(|state| self.states.get_mut(state)),
            Some(&mut standings[presence.standing]),
            Some(&mut self.frontends).filter(|_| presence.tier == Tier::Frontend),
            Some(&mut self.strangers).filter(|_| is_stranger),
            Some(&mut self.untried).filter(|_| !presence.tried),
            Some(&mut self.busy).filter(|_| presence.in_flight),
        ];
        counts.into_iter().flatten().for_each(|count| *count = count.saturating_add_signed(change));
    }

    /// For a frontend that no longer lists the pool's model.
    pub fn note_frontend(&mut self) {
        self.has_had_frontend = true;
    }

    /// A stranger may be the frontend, unless requests reach the workers without it.
    fn needs_frontend(&self) -> bool {
        self.has_had_frontend || (self.strangers > 0 && !self.workers_have_worked)
    }

    pub fn of(&self, standing: Standing) -> u32 {
        let workers = if self.counts(Tier::Worker) { self.workers[standing] } else { 0 };
        self.standings[standing] + workers
    }

    /// Whether targets of this tier speak for the pool. A frontend sees all that its workers do.
    pub fn counts(&self, tier: Tier) -> bool {
        tier != Tier::Worker || self.frontends == 0
    }

    pub fn is_empty(&self) -> bool {
        self.standings.values().chain(self.workers.values()).all(|&count| count == 0)
    }

    pub fn has_work(&self) -> bool {
        self.busy > 0
    }

    /// `None` while we cannot tell. `fleet_is_known` means that discovery has answered and every
    /// target has been tried, without which a pool that looks empty may not be.
    pub fn is_available(&self, expected: bool, fleet_is_known: bool) -> Option<bool> {
        // Nobody can reach a worker without its frontend.
        let without_workers = expected && self.needs_frontend();
        let has = |standing: Standing| {
            0 < if without_workers { self.standings[standing] } else { self.of(standing) }
        };
        if has(Standing::Serving) {
            Some(true)
        } else if has(Standing::Awaited) {
            None
        } else if has(Standing::Failing) {
            (fleet_is_known || self.untried == 0).then_some(false)
        } else {
            (fleet_is_known && !has(Standing::Unknown)).then_some(!expected)
        }
    }
}
