//! Samples whose values are known one by one, as spans give them.

use super::curve::{Curve, grid};
use crate::core::bounded::{Bounded, Quantile};

/// Counts in the steps of the curves' grid, which are a few percent wide.
#[derive(Clone, Debug, Default)]
pub struct ExactSamples {
    /// Ascending, and only those that hold a sample.
    steps: Vec<Step>,
    sum: f64,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    number: u16,
    count: f64,
    least: f32,
    most: f32,
}

impl ExactSamples {
    pub fn observe(&mut self, seconds: f64) {
        let (number, value) = (grid::step_of((seconds * 1e9).round() as u64), seconds as f32);
        self.put(Step { number, count: 1.0, least: value, most: value });
        self.sum += seconds;
    }

    fn put(&mut self, new: Step) {
        match self.steps.binary_search_by_key(&new.number, |step| step.number) {
            Ok(place) => {
                let step = &mut self.steps[place];
                step.count += new.count;
                (step.least, step.most) = (step.least.min(new.least), step.most.max(new.most));
            }
            Err(place) => self.steps.insert(place, new),
        }
    }

    pub fn merge(&mut self, other: &Self, weight: f64) {
        other.steps.iter().for_each(|step| self.put(Step { count: step.count * weight, ..*step }));
        self.sum += other.sum * weight;
    }

    pub fn count(&self) -> f64 {
        self.steps.iter().fold(0.0, |count, step| count + step.count)
    }

    pub fn mean(&self) -> Option<f64> {
        Some(self.sum / self.count()).filter(|mean| mean.is_finite())
    }

    /// The sample of rank ⌈qN⌉.
    pub fn quantile(&self, q: f64) -> Option<Quantile> {
        let count = self.count();
        let mut rank = (q * count - 1e-9).ceil().min(count);
        let (last, earlier) = self.steps.split_last()?;
        let holds = |step: &&Step| {
            let is_here = rank <= step.count;
            rank -= if is_here { 0.0 } else { step.count };
            is_here
        };
        let step = earlier.iter().find(holds).unwrap_or(last);
        let (lower, upper) = (f64::from(step.least), f64::from(step.most));
        let along = ((rank - 1.0) / (step.count - 1.0).max(1.0)).clamp(0.0, 1.0);
        Some(Quantile { lower, estimate: lower + along * (upper - lower), upper: Some(upper) })
    }

    /// It is exact at every round threshold.
    pub fn curve(&self) -> Curve {
        let Some((first, last)) = self.steps.first().zip(self.steps.last()) else {
            return Curve::default();
        };
        let places = grid::around(first.number, last.number).iter().map(|&nanos| (nanos, false));
        let over = |nanos: u64| {
            let number = grid::step_of(nanos);
            let later = self.steps.iter().rev().take_while(|step| step.number > number);
            Bounded::exact(later.fold(0.0, |count, step| count + step.count))
        };
        Curve::through(self.count(), places.collect(), over)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::histogram::round_thresholds;

    fn of(values: impl IntoIterator<Item = f64>) -> ExactSamples {
        let mut samples = ExactSamples::default();
        values.into_iter().for_each(|value| samples.observe(value));
        samples
    }

    #[test]
    fn curves_add_up_exactly_at_round_thresholds_and_bound_the_rest() {
        let nanos = [0, 400_000_000, 400_000_001, 433_000_000, 2_000_000, 71_300_000_000, u64::MAX];
        let mut curve = Curve::default();
        for some in nanos.chunks(2) {
            curve.add(&of(some.iter().map(|&nanos| nanos as f64 / 1e9)).curve());
        }
        let truth = |threshold| nanos.iter().filter(|&&each| each > threshold).count() as f64;
        for &threshold in round_thresholds().iter().filter(|&&at| at <= 80_000_000_000_000) {
            assert_eq!(curve.over(threshold), Bounded::exact(truth(threshold)), "{threshold}");
            let odd = curve.over(threshold + 777_777);
            assert!((odd.lower..=odd.upper).contains(&truth(threshold + 777_777)), "{threshold}");
        }
    }

    #[test]
    fn a_quantile_is_the_sample_of_its_rank() {
        let samples = of((1..=1_000).map(|millis| f64::from(millis) / 1e3));
        for q in [0.5, 0.9, 0.99] {
            let Quantile { lower, estimate, upper } = samples.quantile(q).unwrap();
            assert!((estimate - q).abs() < 1e-6 && upper.unwrap() - lower < 0.04 * q, "{q}");
        }
        assert_eq!(of([0.25, 8.0, 2.0]).quantile(0.5).unwrap().estimate, 2.0);
        assert_eq!(of([]).quantile(0.5), None);
    }
}
