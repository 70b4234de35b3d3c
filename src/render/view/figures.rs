//! A pool's figures over one window, in words.

use super::words::{Estimate, known, number, percent, span, token_time, whole};
use crate::core::report::{Distribution, Figures};
use crate::core::time::latency_text;

pub struct FiguresView {
    pub window: String,
    /// How much of the window the pages cover.
    pub covered: String,
    /// The two weightings.
    pub decode: [DecodeRow; 2],
    /// Why the decode figures differ from each other, and from vLLM's own.
    pub decode_notes: Vec<String>,
    pub first_token: LatencyRow,
    pub inter_output: LatencyRow,
    phases: [LatencyRow; 5],
    /// Rates and sizes by name, where they are known.
    pub traffic: Vec<(&'static str, String)>,
}

pub struct DecodeRow {
    pub name: &'static str,
    pub meaning: &'static str,
    pub time: String,
    pub speed: String,
}

pub struct LatencyRow {
    pub name: &'static str,
    pub samples: String,
    pub mean: String,
    /// In the order of [`Self::QUANTILES`].
    pub quantiles: [Estimate; 3],
}

impl LatencyRow {
    pub const QUANTILES: [&'static str; 3] = ["p50", "p95", "p99"];

    fn new(name: &'static str, samples: &Distribution) -> Self {
        Self {
            name,
            samples: whole(samples.count),
            mean: known(samples.mean, latency_text),
            quantiles: [samples.p50, samples.p95, samples.p99].map(Estimate::of_quantile),
        }
    }

    pub fn p95(&self) -> &Estimate {
        &self.quantiles[1]
    }
}

impl FiguresView {
    pub fn new(figures: &Figures) -> Self {
        let (times, speeds) = (figures.decode_seconds_per_token, figures.decode_tokens_per_second);
        let decode = |name, meaning, time, speed| DecodeRow {
            name,
            meaning,
            time: known(time, token_time),
            speed: known(speed, |speed| format!("{} tokens/s", number(speed))),
        };
        Self {
            window: figures.window.clone(),
            covered: span(figures.covered_seconds),
            decode: [
                decode(
                    "Request-weighted",
                    "each request counts once",
                    times.request,
                    speeds.request,
                ),
                match times.token {
                    None if times.token_finished.is_some() => decode(
                        "Token-weighted",
                        "each token counts once, when its request finishes",
                        times.token_finished,
                        speeds.token_finished,
                    ),
                    _ => decode(
                        "Token-weighted",
                        "each token counts once",
                        times.token,
                        speeds.token,
                    ),
                },
            ],
            decode_notes: decode_notes(figures),
            first_token: LatencyRow::new("First token", &figures.ttft_seconds),
            inter_output: LatencyRow::new("Inter-output", &figures.itl_seconds),
            phases: [
                LatencyRow::new("Time per token", &figures.tpot_seconds),
                LatencyRow::new("Queue", &figures.queue_seconds),
                LatencyRow::new("Prefill", &figures.prefill_seconds),
                LatencyRow::new("Decode", &figures.decode_seconds),
                LatencyRow::new("End to end", &figures.e2e_seconds),
            ],
            traffic: traffic(figures),
        }
    }

    pub fn latencies(&self) -> impl Iterator<Item = &LatencyRow> {
        [&self.first_token, &self.inter_output].into_iter().chain(&self.phases)
    }
}

fn decode_notes(figures: &Figures) -> Vec<String> {
    // Differences under a twentieth are not worth a sentence.
    const NOTABLE: f64 = 1.05;
    let mut notes = Vec::new();
    if let Some(ratio) = figures.decode_weighting_ratio
        && !(1.0 / NOTABLE..=NOTABLE).contains(&ratio)
    {
        let slower = if ratio > 1.0 { "Short" } else { "Long" };
        notes.push(format!("{slower} answers are slower: the weighting ratio is {ratio:.2}."));
    }
    if let Some(tokens) = figures.tokens_per_output_event.filter(|tokens| *tokens > NOTABLE) {
        let gap = known(figures.itl_seconds.mean, token_time);
        notes.push(format!("Outputs come every {gap} and hold {tokens:.2} tokens each."));
    }
    if let Some(share) = figures.single_token_request_ratio.filter(|share| *share > NOTABLE - 1.0) {
        notes.push(format!("One-token requests ({}) are left out.", percent(share)));
    }
    notes
}

fn traffic(figures: &Figures) -> Vec<(&'static str, String)> {
    [
        ("Requests/s", figures.requests_per_second.map(number)),
        ("Output tokens/s", figures.output_tokens_per_second.map(number)),
        ("Prefill tokens/s", figures.prefill_tokens_per_second.map(number)),
        ("Preemptions/s", figures.preemptions_per_second.map(number)),
        ("Mean prompt tokens", figures.prompt_tokens.mean.map(whole)),
        ("Mean output tokens", figures.output_tokens.mean.map(whole)),
        ("Prompt cached", figures.prompt_cached_ratio.map(percent)),
        ("Abandoned", figures.abandoned_request_ratio.map(percent)),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name, value?)))
    .collect()
}
