//! A target's place in a pool.

use std::sync::Arc;

use crate::core::health::PeerComparison;
use crate::core::pool::ReplicaMeans;
use crate::core::target::Presence;

/// Cheaper to look up than labels, and never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoolId(u64);

impl PoolId {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct PoolMembership {
    pub model: Arc<str>,
    pub pool: PoolId,
    pub means: ReplicaMeans,
    pub comparison: PeerComparison,
    /// What the pool has counted for it.
    pub presence: Presence,
}
