use fastrand::Rng;

use super::*;
use crate::core::bounded::{Bounded, Quantile};

const BOUNDS: [f64; 4] = [0.1, 0.25, 1.0, 2.5];

/// A reading after these values, of a sum that began at `sum`.
fn reading(bounds: &[f64], sum: f64, values: &[f64]) -> Histogram {
    let at_most = |bound: &f64| values.iter().filter(|&value| value <= bound).count() as u64;
    let counts: Vec<u64> = bounds.iter().chain([&f64::INFINITY]).map(at_most).collect();
    let sum = values.iter().fold(sum, |sum, value| sum + value);
    Histogram::from_cumulative(Layout::new(bounds).unwrap(), &counts, sum).unwrap()
}

fn samples(bounds: &[f64], values: &[f64]) -> Samples {
    reading(bounds, 0.0, values).since(None).unwrap()
}

fn over(samples: &Samples, trust: Trust, threshold: f64) -> Bounded {
    Estimator::default().observe(samples, trust, &[threshold], &mut Sketch::default())[0]
}

fn range(bounded: Bounded) -> [f64; 2] {
    [bounded.lower, bounded.upper]
}

fn sketch(bounds: &[f64], trust: Trust, deltas: &[&[f64]]) -> Sketch {
    let (mut estimator, mut sketch) = (Estimator::default(), Sketch::default());
    for values in deltas {
        estimator.observe(&samples(bounds, values), trust, &[], &mut sketch);
        estimator.refresh();
    }
    sketch
}

fn quantile(sketch: &Sketch, q: f64) -> Quantile {
    sketch.quantiles([q])[0].unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not near {expected}");
}

#[test]
fn only_ascending_bounds_and_cumulative_counts_are_taken() {
    for bounds in [[1.0, 1.0], [2.0, 1.0], [1.0, f64::INFINITY], [f64::NAN, 1.0]] {
        assert_eq!(Layout::new(&bounds), None);
    }
    let layout = Layout::new(&[1.0]).unwrap();
    for counts in [&[2, 1][..], &[1], &[1, 1, 1]] {
        assert_eq!(Histogram::from_cumulative(layout.clone(), counts, 1.0), None);
    }
}

#[test]
fn a_difference_needs_every_bucket_to_keep_its_samples() {
    let earlier = reading(&BOUNDS, 0.0, &[0.2]);
    let delta = reading(&BOUNDS, 0.0, &[0.2, 0.05, 3.0]).since(Some(&earlier)).unwrap();
    assert_eq!(
        (delta.count(), delta.count_at_most(0.25), delta.count_at_most(0.2)),
        (2, Some(1), None)
    );
    assert_near(delta.sum(), 3.05, 1e-12);
    // Every cumulative count is as high as before, yet one bucket has lost its sample.
    assert!(reading(&BOUNDS, 0.0, &[0.05, 0.05]).since(Some(&earlier)).is_none());
    assert!(reading(&[0.25], 0.0, &[0.2]).since(Some(&earlier)).is_none());
}

#[test]
fn a_sum_fits_only_if_its_buckets_can_hold_it() {
    let fits =
        |off: f64, values: &[f64]| reading(&BOUNDS, off, values).since(None).unwrap().sum_fits();
    assert!(fits(0.0, &[]) && fits(0.05, &[0.2]) && fits(1e6, &[3.0]));
    assert!(!fits(0.01, &[]) && !fits(0.06, &[0.2]) && !fits(-0.6, &[3.0]));
    assert!(!fits(f64::NAN, &[3.0]) && !fits(f64::INFINITY, &[3.0]));
}

#[test]
fn removed_zeros_leave_the_sum_to_the_rest() {
    let mut delta = samples(&BOUNDS, &[0.0, 0.0, 0.7]);
    delta.remove_zeros(5);
    assert_eq!((delta.count(), range(over(&delta, Trust::Confirmed, 0.69))), (1, [1.0, 1.0]));
}

#[test]
fn a_confirmed_sum_limits_how_many_are_over_a_threshold() {
    // Four in (1, 2.5] with a sum of 5.5 are 1.5 above 1 in all, and 4.5 below 2.5.
    let delta = samples(&BOUNDS, &[1.1, 1.2, 1.3, 1.9]);
    assert_eq!(range(over(&delta, Trust::Confirmed, 2.0)), [0.0, 1.0]);
    assert_eq!(range(over(&delta, Trust::Confirmed, 1.2)), [1.0, 4.0]);
    for trust in [Trust::Plausible, Trust::Unusable] {
        assert_eq!(range(over(&delta, trust, 2.0)), [0.0, 4.0]);
    }
}

#[test]
fn a_threshold_on_a_bound_is_exact_and_equal_is_good() {
    let delta = samples(&BOUNDS, &[0.25, 0.3, 1.0, 2.0, 9.0]);
    assert_eq!(over(&delta, Trust::Unusable, 1.0), Bounded::exact(2.0));
    assert_eq!(over(&delta, Trust::Confirmed, 0.25), Bounded::exact(4.0));
}

