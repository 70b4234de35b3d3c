//! The numbers by which stored messages name things. One is never changed or used again.

use std::ops::{Index, IndexMut};

use strum::IntoEnumIterator;

use super::delta::{Measure, Ratio, Totals};
use super::engine::{Counter, Family, Tier};
use super::histogram::Trust;
use super::stored;

pub trait Coded: IntoEnumIterator + Copy {
    fn code(self) -> u32;

    fn from_code(code: u32) -> Option<Self> {
        Self::iter().find(|each| each.code() == code)
    }
}

macro_rules! coded {
    ($name:ident { $($variant:ident = $code:literal),* $(,)? }) => {
        impl Coded for $name {
            fn code(self) -> u32 {
                match self {
                    $(Self::$variant => $code,)*
                }
            }
        }
    };
}

coded!(Family {
    Ttft = 0,
    Itl = 1,
    Tpot = 2,
    E2e = 3,
    Queue = 4,
    Prefill = 5,
    Decode = 6,
    PromptTokens = 7,
    OutputTokens = 8,
});

coded!(Counter {
    GeneratedTokens = 0,
    PromptTokens = 1,
    CachedTokens = 2,
    ComputedTokens = 3,
    Preemptions = 4,
    Finished = 5,
    Aborted = 6,
    Errored = 7,
    CacheQueries = 8,
    Prompts = 9,
    Choices = 10,
    Steps = 11,
    GapMicros = 12,
    GapTokens = 13,
    DecodeMicros = 14,
    DecodeTokens = 15,
    PrefillMicros = 16,
    Refused = 17,
    Unexplained = 18,
});

coded!(Measure {
    LiveTimePerToken = 0,
    FinishedTimePerToken = 1,
    PairedTimePerToken = 2,
    TokensPerEvent = 3,
    SingleTokenShare = 4,
    PrefillSpeed = 5,
    CachedShare = 6,
    Unfinished = 7,
    Aborted = 8,
    OutputTokens = 9,
    Requests = 10,
    Preemptions = 11,
    Waiting = 12,
    Starved = 13,
    UnpairedTpot = 14,
});

coded!(Tier { Alone = 0, Frontend = 1, Worker = 2 });

coded!(Trust { Confirmed = 0, Plausible = 1, Unusable = 2 });

impl Totals {
    pub fn to_stored(&self) -> stored::Totals {
        stored::Totals { means: ratios::<Family>(self), measures: ratios::<Measure>(self) }
    }

    pub fn from_stored(stored: &stored::Totals) -> Self {
        let mut totals = Self::default();
        set_ratios::<Family>(&mut totals, &stored.means);
        set_ratios::<Measure>(&mut totals, &stored.measures);
        totals
    }
}

fn ratios<Key: Coded>(totals: &impl Index<Key, Output = Ratio>) -> Vec<stored::Ratio> {
    let known = Key::iter().filter(|&key| totals[key] != Ratio::default());
    let ratio = |key: Key| stored::Ratio {
        code: key.code(),
        sum: totals[key].sum,
        count: totals[key].count,
    };
    known.map(ratio).collect()
}

fn set_ratios<Key: Coded>(
    totals: &mut impl IndexMut<Key, Output = Ratio>,
    ratios: &[stored::Ratio],
) {
    for ratio in ratios {
        if let Some(key) = Key::from_code(ratio.code) {
            totals[key] = Ratio::new(ratio.sum, ratio.count);
        }
    }
}
