//! Sums several requests up.

use super::Measurement;
use crate::core::report::ProbeFigures;

/// The figures of the requests that succeeded. Each figure is over those that have it.
pub fn summarize<'a>(requests: impl IntoIterator<Item = &'a Measurement>) -> ProbeFigures {
    type Figure = fn(&Measurement) -> Option<f64>;
    let requests: Vec<&Measurement> = requests.into_iter().filter(|each| each.ok).collect();
    let weighted = |figure: Figure, weight: Figure| {
        let pairs = requests.iter().filter_map(|each| figure(each).zip(weight(each)));
        let (sum, total) = pairs.fold((0.0, 0.0), |(sum, total), (value, weight)| {
            (sum + value * weight, total + weight)
        });
        (total > 0.0).then(|| sum / total)
    };
    let mean = |figure: Figure| weighted(figure, |_| Some(1.0));
    let max = |figure: Figure| requests.iter().filter_map(|each| figure(each)).reduce(f64::max);

    let seconds_per_token =
        weighted(|each| each.seconds_per_token, |each| Some(real(each.completion_tokens)? - 1.0));
    ProbeFigures {
        samples: requests.len() as u64,
        first_chunk_seconds: mean(|each| each.first_chunk_seconds),
        first_output_seconds: mean(|each| each.first_output_seconds),
        first_answer_seconds: mean(|each| each.first_answer_seconds),
        seconds_per_token,
        mean_chunk_gap_seconds: weighted(
            |each| each.mean_chunk_gap_seconds,
            |each| Some(each.output_chunks as f64 - 1.0),
        ),
        max_chunk_gap_seconds: max(|each| each.max_chunk_gap_seconds),
        max_tokens_per_chunk: max(|each| real(each.max_tokens_per_chunk)),
        prompt_tokens: mean(|each| real(each.prompt_tokens)),
        cached_tokens: mean(|each| real(each.cached_tokens)),
        completion_tokens: mean(|each| real(each.completion_tokens)),
        prefill_tokens_per_second: weighted(
            |each| each.prefill_tokens_per_second,
            |each| each.first_chunk_seconds,
        ),
        decode_tokens_per_second: seconds_per_token.map(f64::recip),
    }
}

fn real(count: Option<u64>) -> Option<f64> {
    count.map(|count| count as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speeds_are_total_tokens_over_total_time_of_successes() {
        let request = |ttft: f64, prompt: f64, per_token: f64, tokens: u64| Measurement {
            ok: true,
            first_chunk_seconds: Some(ttft),
            prefill_tokens_per_second: Some(prompt / ttft),
            seconds_per_token: Some(per_token),
            completion_tokens: Some(tokens),
            ..Measurement::default()
        };
        let failed = Measurement { ok: false, ..request(9.0, 9.0, 9.0, 9) };
        let figures =
            summarize(&[request(1.0, 100.0, 0.5, 3), request(3.0, 900.0, 0.125, 9), failed]);
        assert_eq!(figures.samples, 2);
        assert_eq!(figures.first_chunk_seconds, Some(2.0));
        assert_eq!(figures.prefill_tokens_per_second, Some(1_000.0 / 4.0));
        assert_eq!(figures.decode_tokens_per_second, Some(10.0 / 2.0));
        assert_eq!(figures.max_chunk_gap_seconds, None);
    }
}
