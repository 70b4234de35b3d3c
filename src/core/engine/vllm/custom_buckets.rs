//! The `--custom-histogram-buckets` flag that puts thresholds on bucket bounds.

use strum::{Display, EnumIter, IntoEnumIterator};

use super::buckets;
use crate::core::engine::{Engine, Family, Version, WantedBound, bounds};

/// A key of the flag. Its list replaces the bounds of every histogram in the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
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

    fn bounds_of<'a>(self, engines: &[&'a Engine]) -> Option<&'a [f64]> {
        let mut families = Family::iter().filter(|family| Self::of(*family) == self);
        families.find_map(|family| bounds::present(engines, family))
    }
}

/// The flag keeps every bound that the server has, and adds those that are wanted.
pub fn advice(engines: &[&Engine], version: Version, wanted: &[WantedBound]) -> Vec<String> {
    let (mut entries, mut added_series) = (Vec::new(), 0);
    for group in Group::iter() {
        // The old engine has no flag, and the upgrade that brings it changes the defaults.
        let own = group.bounds_of(engines).filter(|_| version.numbers_engines);
        let present = own.unwrap_or(group.defaults());
        let wanted = wanted.iter().filter(|each| Group::of(each.0) == group).map(|each| each.1);
        let list = bounds::with(present, wanted);
        let added = list.len() - present.len();
        added_series += added * group.histograms() * engines.len();
        // This flag replaces any that the server has, so it repeats what that one set.
        let is_default = match group {
            Group::RequestTokens => group.defaults().starts_with(present),
            _ => group.defaults() == present,
        };
        if added > 0 || !is_default {
            entries.push(format!("\"{group}\":[{}]", bounds::joined(&list, ",")));
        }
    }
    if added_series == 0 {
        return Vec::new();
    }
    let step = if version.at_least >= 32 { "start" } else { "upgrade, then start" };
    let flag = format!("--custom-histogram-buckets '{{{}}}'", entries.join(","));
    let mut lines = bounds::advice(
        &format!("{step} vLLM with this flag, which needs 0.32 or newer"),
        vec![flag],
    );
    lines.push(format!("It adds {added_series} series to this server's metrics."));
    lines
}
