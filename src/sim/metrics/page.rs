//! The families of the page that describe requests and load.

use enum_map::EnumMap;

use super::histogram::Histogram;
use super::writer::{Labels, Writer, escaped, with};
use super::{EngineMetrics, FinishReason, Metrics, PageSize, unread};

/// A page being written, with each engine's labels at hand.
pub(super) struct Page<'a> {
    pub out: Writer,
    pub engines: Vec<(Labels, &'a EngineMetrics)>,
}

impl Page<'_> {
    /// One series for each engine.
    pub fn each(&self, value: impl Fn(&EngineMetrics) -> f64) -> Vec<(Labels, f64)> {
        self.engines.iter().map(|(labels, engine)| (labels.clone(), value(engine))).collect()
    }

    /// For each engine, one series for each value of a further label.
    pub fn each_by<const N: usize>(
        &self,
        label: &'static str,
        names: [&str; N],
        values: impl Fn(&EngineMetrics) -> [u64; N],
    ) -> Vec<(Labels, f64)> {
        let series = self.engines.iter().flat_map(|(labels, engine)| {
            let named = names.into_iter().zip(values(engine));
            named.map(move |(name, value)| (with(labels, label, name), value as f64))
        });
        series.collect()
    }

    pub fn counter(&mut self, name: &str, value: impl Fn(&EngineMetrics) -> u64) {
        self.out.counter(name, &self.each(|engine| value(engine) as f64));
    }

    pub fn histogram(&mut self, name: &str, pick: impl Fn(&EngineMetrics) -> &Histogram) {
        let series = self.engines.iter().map(|(labels, engine)| (labels.clone(), pick(engine)));
        self.out.histogram(name, &series.collect::<Vec<_>>());
    }
}

pub(super) fn render(metrics: &Metrics) -> String {
    let shape = &metrics.shape;
    let model = vec![("model_name", escaped(&shape.model))];
    let ranks = metrics.engines.iter().enumerate();
    let engines = ranks.map(|(rank, engine)| (with(&model, "engine", &rank.to_string()), engine));
    let mut page = Page { out: Writer::new(shape), engines: engines.collect() };

    let full = shape.size == PageSize::Full;
    if let Some(start_time) = shape.start_time {
        if full {
            unread::process(&mut page.out);
        }
        page.out.gauge("process_start_time_seconds", &[(Labels::new(), start_time)]);
    }
    gauges(&mut page);
    counters(&mut page);
    histograms(&mut page);
    if full {
        unread::engines(&mut page);
    }
    responses(&mut page.out, metrics);
    if full {
        unread::frontend(&mut page.out, &model, metrics.responses.values().sum());
    }
    page.out.into_text()
}

fn gauges(page: &mut Page) {
    page.out.gauge("vllm:num_requests_running", &page.each(|engine| engine.running as f64));
    page.out.gauge("vllm:num_requests_waiting", &page.each(|engine| engine.waiting as f64));
    let states = page.each_by("sleep_state", ["awake", "weights_offloaded", "discard_all"], |e| {
        [u64::from(!e.asleep), u64::from(e.asleep), 0]
    });
    page.out.gauge("vllm:engine_sleep_state", &states);
    page.out.gauge("vllm:kv_cache_usage_perc", &page.each(|engine| engine.kv_cache_usage));
}

fn counters(page: &mut Page) {
    if page.engines.iter().any(|(_, engine)| engine.drafts > 0) {
        page.counter("vllm:spec_decode_num_drafts", |engine| engine.drafts);
        page.counter("vllm:spec_decode_num_draft_tokens", |engine| engine.draft_tokens);
        page.counter("vllm:spec_decode_num_accepted_tokens", |engine| engine.accepted_tokens);
    }
    page.counter("vllm:prefix_cache_queries", |engine| engine.prompt_tokens);
    page.counter("vllm:prefix_cache_hits", |engine| engine.cached_tokens);
    page.counter("vllm:num_preemptions", |engine| engine.preemptions);
    page.counter("vllm:prompt_tokens", |engine| engine.prompt_tokens);
    let sources = ["local_compute", "local_cache_hit", "external_kv_transfer"];
    let by_source = page.each_by("source", sources, |engine| {
        [engine.prompt_tokens - engine.cached_tokens, engine.cached_tokens, 0]
    });
    page.out.counter("vllm:prompt_tokens_by_source", &by_source);
    page.counter("vllm:prompt_tokens_cached", |engine| engine.cached_tokens);
    page.counter("vllm:generation_tokens", |engine| engine.generation_tokens);

    let reasons = EnumMap::from_fn(|reason: FinishReason| reason.into()).into_array();
    let finishes = page.each_by("finished_reason", reasons, |engine| engine.finishes.into_array());
    page.out.counter("vllm:request_success", &finishes);
}

fn histograms(page: &mut Page) {
    page.histogram("vllm:request_prompt_tokens", |engine| &engine.prompt_lengths);
    page.histogram("vllm:request_generation_tokens", |engine| &engine.output_lengths);
    page.histogram("vllm:request_params_n", |engine| &engine.choices);
    page.histogram("vllm:time_to_first_token_seconds", |engine| &engine.ttft);
    page.histogram("vllm:inter_token_latency_seconds", |engine| &engine.itl);
    page.histogram("vllm:request_time_per_output_token_seconds", |engine| &engine.tpot);
    page.histogram("vllm:e2e_request_latency_seconds", |engine| &engine.e2e);
    page.histogram("vllm:request_queue_time_seconds", |engine| &engine.queue);
    page.histogram("vllm:request_inference_time_seconds", |engine| &engine.inference);
    page.histogram("vllm:request_prefill_time_seconds", |engine| &engine.prefill);
    page.histogram("vllm:request_decode_time_seconds", |engine| &engine.decode);
    page.histogram("vllm:request_prefill_kv_computed_tokens", |engine| &engine.computed_lengths);
}

fn responses(out: &mut Writer, metrics: &Metrics) {
    let series = metrics.responses.iter().map(|((route, class), count)| {
        let labels = vec![
            ("handler", escaped(route)),
            ("method", "POST".to_owned()),
            ("status", format!("{class}xx")),
        ];
        (labels, *count as f64)
    });
    out.counter("http_requests", &series.collect::<Vec<_>>());
}
