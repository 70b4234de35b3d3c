//! Whether a mean has really risen, rather than wandered.

use crate::core::delta::Ratio;

/// How many standard errors a rise must clear. A calm day has hundreds of chances to fool us.
const STANDARD_ERRORS: f64 = 4.0;
/// Turns a median absolute deviation into a standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;
/// The recent window is as long as this many blocks of the time before.
const BLOCKS_PER_WINDOW: usize = 5;
/// One very slow request lifts a mean, but lies in at most this many recent blocks.
const BLOCKS_OF_AN_OUTLIER: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rise {
    pub before: f64,
    pub after: f64,
}

impl Rise {
    pub fn amount(self) -> f64 {
        self.after - self.before
    }
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let high = *values.get(values.len() / 2)?;
    Some(high.midpoint(values[(values.len() - 1) / 2]))
}

fn total<'a>(blocks: impl IntoIterator<Item = &'a Ratio>) -> Ratio {
    let mut total = Ratio::default();
    blocks.into_iter().for_each(|block| total.add_weighted(*block, 1.0));
    total
}

/// The means of every run of `length` blocks.
fn means(blocks: &[Ratio], length: usize) -> Vec<f64> {
    let runs = blocks.windows(length.min(blocks.len()).max(1));
    let mut means = Vec::with_capacity(blocks.len());
    means.extend(runs.filter_map(|run| total(run).value()).filter(|mean| *mean > 0.0));
    means
}

/// The usual mean of a window. A median, so that an incident's own first minutes do not raise it.
pub(super) fn usual(before: &[Ratio]) -> Option<f64> {
    median(means(before, BLOCKS_PER_WINDOW))
}

/// The spread of the logarithms.
fn spread(means: Vec<f64>) -> f64 {
    let Some(middle) = median(means.clone()) else { return 0.0 };
    MAD_TO_SIGMA
        * median(means.iter().map(|mean| (mean / middle).ln().abs()).collect()).unwrap_or(0.0)
}

/// A rise of `least_ratio` or more that neither the wandering of the time before, nor `sampling_error`
/// (relative), nor one outlier explains.
pub(super) fn rise(
    before: &[Ratio],
    recent: &[Ratio],
    least_ratio: f64,
    sampling_error: f64,
) -> Option<Rise> {
    let usual = usual(before)?;
    let excess = |block: &Ratio| block.sum - usual * block.count;
    let mut blocks = recent.to_vec();
    blocks.sort_by(|left, right| excess(right).total_cmp(&excess(left)));
    // A queue that gives no first tokens at all has a sum and no count.
    let mean = |total: Ratio| total.sum / total.count.max(1.0);
    let after = mean(total(&blocks));
    let without_worst = mean(total(blocks.iter().skip(BLOCKS_OF_AN_OUTLIER)));
    let least = after.min(without_worst);
    let is_beyond_chance = || {
        let wandering = spread(means(before, BLOCKS_PER_WINDOW))
            .max(spread(means(before, 1)) / (BLOCKS_PER_WINDOW as f64).sqrt());
        least >= usual * (STANDARD_ERRORS * wandering.max(sampling_error)).exp()
    };
    (least >= usual * least_ratio && is_beyond_chance()).then_some(Rise { before: usual, after })
}
