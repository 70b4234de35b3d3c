//! Whether background work may send now. Reads only the pools that are asked about.

use std::collections::BTreeSet;

use super::Fleet;
use crate::core::labels::{Labels, MODEL_NAME};
use crate::core::pool::Pool;
use crate::core::report::{Gate, GateStatus};
use crate::core::target::Standing;
use crate::core::time::Time;

impl Fleet {
    /// The worst answer of the pools that have all the selector's labels.
    pub fn gate(&self, now: Time, selector: &Labels) -> Gate {
        let selected = |pool: &&Pool| {
            let labels = pool.name().all_labels();
            selector
                .iter()
                .all(|(name, wanted)| labels.get(name).map_or("", String::as_str) == wanted)
        };
        let pools = || self.pools.exported(now).map(|(_, pool)| pool);
        let answers = pools().filter(selected).map(|pool| self.answer(pool, now));
        answers.max_by_key(|answer| answer.status).unwrap_or_else(|| {
            let known: BTreeSet<&String> =
                pools().filter_map(|pool| pool.name().labels.get(MODEL_NAME)).collect();
            let reason = match selector.get(MODEL_NAME) {
                Some(model) if known.contains(model) => "no pool of this model has those labels",
                _ if self.pools.fleet_is_known() => "no pool serves this model",
                _ => "no pool serves this model, but not every target has been tried yet",
            };
            let known_models = known.into_iter().cloned().collect();
            Gate {
                status: GateStatus::UnknownModel,
                reason: reason.into(),
                pool: None,
                known_models,
            }
        })
    }

    fn answer(&self, pool: &Pool, now: Time) -> Gate {
        let targets = pool.target_states();
        let available = pool.is_available(self.pools.fleet_is_known());
        let (status, reason) = match (available, pool.congestion(now).reason) {
            (Some(false), _) if pool.count(Standing::Failing) == 0 => {
                (GateStatus::Unavailable, "the pool is expected, and no target is up".into())
            }
            (Some(false), _) => {
                let (down, stalled) = (targets.down, targets.stalled);
                let reason =
                    format!("no target is up: {down} down, {stalled} suspected to be stalled");
                (GateStatus::Unavailable, reason)
            }
            (_, Some(reason)) => (GateStatus::Congested, reason),
            (None, None) if pool.count(Standing::Unknown) > 0 => (
                GateStatus::Open,
                "the exporter cannot read its servers, so it knows nothing against sending".into(),
            ),
            (None, None) => (GateStatus::Open, "its targets have not been tried yet".into()),
            _ if targets.up == 0 => {
                (GateStatus::Open, "no target is up, but a request may wake one".into())
            }
            _ => (GateStatus::Open, "not congested".into()),
        };
        Gate { status, reason, pool: Some(pool.name().pool.clone()), known_models: Vec::new() }
    }
}