#[test]
fn rounding_never_proves_a_sample_on_the_threshold_bad() {
    for before in (0..200).map(|power| 1.17_f64.powi(power)) {
        let earlier = reading(&BOUNDS, before, &[]);
        let delta = reading(&BOUNDS, before, &[0.7, 0.7, 0.7]).since(Some(&earlier)).unwrap();
        assert_eq!(over(&delta, Trust::Confirmed, 0.7).lower, 0.0, "after {before}");
    }
}

#[test]
fn a_sum_printed_to_six_digits_is_not_taken_as_exact() {
    // 12345.64 and 12346.26, so the sample is 0.62, though the difference reads 0.7.
    let earlier = reading(&BOUNDS, 12_345.6, &[]);
    let later = Histogram::from_cumulative(earlier.layout().clone(), &[0, 0, 1, 1, 1], 12_346.3);
    let delta = later.unwrap().since(Some(&earlier)).unwrap();
    assert_eq!(range(over(&delta, Trust::Confirmed, 0.65)), [0.0, 1.0]);
    assert_eq!(range(over(&delta, Trust::Confirmed, 0.5)), [1.0, 1.0]);
}

#[test]
fn lone_samples_give_their_values_in_any_bucket() {
    let values = [0.002, 0.17, 1.9, 7_000.0];
    let sketch = sketch(&BOUNDS, Trust::Confirmed, &values.each_ref().map(std::slice::from_ref));
    for (found, value) in sketch.quantiles([0.25, 0.5, 0.51, 0.99]).into_iter().zip(values) {
        let Quantile { lower, estimate, upper } = found.unwrap();
        [lower, estimate, upper.unwrap()].into_iter().for_each(|at| assert_near(at, value, 1e-3));
    }
}

#[test]
fn without_a_sum_the_last_bucket_has_no_upper_bound() {
    let p99 = quantile(&sketch(&BOUNDS, Trust::Unusable, &[&[0.2, 40.0]]), 0.99);
    assert_eq!((p99.lower, p99.upper), (2.5, None));
    assert!(p99.estimate > 2.5 && p99.estimate.is_finite());
    assert_eq!(Sketch::default().quantiles([0.5]), [None]);
}

#[test]
fn a_hump_far_inside_the_first_or_the_last_bucket_is_found() {
    let mut rng = Rng::with_seed(1);
    // Each within half a cell, and cells widen toward 0 and toward infinity.
    for (middle, half_cell) in [(0.0004, 0.18), (0.056, 0.03), (12.0, 0.06)] {
        let delta = |_| (0..200).map(|_| middle * (0.9 + 0.2 * rng.f64())).collect();
        let deltas: Vec<Vec<f64>> = (0..60).map(delta).collect();
        let deltas: Vec<&[f64]> = deltas.iter().map(Vec::as_slice).collect();
        let sketch = sketch(&BOUNDS, Trust::Plausible, &deltas);
        assert_near(quantile(&sketch, 0.5).estimate, middle, half_cell);
        assert_near(quantile(&sketch, 0.9).estimate, 1.08 * middle, half_cell);
    }
}

#[test]
fn a_threshold_just_past_very_narrow_traffic_is_told_from_one_inside_it() {
    let (mut rng, mut estimator) = (Rng::with_seed(1), Estimator::default());
    let mut bad = [0.0; 2];
    for _ in 0..100 {
        let values: Vec<f64> = (0..100).map(|_| 1.6 + 0.02 * rng.f64()).collect();
        let (delta, sketch) = (samples(&BOUNDS, &values), &mut Sketch::default());
        let over = estimator.observe(&delta, Trust::Confirmed, &[1.614, 1.625], sketch);
        bad = [0, 1].map(|index| bad[index] + over[index].estimate / 10_000.0);
        estimator.refresh();
    }
    assert!((0.2..0.4).contains(&bad[0]) && bad[1] < 0.02, "{bad:?}");
}

#[test]
fn sketches_of_different_layouts_merge() {
    let mut merged = sketch(&[1.0, 4.0], Trust::Unusable, &[&[2.0, 2.0, 2.0]]);
    merged.merge(&sketch(&[3.0, 5.0], Trust::Unusable, &[&[0.5, 4.5]]), 1.0);
    // At their lowest the samples are 0 1 1 1 3, and at their highest 3 4 4 4 5.
    let bounds = merged.quantiles([0.2, 0.5, 0.9]).map(|q| q.map(|q| (q.lower, q.upper)).unwrap());
    assert_eq!(bounds, [(0.0, Some(3.0)), (1.0, Some(4.0)), (3.0, Some(5.0))]);
}

#[test]
fn bounds_hold_for_any_part_of_a_partly_merged_sketch() {
    let mut merged = sketch(&BOUNDS, Trust::Confirmed, &[&[0.5]]);
    merged.merge(&sketch(&BOUNDS, Trust::Confirmed, &[&[0.2], &[1.5], &[1.7]]), 0.01);
    let median = quantile(&merged, 0.5);
    assert_near(median.lower, 0.2, 1e-4);
    assert_near(median.upper.unwrap(), 1.5, 1e-4);
}

