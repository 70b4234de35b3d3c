//! The thresholds at which curves are read, in nanoseconds.

use std::sync::LazyLock;

/// The round numbers of one decade, in hundredths.
#[rustfmt::skip]
const DECADE: [u64; 26] = [
    100, 110, 120, 125, 130, 140, 150, 160, 175, 180, 200, 225, 250, 275, 300, 350, 400, 450, 500,
    550, 600, 650, 700, 750, 800, 900,
];
/// Narrow traffic lies within one or two round steps, so each is cut into this many parts.
const PARTS: u64 = 4;

/// From a millisecond to past a day, which is what a threshold can be.
static ROUND: LazyLock<Vec<u64>> = LazyLock::new(|| {
    (4..12).flat_map(|power| DECADE.map(|hundredths| hundredths * 10_u64.pow(power))).collect()
});

static ALL: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let parts = |&[from, to]: &[u64; 2]| (0..PARTS).map(move |n| from + (to - from) * n / PARTS);
    ROUND.array_windows().flat_map(parts).collect()
});

pub fn round_thresholds() -> &'static [u64] {
    &ROUND
}

pub fn is_round(nanos: u64) -> bool {
    ROUND.binary_search(&nanos).is_ok()
}

pub fn between(from: u64, to: u64) -> impl Iterator<Item = u64> {
    ALL[ALL.partition_point(|&at| at <= from)..].iter().copied().take_while(move |&at| at < to)
}

/// The number of the first threshold that this is not over.
pub fn step_of(nanos: u64) -> u16 {
    ALL.partition_point(|&at| at < nanos) as u16
}

/// The thresholds from the round one below the first of these steps to the round one above the last.
pub fn around(first: u16, last: u16) -> &'static [u64] {
    let parts = PARTS as usize;
    let to = usize::from(last).next_multiple_of(parts).min(ALL.len() - 1);
    &ALL[usize::from(first).saturating_sub(1) / parts * parts..=to]
}
