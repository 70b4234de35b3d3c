//! What spans tell, and what is wrong with them, in words.

use std::sync::Arc;

use super::dates::Dates;
use super::finding::{Finding, Harm, Tone};
use super::runbook::Runbook;
use super::words::{known, number, percent, sentence, token_time, visible, whole};
use crate::core::prompt_tier::PromptTier;
use crate::core::report::{
    Distribution, PoolReport, PoolSpans, ReceiverReport, Report, SlowRequest, Stranger, TierFigures,
};
use crate::core::settings::{EventSource, Indicator};
use crate::core::time::latency_text;

pub struct SpansView {
    pub window: String,
    /// `84% of the finished requests have a span.`
    pub coverage: Option<String>,
    pub tiers: Vec<TierRow>,
    pub slowest: Vec<SlowRow>,
}

pub struct TierRow {
    pub name: &'static str,
    pub sizes: String,
    /// In the order of [`Self::COLUMNS`].
    pub figures: [String; 7],
}

pub struct SlowRow {
    pub trace_id: String,
    /// When and where, and the request's own id.
    pub remark: String,
    /// In the order of [`Self::COLUMNS`], each with whether it is among the slowest.
    pub figures: [(String, bool); 6],
}

impl SpansView {
    pub(super) fn new(spans: &PoolSpans, window: usize, dates: &Dates) -> Option<Self> {
        let figures = spans.figures.get(window).or(spans.figures.last())?;
        let share = |ratio| format!("{} of the finished requests have a span.", percent(ratio));
        (!figures.tiers.is_empty() || !spans.slowest_requests.is_empty()).then(|| Self {
            window: figures.window.clone(),
            coverage: figures.coverage_ratio.map(share),
            tiers: figures.tiers.iter().map(TierRow::new).collect(),
            slowest: spans.slowest_requests.iter().map(|each| SlowRow::new(each, dates)).collect(),
        })
    }
}

impl TierRow {
    pub const COLUMNS: [&'static str; 7] = [
        "Requests/s",
        "First token p50",
        "First token p95",
        "Per token p50",
        "Per token p95",
        "End to end p50",
        "End to end p95",
    ];

    fn new(tier: &TierFigures) -> Self {
        let [medium, long] =
            [PromptTier::Medium, PromptTier::Long].map(|it| whole(it.least_tokens() as f64));
        let quantiles = |samples: &Distribution| {
            [samples.p50, samples.p95].map(|it| known(it.map(|it| it.estimate), latency_text))
        };
        let [[a, b], [c, d], [e, f]] =
            [&tier.ttft_seconds, &tier.tpot_seconds, &tier.e2e_seconds].map(quantiles);
        Self {
            name: tier.prompt_tier.into(),
            sizes: match tier.prompt_tier {
                PromptTier::Short => format!("under {medium} tokens"),
                PromptTier::Medium => format!("{medium} to {long} tokens"),
                PromptTier::Long => format!("{long} tokens or more"),
            },
            figures: [known(tier.requests_per_second, number), a, b, c, d, e, f],
        }
    }
}

impl SlowRow {
    pub const COLUMNS: [&'static str; 6] =
        ["Prompt tokens", "Output tokens", "Queue", "First token", "Per token", "End to end"];

    fn new(request: &SlowRequest, dates: &Dates) -> Self {
        let tokens = |count: Option<u64>| (known(count.map(|count| count as f64), whole), false);
        let is_by = |latency| request.slowest_by.contains(&latency);
        let target = request.target.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        let id =
            request.request_id.as_ref().map(|id| format!(", request {id}")).unwrap_or_default();
        Self {
            trace_id: request.trace_id.clone(),
            remark: visible(&format!("{}{target}{id}", dates.recent(request.timestamp_seconds))),
            figures: [
                tokens(request.prompt_tokens),
                tokens(request.output_tokens),
                (known(request.queue_seconds, latency_text), false),
                (known(request.ttft_seconds, latency_text), is_by(Indicator::Ttft)),
                (known(request.tpot_seconds, token_time), is_by(Indicator::Tpot)),
                (known(request.e2e_seconds, latency_text), is_by(Indicator::E2e)),
            ],
        }
    }
}

/// Why a pool's SLO on spans has no source.
pub(super) fn why_missing(pool: &PoolReport) -> &'static str {
    match &pool.spans {
        None => "It needs spans, and the exporter receives none. Set otlp.listen_address.",
        Some(spans) if spans.slowest_requests.is_empty() => {
            "Requests finish, and no spans come. The check command says what to give vLLM."
        }
        Some(_) => {
            "Under half of the finished requests have a span. The rest are sampled out or lost."
        }
    }
}

/// `gpu-1 finishes requests and sends no spans`, if there are such targets.
pub fn silence(targets: &[Arc<str>]) -> Option<String> {
    let (first, others) = targets.split_first()?;
    Some(visible(&match others.len() {
        0 => format!("{first} finishes requests and sends no spans"),
        more => format!("{first} and {more} more finish requests and send no spans"),
    }))
}

/// Unless an SLO says already that it has no source.
pub(super) fn silent_targets(pool: &PoolReport) -> Option<Finding> {
    let claim = silence(&pool.spans.as_ref()?.silent_targets)?;
    let detail = format!(
        "{claim}. The pool's SLOs on spans miss those requests, and may look better than they are."
    );
    let finding = Finding::new((Tone::Warning, Harm::Risk), "No spans", claim, detail);
    let is_misled =
        pool.slos.iter().any(|it| it.terms.source == EventSource::Spans && !it.source_missing);
    is_misled.then(|| finding.see(Runbook::Spans))
}

pub(super) fn notices(report: &Report) -> Vec<Finding> {
    let stranger = report.spans.as_ref().and_then(|spans| spans.unattributed.first());
    let stranger = stranger.map(|it| ("Some spans belong to no pool", unattributed(it)));
    let port = report.exporter.otlp.as_ref().and_then(port_trouble);
    let notice = |(claim, detail): (&str, String)| {
        Finding::notice(Tone::Warning, claim.to_owned(), detail).see(Runbook::Spans)
    };
    port.into_iter().chain(stranger).map(notice).collect()
}

/// A claim, and its detail.
pub fn port_trouble(port: &ReceiverReport) -> Option<(&'static str, String)> {
    let closed = port.error.as_ref().map(|why| ("Spans cannot be received", sentence(why)));
    closed.or(port
        .recent_refusal
        .as_ref()
        .map(|why| ("A sender of spans was refused", sentence(why))))
}

/// Why its spans are not counted, and what to set.
pub fn unattributed(stranger: &Stranger) -> String {
    let sender = stranger.address.as_ref().map_or("a sender".to_owned(), Clone::clone);
    let said = |value: &Option<String>| {
        value.as_ref().map_or("not set".to_owned(), |it| format!("\"{it}\""))
    };
    visible(&match &stranger.target {
        Some(target) => format!(
            "Target {target} sends spans, but is in no pool or in several. It joins a pool once its \
             metrics can be read. If it serves several models, add model_name=<the model> to \
             OTEL_RESOURCE_ATTRIBUTES on that server."
        ),
        None => format!(
            "Spans from {sender} name no target: service.instance.id is {}, and service.name is {}. \
             Set OTEL_RESOURCE_ATTRIBUTES=service.instance.id=<the target's name> on that server.",
            said(&stranger.service_instance_id),
            said(&stranger.service_name),
        ),
    })
}
