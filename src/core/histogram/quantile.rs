//! Reads quantiles and their bounds from a sketch's bins.

use super::bin::{Bin, Side};
use crate::core::bounded::Quantile;

/// `q` times a count may round to just above the whole number that it stands for.
const RANK_ROUNDING: f64 = 1e-13;

pub(super) fn read<const N: usize>(bins: &[Bin], qs: [f64; N]) -> [Option<Quantile>; N] {
    let floors = Envelope::new(bins, Side::Floor);
    let ceilings = Envelope::new(bins, Side::Ceiling);
    let groups: Vec<(&[Bin], f64)> =
        overlapping(bins).map(|group| (group, group.iter().map(mass).sum())).collect();
    qs.map(|q| {
        let estimate = estimate(&groups, q)?;
        let q = q * (1.0 - RANK_ROUNDING);
        let lower = floors.lowest(q)?;
        let upper = ceilings.highest(q)?.max(lower);
        let estimate = estimate.max(lower).min(upper);
        Some(Quantile { lower, estimate, upper: upper.is_finite().then_some(upper) })
    })
}

/// Every sample moved as far to one side as it can be.
struct Envelope {
    /// Ascending.
    steps: Vec<Step>,
    certain: f64,
    doubtful: f64,
}

struct Step {
    value: f64,
    certain: f64,
    doubtful: f64,
}

impl Envelope {
    fn new(bins: &[Bin], side: Side) -> Self {
        let mut steps = Vec::with_capacity(
            bins.iter().map(|bin| side.visits(&bin.certain) + side.visits(&bin.doubtful)).sum(),
        );
        let mut add = |value, certain: f64, doubtful: f64| {
            steps.extend((certain + doubtful > 0.0).then_some(Step { value, certain, doubtful }));
        };
        for bin in bins {
            side.visit(bin.range, &bin.certain, |value, count| add(value, count, 0.0));
            side.visit(bin.range, &bin.doubtful, |value, count| add(value, 0.0, count));
        }
        steps.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        let certain = steps.iter().map(|step| step.certain).sum();
        let doubtful = steps.iter().map(|step| step.doubtful).sum();
        Self { steps, certain, doubtful }
    }

    /// The quantile if just those doubtful samples belong that pull it down.
    fn lowest(&self, q: f64) -> Option<f64> {
        self.first(|certain, doubtful| certain + doubtful >= q * (self.certain + doubtful))
    }

    /// The quantile if just those doubtful samples belong that push it up.
    fn highest(&self, q: f64) -> Option<f64> {
        self.first(|certain, doubtful| certain >= q * (self.certain + (self.doubtful - doubtful)))
    }

    /// The first value at which the certain and doubtful samples so far are `enough`.
    fn first(&self, enough: impl Fn(f64, f64) -> bool) -> Option<f64> {
        let (mut certain, mut doubtful) = (0.0, 0.0);
        let found = self.steps.iter().find(|step| {
            certain += step.certain;
            doubtful += step.doubtful;
            enough(certain, doubtful)
        });
        found.or(self.steps.last()).map(|step| step.value)
    }
}

/// Where the estimated counts reach the middle of the sample of rank ⌈qN⌉.
/// Each group of bins comes with its mass.
fn estimate(groups: &[(&[Bin], f64)], q: f64) -> Option<f64> {
    let total: f64 = groups.iter().map(|(_, held)| held).sum();
    if total.is_nan() || total <= 0.0 {
        return None;
    }
    // Cells are `f32`, so their total is only close to the whole number that it stands for.
    let total = if (total - total.round()).abs() < 1e-5 * total { total.round() } else { total };
    let rank = (q * total * (1.0 - RANK_ROUNDING)).ceil().max(1.0).min(total);
    let mut wanted = rank - 0.5 * total.min(1.0);
    let mut groups = groups.iter().peekable();
    while let Some(&(group, held)) = groups.next() {
        if held >= wanted || groups.peek().is_none() {
            return locate(group, wanted);
        }
        wanted -= held;
    }
    None
}

fn mass(bin: &Bin) -> f64 {
    bin.cells.iter().copied().map(f64::from).sum()
}

/// Splits the bins into runs that overlap no other run. With one layout, each is one bin.
fn overlapping(bins: &[Bin]) -> impl Iterator<Item = &[Bin]> {
    let mut reach = 0.0_f64;
    bins.chunk_by(move |before, next| {
        reach = reach.max(before.range.high);
        next.range.low < reach
    })
}

/// The value below which these bins hold `wanted` samples, each cell being filled evenly.
fn locate(bins: &[Bin], wanted: f64) -> Option<f64> {
    match bins {
        [only] => {
            Some(locate_in_one(only, wanted)).filter(|it| it.is_finite()).or(Some(only.range.low))
        }
        _ => locate_in_several(bins, wanted),
    }
}

/// Edges are dear, and this needs only two.
fn locate_in_one(bin: &Bin, mut wanted: f64) -> f64 {
    let mut filled = 0;
    for (cell, count) in bin.cells.iter().map(|&count| f64::from(count)).enumerate() {
        if count > 0.0 && count >= wanted {
            let from = bin.edge(cell);
            return from + (bin.edge(cell + 1) - from) * wanted / count;
        }
        (wanted, filled) = (wanted - count, if count > 0.0 { cell + 1 } else { filled });
    }
    if filled > 0 { bin.edge(filled) } else { bin.range.low }
}

fn locate_in_several(bins: &[Bin], mut wanted: f64) -> Option<f64> {
    let mut density_changes = Vec::new();
    for bin in bins {
        let mut from = bin.edge(0);
        for (cell, &count) in bin.cells.iter().enumerate() {
            let to = bin.edge(cell + 1);
            if count > 0.0 && to > from {
                let density = f64::from(count) / (to - from);
                density_changes.extend([(from, density), (to, -density)]);
            }
            from = to;
        }
    }
    density_changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut at, mut density) = (bins.first()?.range.low, 0.0);
    for (next, change) in density_changes {
        let held = density * (next - at);
        if held > 0.0 && held >= wanted {
            return Some(at + wanted / density);
        }
        wanted -= held;
        (at, density) = (next, density + change);
    }
    Some(at)
}
