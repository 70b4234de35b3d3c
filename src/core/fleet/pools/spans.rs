//! Finds the pool that spans belong to. They never create one.

use super::{PoolId, Pools};
use crate::core::pool::{Pool, Traced};
use crate::core::target::Target;
use crate::core::time::Time;

impl Pools {
    /// The target's one pool, or else the one pool of the model that its spans name.
    pub fn pool_of_spans(
        &self,
        target: Option<&Target>,
        model: Option<&str>,
        now: Time,
    ) -> Option<PoolId> {
        match target.map(|target| self.memberships(target)).unwrap_or_default() {
            [] => {
                let of_model = self.by_model.get(model?)?.iter().copied();
                let such = |test: &dyn Fn(&Pool) -> bool| {
                    let mut found = of_model.clone().filter(|id| self.get(*id).is_some_and(test));
                    found.next().filter(|_| found.next().is_none())
                };
                such(&Pool::has_targets).or_else(|| such(&|pool| pool.is_exported(now)))
            }
            [only] => Some(only.pool),
            several => several.iter().find(|it| Some(&*it.model) == model).map(|it| it.pool),
        }
    }

    pub fn serves(&self, target: &Target, model: &str) -> bool {
        self.memberships(target).iter().any(|it| *it.model == *model)
    }

    pub fn book_spans(&mut self, id: PoolId, requests: &[Traced], now: Time) {
        self.by_id.get_mut(&id).into_iter().for_each(|pool| pool.book_spans(requests, now));
    }

    pub fn end_spans(&mut self, now: Time) {
        self.by_id.values_mut().for_each(|pool| pool.end_spans(now));
    }
}
