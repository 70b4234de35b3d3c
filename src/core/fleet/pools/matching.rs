//! Which entries of the configuration find a pool.

use std::collections::HashMap;
use std::sync::Arc;

use super::Pools;
use crate::core::matching::{Candidate, unmatched};
use crate::core::report::{SloMatches, Unmatched};
use crate::core::settings::Slo;
use crate::core::time::Time;

impl Pools {
    /// Nothing while there is no telling yet.
    pub fn matches(&self, now: Time, wall: Time) -> (Vec<SloMatches>, Vec<Unmatched>) {
        let (mut candidates, mut counts) = (Vec::new(), HashMap::<&str, u32>::new());
        // A default SLO may have the name of a configured one, and takes the pools that it leaves.
        let defaults = &self.slos[self.settings.slos.len()..];
        let is_configured = |slo: &&Slo| !defaults.iter().any(|each| std::ptr::eq(&**each, *slo));
        // A wrong `model_name` label leaves a pool behind in which no server ever answered.
        for (_, pool) in self.exported(now).filter(|(_, it)| it.is_served() || it.is_wanted()) {
            let (name, is_served) = (Arc::clone(pool.name()), pool.is_served());
            candidates.push(Candidate { name, has_all_labels: true, is_served });
            pool.slos()
                .filter(is_configured)
                .for_each(|slo| *counts.entry(&slo.name).or_default() += 1);
        }
        if !self.fleet_is_known || !candidates.iter().any(|pool| pool.is_served) {
            return Default::default();
        }
        let count = |slo: &Slo| counts.get(&*slo.name).copied().unwrap_or(0);
        let slos = self.settings.slos.iter();
        (
            slos.map(|slo| SloMatches { slo: slo.name.clone(), matched_pools: count(slo) })
                .collect(),
            unmatched(&self.settings, &candidates, |slo| count(slo) > 0, wall),
        )
    }
}