#[test]
fn curves_of_different_layouts_add_and_stay_exact_on_bounds_and_lone_samples() {
    let mut curve = sketch(&[0.0333, 0.95], Trust::Unusable, &[&[0.01, 0.5, 0.5, 7.0]]).curve();
    curve.add(&sketch(&BOUNDS, Trust::Confirmed, &[&[0.17], &[1.9]]).curve());
    let curve = Curve::from_stored(curve.count(), &curve.to_stored()).unwrap();
    let over = |millis: f64| range(curve.over((millis * 1e6).round() as u64));
    assert_eq!(curve.count(), 6.0);
    assert_eq!([33.3, 950.0].map(over), [[5.0, 5.0], [2.0, 2.0]]);
    // The first layout says of its samples only which bucket they are in.
    assert_eq!([160.0, 175.0, 2_000.0].map(over), [[3.0, 5.0], [2.0, 4.0], [0.0, 1.0]]);
}

#[test]
fn a_curve_stays_small_however_many_are_added_to_it() {
    let (mut rng, mut estimator, mut curve) =
        (Rng::with_seed(2), Estimator::default(), Curve::default());
    let mut all = Vec::new();
    for _ in 0..720 {
        let values: Vec<f64> = (0..20).map(|_| 0.05 * 40_f64.powf(rng.f64() * rng.f64())).collect();
        let mut sketch = Sketch::default();
        estimator.observe(&samples(&BOUNDS, &values), Trust::Confirmed, &[], &mut sketch);
        estimator.refresh();
        curve.add(&sketch.curve());
        curve = Curve::from_stored(curve.count(), &curve.to_stored()).unwrap();
        all.extend(values);
    }
    assert!(prost::Message::encoded_len(&curve.to_stored()) < 800);
    for millis in (1..3_000).step_by(7) {
        let real = all.iter().filter(|&&value| value > millis as f64 / 1e3).count() as f64;
        let found = curve.over(millis * 1_000_000);
        assert!(found.lower <= real && real <= found.upper, "{millis} ms: {real}, {found:?}");
    }
}

#[test]
fn a_stored_sketch_reads_the_same() {
    let sketch = sketch(&BOUNDS, Trust::Confirmed, &[&[0.2, 0.21], &[9.0]]);
    let stored = Sketch::from_stored(&sketch.to_stored());
    assert_eq!(stored.quantiles([0.5, 0.99]), sketch.quantiles([0.5, 0.99]));
}

#[test]
fn ever_new_layouts_take_bounded_room() {
    let (mut estimator, mut sketch) = (Estimator::default(), Sketch::default());
    let mut size_after = |layouts: std::ops::Range<u32>| {
        for step in layouts {
            let delta = samples(&[1.0, 2.0 + f64::from(step) / 1e4], &[1.5]);
            estimator.observe(&delta, Trust::Plausible, &[], &mut sketch);
        }
        sketch.to_stored().iter().map(prost::Message::encoded_len).sum::<usize>()
    };
    assert_eq!(size_after(0..600), size_after(600..900));
}

#[test]
fn absurd_pages_give_ordered_finite_figures() {
    const NUMBERS: [f64; 10] =
        [-1.0, 0.0, 5e-324, 1e-300, 1e-9, 0.3, 0.300_000_1, 7.0, 1e17, 1e300];
    const COUNTS: [u64; 6] = [0, 0, 1, 3, 1 << 30, u64::MAX / 16];
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let (mut estimator, mut sketch) = (Estimator::default(), Sketch::default());
        let bounds: Vec<f64> = NUMBERS.into_iter().filter(|_| rng.u8(..3) == 0).collect();
        for _ in 0..8 {
            let mut counts = vec![0; bounds.len() + 1];
            counts.iter_mut().fold(0, |below, count| {
                *count = below + rng.choice(COUNTS).unwrap();
                *count
            });
            let total = counts[bounds.len()] as f64;
            let sum = rng.choice(NUMBERS).unwrap() * if rng.bool() { total } else { 1.0 };
            let page = Histogram::from_cumulative(Layout::new(&bounds).unwrap(), &counts, sum);
            let delta = page.unwrap().since(None).unwrap();
            for bad in estimator.observe(&delta, Trust::Confirmed, &NUMBERS, &mut sketch) {
                let ordered = [0.0, bad.lower, bad.estimate, bad.upper, 1.001 * total];
                assert!(ordered.is_sorted(), "seed {seed}: {bad:?}");
            }
            estimator.refresh();
        }
        let curve = sketch.curve();
        let stored = Curve::from_stored(curve.count(), &curve.to_stored()).unwrap();
        for bad in [curve, stored].map(|curve| curve.over(300_000_000)) {
            assert!([bad.lower, bad.estimate, bad.upper].is_sorted(), "seed {seed}: {bad:?}");
        }
        for found in sketch.quantiles([0.5, 0.99]).into_iter().flatten() {
            let ordered = [0.0, found.lower, found.estimate, found.upper.unwrap_or(f64::MAX)];
            assert!(ordered.is_sorted(), "seed {seed}: {found:?}");
        }
    }
}
