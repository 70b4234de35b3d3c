//! The `--custom-histogram-buckets` flag that puts thresholds on bucket bounds.

use std::collections::BTreeMap;
use std::fmt;

use strum::{Display, EnumIter, IntoEnumIterator};

use super::{Engine, Family, Snapshot};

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

    /// Older releases, and the token counts of any model, stop short of the end of these.
    #[rustfmt::skip]
    fn defaults(self) -> &'static [f64] {
        match self {
            Self::TimeToFirstToken => &[
                0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5,
                10.0, 20.0, 40.0, 80.0, 160.0, 640.0, 2560.0,
            ],
            Self::InterTokenLatency => &[
                0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5,
                10.0, 20.0, 40.0, 80.0,
            ],
            Self::RequestLatency => &[
                0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0, 60.0,
                120.0, 240.0, 480.0, 960.0, 1920.0, 7680.0,
            ],
            Self::RequestTokens => &[
                1.0, 2.0, 5.0, 1e1, 2e1, 5e1, 1e2, 2e2, 5e2, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5,
                5e5, 1e6, 2e6, 5e6, 1e7,
            ],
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
    /// Keeps every bound that the server has, and adds those `wanted`. Absent if it has them all.
    pub fn new(snapshot: &Snapshot, wanted: &[(Family, f64)]) -> Option<Self> {
        let mut flag = Self { lists: BTreeMap::new(), added_series: 0 };
        for group in Group::iter() {
            // The old engine has no flag, and the upgrade that brings it changes the defaults.
            let own = snapshot.engines().filter(|_| snapshot.flavor.v1_engine);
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
