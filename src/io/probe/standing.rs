//! The daemon's probes: one task each, with one request in flight.

use std::sync::Arc;

use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::{Plan, Prober};
use crate::config::{Config, ProbeConfig};
use crate::core::labels::MODEL_NAME;
use crate::core::probe::{Measurement, ProbeResult, is_slow};
use crate::core::settings::Settings;
use crate::core::time::latency_text;

pub struct Probed {
    pub result: ProbeResult,
    pub started: Instant,
}

/// Sends each result to `results`, until it is dropped.
pub struct StandingProbes {
    results: mpsc::Sender<Probed>,
    settings: watch::Sender<Settings>,
    running: Vec<Running>,
}

struct Running {
    config: ProbeConfig,
    task: JoinHandle<()>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl StandingProbes {
    pub fn new(results: mpsc::Sender<Probed>) -> Self {
        Self { results, settings: watch::Sender::default(), running: Vec::new() }
    }

    /// Runs the probes of `config`. One that has not changed goes on undisturbed.
    pub fn configure(&mut self, config: &Config) {
        self.settings.send_replace(config.settings.clone());
        self.running.retain(|running| config.probes.contains(&running.config));
        for probe in &config.probes {
            if !self.running.iter().any(|running| running.config == *probe) {
                let work = run(probe.clone(), self.settings.subscribe(), self.results.clone());
                self.running.push(Running { config: probe.clone(), task: tokio::spawn(work) });
            }
        }
    }
}

async fn run(
    config: ProbeConfig,
    settings: watch::Receiver<Settings>,
    results: mpsc::Sender<Probed>,
) {
    let probe = &config.identity.name;
    let prober = Prober::new(Plan {
        url: config.url.clone(),
        access: Arc::clone(&config.access),
        model: config.identity.model.clone(),
        max_tokens: config.max_tokens,
        timeout: config.timeout,
    });
    let mut warned = Vec::new();
    for prompt in config.prompts.iter().cycle() {
        let started = Instant::now();
        // The jitter keeps two probes of one server from always meeting there.
        let next = started + config.interval.mul_f64(0.95 + fastrand::f64() / 10.0);
        let outcome = prober.measure(prompt).await;
        if let Some(warning) = outcome.warning.filter(|_| !warned.contains(&prompt)) {
            tracing::warn!("probe {probe}: {warning}");
            warned.push(prompt);
        }
        let (model, measurement) = (outcome.model, outcome.measurement);

        let mut pool = config.identity.labels.clone();
        pool.extend(model.clone().map(|model| (MODEL_NAME.to_owned(), model)));
        let limits = settings.borrow().congestion_limits(&pool);
        let mark = if is_slow(&measurement, &limits) { ", slow" } else { "" };
        match (&measurement.reason, &measurement.error) {
            (Some(reason), Some(error)) => {
                tracing::warn!("probe {probe} failed ({reason}): {error}")
            }
            _ => tracing::info!("probe {probe}: {}{mark}", summary(&measurement)),
        }

        let result = ProbeResult { probe: probe.clone(), model, measurement };
        if results.send(Probed { result, started }).await.is_err() {
            return;
        }
        sleep_until(next).await;
    }
}

/// The figures that are known.
fn summary(seen: &Measurement) -> String {
    let parts = [
        seen.first_chunk_seconds.map(|seconds| format!("TTFT {}", latency_text(seconds))),
        seen.first_output_seconds.map(|seconds| format!("first output {}", latency_text(seconds))),
        seen.decode_tokens_per_second.map(|speed| format!("{speed:.1} tokens/s")),
        seen.prompt_tier.map(|tier| format!("tier {tier}")),
        seen.prompt_tokens.map(|tokens| format!("{tokens} prompt tokens")),
        seen.cached_tokens.map(|tokens| format!("{tokens} cached")),
        seen.completion_tokens.map(|tokens| format!("{tokens} completion tokens")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
