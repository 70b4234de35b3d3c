//! How the configuration fits the pools that there are.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use strum::IntoStaticStr;

use super::PoolName;
use crate::core::labels::MODEL_NAME;

/// One configured SLO.
#[derive(Clone, Debug, Serialize)]
pub struct SloMatches {
    pub slo: String,
    pub matched_pools: u32,
}

/// An entry of the configuration that matches no pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unmatched {
    pub key: ConfigKey,
    /// An SLO's name, an expected pool's name, an exclusion's reason, or a congestion rule's `match`.
    pub entry: String,
    /// The pool with the labels that are most like those that it asks for.
    pub nearest: Arc<PoolName>,
    /// Whether it is an SLO whose `match` finds pools, and whose `exclude` takes them all away.
    #[serde(skip)]
    pub excludes_all: bool,
}

/// The lists of the configuration whose entries select pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConfigKey {
    Slos,
    Expect,
    Exclusions,
    Congestion,
}

impl Unmatched {
    pub fn claim(&self) -> String {
        let entry = &self.entry;
        match self.key {
            ConfigKey::Slos => format!("SLO {entry} matches no pool"),
            ConfigKey::Expect => format!("The expected pool {entry} matches no server"),
            ConfigKey::Exclusions => format!("The exclusion for \"{entry}\" matches no pool"),
            ConfigKey::Congestion => format!("The congestion rule for {entry} matches no pool"),
        }
    }

    pub fn hint(&self) -> String {
        let mut labels = Vec::from_iter(&self.nearest.labels);
        labels.sort_by_key(|(name, _)| *name != MODEL_NAME);
        let labels = labels.iter().map(|(name, value)| format!("{name}: {value}"));
        format!("The nearest pool is {{{}}}.", Vec::from_iter(labels).join(", "))
    }

    pub fn advice(&self) -> &'static str {
        match self.key {
            ConfigKey::Expect => {
                "Give `expect` the model's name as its servers report it, or start those servers."
            }
            _ if self.excludes_all => "Its `exclude` takes away every pool that it would match.",
            _ => {
                "A `match` is a regular expression for the whole value, such as `org/.*`, and not a glob."
            }
        }
    }
}

impl fmt::Display for Unmatched {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}. {} {}", self.claim(), self.hint(), self.advice())
    }
}
