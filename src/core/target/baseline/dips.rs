//! Counts that fall while the start time stands. The process has not restarted, so the page is
//! stale or wrong, and nothing below the highest counts so far is booked again.

use crate::core::engine::Counts;
use crate::core::time::Time;

/// Counts far below the baseline that grow on so many pages were set back to zero, and go on from there.
const GROWING_PAGES: u8 = 6;

/// A fall to less than half.
#[derive(Clone, Debug)]
pub(super) struct Dip {
    pub first: Counts,
    pub since: Time,
    work: u64,
    growing_pages: u8,
}

impl Dip {
    /// The dip as of this page, unless the page is not in one.
    pub fn follow(
        dip: Option<Box<Self>>,
        page: &Counts,
        baseline: &Counts,
        now: Time,
    ) -> Option<Box<Self>> {
        let work = page.work();
        match dip {
            Some(mut dip) if (dip.work..baseline.work()).contains(&work) => {
                dip.growing_pages += u8::from(work > dip.work);
                dip.work = work;
                Some(dip)
            }
            _ => (work < baseline.work() / 2).then(|| {
                Box::new(Self { first: page.clone(), since: now, work, growing_pages: 0 })
            }),
        }
    }

    pub fn is_a_reset(&self) -> bool {
        self.growing_pages >= GROWING_PAGES
    }
}

/// Raises each count that is below the baseline's.
pub(super) fn raise(page: &mut Counts, baseline: &Counts) {
    for (counter, count) in &mut page.counters {
        *count = count.map(|count| count.max(baseline.counter(counter).unwrap_or(0)));
    }
    for (histogram, floor) in page.histograms.values_mut().zip(baseline.histograms.values()) {
        if let Some(floor) = floor {
            *histogram = histogram.take().map(|histogram| histogram.at_least(floor));
        }
    }
}
