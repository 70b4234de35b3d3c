//! What happened on a server between two pages.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use enum_map::{Enum, EnumMap};
use strum::EnumIter;

use crate::core::bounded::Bounded;
use crate::core::engine::Family;
use crate::core::histogram::{Samples, Trust};
use crate::core::settings::Indicator;
use crate::core::window::{Additive, When};

#[derive(Clone, Debug)]
pub struct Delta {
    pub model: Option<Arc<str>>,
    pub when: When,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Comes with its page.
    Totals(Box<Totals>),
    /// Comes a page later, which shows whether the sums were torn.
    Samples(Batch),
    /// Responses, and how many of them an indicator counts as bad.
    Responses { indicator: Indicator, count: f64, failed: Bounded },
    /// Clients' requests, where samples are of their prompts and choices.
    Requests(f64),
}

/// The new samples of one engine, and how far each sum can be believed.
pub type Batch = Vec<(Family, Samples, Trust)>;

/// A figure before its division. Each keeps its own denominator, so that a server which lacks
/// either half adds to neither.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ratio {
    pub sum: f64,
    pub count: f64,
}

impl Ratio {
    pub fn new(sum: f64, count: f64) -> Self {
        Self { sum, count }
    }

    pub fn value(self) -> Option<f64> {
        (self.count > 0.0 && self.sum >= 0.0)
            .then(|| self.sum / self.count)
            .filter(|v| v.is_finite())
    }

    pub fn add_weighted(&mut self, other: Self, weight: f64) {
        self.sum += other.sum * weight;
        self.count += other.count * weight;
    }
}

/// The ratios other than the means of the histograms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, EnumIter)]
pub enum Measure {
    /// Time between output events, over the tokens after the first.
    LiveTimePerToken,
    /// Decode time of finished requests, over their tokens after the first.
    FinishedTimePerToken,
    /// The same, only where the same requests have a TPOT.
    PairedTimePerToken,
    /// TPOT, only where the same requests have no decode time.
    UnpairedTpot,
    TokensPerEvent,
    SingleTokenShare,
    /// Prompt tokens that were not cached, over prefill time.
    PrefillSpeed,
    CachedShare,
    /// First tokens that are neither running nor completed, over all first tokens.
    Unfinished,
    /// Finishes that the server records as aborts, over all finishes.
    Aborted,
    /// The rest are counts over the seconds for which an engine has told them.
    OutputTokens,
    Requests,
    Preemptions,
    /// Seconds that requests spent waiting, by the gauge.
    Waiting,
    /// The part of that which certainly brought no first token, over the seconds that had any.
    Starved,
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    means: EnumMap<Family, Ratio>,
    measures: EnumMap<Measure, Ratio>,
}

impl Totals {
    pub fn first_tokens(&self) -> f64 {
        // The first lacks engines that do not tell how requests end, and the second corrupt sums.
        self[Measure::Unfinished].count.max(self[Family::Ttft].count)
    }

    pub fn add_weighted(&mut self, other: &Self, weight: f64) {
        let ours = self.means.values_mut().chain(self.measures.values_mut());
        for (ours, theirs) in ours.zip(other.means.values().chain(other.measures.values())) {
            ours.add_weighted(*theirs, weight);
        }
    }
}

impl Additive for Totals {
    fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }
}

/// Totals, and for how many seconds any page has told of them.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub totals: Totals,
    pub covered_seconds: f64,
}

impl Additive for Activity {
    fn add(&mut self, other: &Self) {
        self.totals.add(&other.totals);
        self.covered_seconds += other.covered_seconds;
    }
}

macro_rules! index_by {
    ($key:ty, $field:ident) => {
        impl Index<$key> for Totals {
            type Output = Ratio;

            fn index(&self, key: $key) -> &Ratio {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Totals {
            fn index_mut(&mut self, key: $key) -> &mut Ratio {
                &mut self.$field[key]
            }
        }
    };
}
index_by!(Family, means);
index_by!(Measure, measures);
