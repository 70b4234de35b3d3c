//! Judges the pools' alerts, and says whom each new one is blamed on.

use super::Fleet;
use super::pools::PoolId;
use crate::core::history::Blame;
use crate::core::pool::Replicas;
use crate::core::report::{Condition, Replica, TargetState};
use crate::core::time::Time;

/// An incident names no more servers than this.
const MOST_NAMED: usize = 20;

impl Fleet {
    pub(super) fn judge(&mut self, now: Time) {
        for pool in self.pools.judge(now) {
            let blame = self.blame(pool, now).unwrap_or_default();
            self.pools.blame(pool, &blame, now);
        }
    }

    fn blame(&self, id: PoolId, now: Time) -> Option<Blame> {
        let (pool, mut replicas) = (self.pools.get(id)?, Replicas::default());
        let (mut failing, mut slow) = (Vec::new(), Vec::new());
        for target in self.targets.iter() {
            for membership in
                self.pools.memberships(target.listing()).iter().filter(|it| it.pool == id)
            {
                let Replica { condition, outliers, .. } =
                    self.replica(target, membership, now, &mut replicas)?;
                slow.extend(outliers.first().map(|_| target.listing().name.to_string()));
                let is_down = condition == Condition::Unreachable
                    && membership.presence.state == Some(TargetState::Down);
                if is_down || condition == Condition::Stalled {
                    failing.push((target.listing().name.to_string(), target.failure()));
                }
            }
        }
        failing.sort_by(|left, right| left.0.cmp(&right.0));
        failing.truncate(MOST_NAMED);
        let is_down = pool.is_available(self.pools.fleet_is_known()) == Some(false)
            && pool.target_states().stalled == 0;
        let why = failing
            .iter()
            .find_map(|(name, failure)| Some(format!("{name}: {}", (*failure)?.explanation())));
        let mut targets: Vec<String> = failing.into_iter().map(|(name, _)| name).collect();
        if is_down {
            let evidence =
                why.unwrap_or_else(|| "The pool is expected, and no server is up.".to_owned());
            return Some(Blame {
                cause: Some("down".to_owned()),
                evidence: Some(evidence),
                targets,
            });
        }
        let Some(diagnosis) = pool.diagnosis(now, &mut replicas, self.delivery(id, pool, now))
        else {
            let cause = (why.is_none() && !slow.is_empty()).then(|| "slow_replica".to_owned());
            slow.sort();
            targets.extend(slow.into_iter().take(MOST_NAMED));
            return Some(Blame { cause, evidence: why, targets });
        };
        targets.extend(
            diagnosis.target.map(|name| name.to_string()).filter(|name| !targets.contains(name)),
        );
        Some(Blame {
            cause: Some(diagnosis.cause.to_string()),
            evidence: Some(diagnosis.evidence),
            targets,
        })
    }
}
