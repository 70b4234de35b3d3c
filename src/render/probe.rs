//! What the `probe` command prints for people.

use crate::core::probe::{Measurement, PromptTier, summarize};
use crate::core::time::latency_text;

const UNKNOWN: &str = "n/a";

/// The requests of one request file, or one built-in prompt, that fell in one tier.
pub struct Column<'a> {
    pub title: &'a str,
    pub tier: Option<PromptTier>,
    pub requests: Vec<&'a Measurement>,
    /// From the start of its first request to the end of its last.
    pub wall_seconds: f64,
}

/// The speeds over `recent`, and the first token of `last`.
pub fn line<'a>(recent: impl IntoIterator<Item = &'a Measurement>, last: &Measurement) -> String {
    let rolling = summarize(recent);
    let ttft = last.first_chunk_seconds.map(|seconds| format!("{:.0}ms", seconds * 1e3));
    format!(
        "PP: {} • TG: {} • Last TTFT: {} ({} tokens)",
        known(rolling.prefill_tokens_per_second.map(speed)),
        known(rolling.decode_tokens_per_second.map(speed)),
        known(ttft),
        known(last.prompt_tokens.map(|tokens| tokens.to_string())),
    )
}

/// One row for each figure, one column for each of `columns`.
pub fn table(columns: &[Column<'_>]) -> String {
    let cells: Vec<_> = columns.iter().map(cells).collect();
    let Some(first) = cells.first() else { return String::new() };
    let mut lines: Vec<String> = first.iter().map(|(name, _)| format!("{name:<24}")).collect();
    for column in &cells {
        let width = column.iter().map(|(_, cell)| cell.chars().count()).max().unwrap_or(0);
        for (line, (_, cell)) in lines.iter_mut().zip(column) {
            line.push_str(&format!("  {cell:>width$}"));
        }
    }
    lines.join("\n")
}

fn cells(column: &Column<'_>) -> Vec<(&'static str, String)> {
    let succeeded = || column.requests.iter().copied().filter(|request| request.ok);
    let figures = summarize(succeeded());
    let mut gaps: Vec<f64> = succeeded().flat_map(|request| request.gaps.iter().copied()).collect();
    gaps.sort_by(f64::total_cmp);
    let gap =
        |percent: usize| gaps.get((percent * gaps.len()).div_ceil(100).checked_sub(1)?).copied();

    let counted =
        || succeeded().filter_map(|each| Some((each.completion_tokens?, each.output_chunks)));
    let tokens: f64 = counted().map(|(tokens, _)| tokens as f64).sum();
    let chunks: f64 = counted().map(|(_, chunks)| chunks as f64).sum();
    let tokens_per = |divisor: f64| (tokens > 0.0 && divisor > 0.0).then(|| tokens / divisor);

    let time = |seconds: Option<f64>| known(seconds.map(latency_text));
    let count = |value: Option<f64>| known(value.map(|value| format!("{value:.0}")));
    vec![
        ("Request", column.title.escape_debug().to_string()),
        ("Prompt tier", known(column.tier.map(|tier| tier.to_string()))),
        ("Succeeded", format!("{} of {}", figures.samples, column.requests.len())),
        ("Prompt tokens", count(figures.prompt_tokens)),
        ("Cached tokens", count(figures.cached_tokens)),
        ("Completion tokens", count(figures.completion_tokens)),
        ("First chunk", time(figures.first_chunk_seconds)),
        ("First output", time(figures.first_output_seconds)),
        ("First answer", time(figures.first_answer_seconds)),
        ("Time per token", time(figures.seconds_per_token)),
        ("Chunk gap, mean", time(figures.mean_chunk_gap_seconds)),
        ("Chunk gap, p50", time(gap(50))),
        ("Chunk gap, p90", time(gap(90))),
        ("Chunk gap, p99", time(gap(99))),
        ("Chunk gap, max", time(figures.max_chunk_gap_seconds)),
        ("Tokens per chunk, mean", known(tokens_per(chunks).map(|mean| format!("{mean:.2}")))),
        ("Tokens per chunk, max", count(figures.max_tokens_per_chunk)),
        ("Prefill speed (PP)", known(figures.prefill_tokens_per_second.map(speed))),
        ("Decode speed (TG)", known(figures.decode_tokens_per_second.map(speed))),
        ("Total throughput", known(tokens_per(column.wall_seconds).map(speed))),
    ]
}

fn speed(tokens_per_second: f64) -> String {
    format!("{tokens_per_second:.1} t/s")
}

fn known(text: Option<String>) -> String {
    text.unwrap_or_else(|| UNKNOWN.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request() -> Measurement {
        Measurement {
            ok: true,
            first_chunk_seconds: Some(0.922),
            prefill_tokens_per_second: Some(503.0 / 0.922),
            seconds_per_token: Some(1.0 / 34.8),
            prompt_tokens: Some(503),
            completion_tokens: Some(22),
            output_chunks: 11,
            gaps: (1..=10).map(|tenths| f64::from(tenths) / 10.0).collect(),
            ..Measurement::default()
        }
    }

    #[test]
    fn a_line_has_its_documented_form() {
        let expected = "PP: 545.6 t/s • TG: 34.8 t/s • Last TTFT: 922ms (503 tokens)";
        assert_eq!(line([&request()], &request()), expected);
    }

    #[test]
    fn a_column_pools_the_gaps_and_tokens_of_its_successes() {
        let (good, failed) = (request(), Measurement { ok: false, ..request() });
        let requests = vec![&good, &good, &failed];
        let cells = cells(&Column { title: "a", tier: None, requests, wall_seconds: 4.0 });
        for (row, expected) in [
            ("Succeeded", "2 of 3"),
            ("Chunk gap, p50", "500 ms"),
            ("Chunk gap, p90", "900 ms"),
            ("Chunk gap, p99", "1.00 s"),
            ("Tokens per chunk, mean", "2.00"),
            ("Total throughput", "11.0 t/s"),
        ] {
            assert!(cells.contains(&(row, expected.to_owned())), "{row}: {cells:?}");
        }
    }
}
