//! The `--custom-histogram-buckets` flag that puts thresholds on bucket bounds.

use std::collections::BTreeMap;
use std::fmt;

use strum::{Display, EnumIter, IntoEnumIterator};

use super::buckets;
use crate::core::engine::{Engine, Family, Snapshot};

/// A key of the flag. Its list replaces the bounds of every histogram in the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter)]
#[strum(serialize_all = "snake_case")]
enum Group {
    TimeToFirstToken,
    InterTokenLatency,
    RequestLatency,
    RequestTokens,
}

impl Group {
    fn of(family: Family) -> Self {
        match family {
            Family::Ttft => Self::TimeToFirstToken,
            Family::Itl | Family::Tpot => Self::InterTokenLatency,
            Family::E2e | Family::Queue | Family::Prefill | Family::Decode => Self::RequestLatency,
            Family::PromptTokens | Family::OutputTokens => Self::RequestTokens,
        }
    }

    /// How many histograms an engine has in this group, counting those that we do not read.
    fn histograms(self) -> usize {
        match self {
            Self::TimeToFirstToken => 1,
            Self::InterTokenLatency => 2,
            Self::RequestLatency | Self::RequestTokens => 5,
        }
    }

    fn defaults(self) -> &'static [f64] {
        match self {
            Self::TimeToFirstToken => buckets::FIRST_TOKEN,
            Self::InterTokenLatency => buckets::INTER_TOKEN,
            Self::RequestLatency => buckets::REQUEST,
            Self::RequestTokens => buckets::TOKENS,
        }
    }

    fn bounds_of(self, engine: &Engine) -> Option<&[f64]> {
        let mut families = Family::iter().filter(|family| Self::of(*family) == self);
        Some(families.find_map(|family| engine.counts.histogram(family))?.layout().bounds())
    }
}

/// The flag for one server. Displayed, it is ready for a shell.
#[derive(Debug)]
pub struct CustomBuckets {
    lists: BTreeMap<Group, Vec<f64>>,
    /// How many more series the server's page will have.
    pub added_series: usize,
}

impl CustomBuckets {
    /// Whether the server is new enough to have the flag.
    pub fn is_known_to(snapshot: &Snapshot) -> bool {
        snapshot.version.at_least >= 32
    }

    /// Keeps every bound that the server has, and adds those `wanted`. Absent if it has them all.
    pub fn new(snapshot: &Snapshot, wanted: &[(Family, f64)]) -> Option<Self> {
        let mut flag = Self { lists: BTreeMap::new(), added_series: 0 };
        for group in Group::iter() {
            // The old engine has no flag, and the upgrade that brings it changes the defaults.
            let own = snapshot.engines().filter(|_| snapshot.version.numbers_engines);
            let own = own.filter_map(|engine| group.bounds_of(engine)).max_by_key(|own| own.len());
            let present = own.unwrap_or(group.defaults());
            let mut bounds = present.to_vec();
            bounds
                .extend(wanted.iter().filter(|each| Group::of(each.0) == group).map(|each| each.1));
            bounds.sort_by(f64::total_cmp);
            bounds.dedup();
            let added = bounds.len() - present.len();
            flag.added_series += added * group.histograms() * snapshot.engines().count();
            // This flag replaces any that the server has, so it repeats what that one set.
            let is_default = match group {
                Group::RequestTokens => group.defaults().starts_with(present),
                _ => group.defaults() == present,
            };
            if added > 0 || !is_default {
                flag.lists.insert(group, bounds);
            }
        }
        (flag.added_series > 0).then_some(flag)
    }
}

impl fmt::Display for CustomBuckets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.lists.iter().map(|(group, bounds)| {
            let bounds: Vec<String> = bounds.iter().map(f64::to_string).collect();
            format!("\"{group}\":[{}]", bounds.join(","))
        });
        let entries = entries.collect::<Vec<_>>().join(",");
        write!(formatter, "--custom-histogram-buckets '{{{entries}}}'")
    }
}
