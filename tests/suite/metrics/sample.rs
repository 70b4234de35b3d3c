//! A report in which everything is known, with values that tell the fields apart.

use std::sync::Arc;

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::report::*;
use vllm_slo_exporter::core::settings::{Alerts, Indicator, Terms};

pub fn labels(pairs: &[(&str, &str)]) -> Labels {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub fn report(model: &str) -> Report {
    let labels = labels(&[("model_name", model), ("role", "decode")]);
    let name = Arc::new(PoolName { pool: format!("{model}/decode"), labels });
    let targets = StateCounts { up: 1, ..StateCounts::default() };
    Report {
        timestamp_seconds: 1_800_000_000.0,
        targets: vec![target(&name)],
        probes: vec![probe(&name)],
        slos: vec![SloMatches { slo: "chat".to_owned(), matched_pools: 1 }],
        unmatched: vec![Unmatched {
            excludes_all: false,
            key: ConfigKey::Expect,
            entry: "typo".to_owned(),
            nearest: Arc::clone(&name),
        }],
        pools: vec![pool(name, targets)],
        discovery: vec![SourceReport {
            source: "pods".into(),
            healthy: true,
            error: None,
            targets,
        }],
        spans: Some(SpansReport::default()),
        exporter: ExporterReport {
            otlp: Some(ReceiverReport::default()),
            config_last_reload_success_timestamp_seconds: Some(1_799_999_000.5),
            external_url: Some("https://slo.example.com".to_owned()),
            store_healthy: Some(true),
            store_last_write_timestamp_seconds: Some(1_799_999_990.0),
            simulated_until_timestamp_seconds: Some(1_799_999_000.0),
            prometheus: Some(PrometheusReport {
                url: "http://prometheus:9090/".to_owned(),
                follows: false,
                healthy: true,
                error: None,
                backfill_progress_ratio: 0.25,
            }),
            ..ExporterReport::default()
        },
    }
}

fn pool(name: Arc<PoolName>, targets: StateCounts) -> PoolReport {
    PoolReport {
        name,
        state: PoolState::Serving,
        expected: false,
        targets,
        requests_running: Some(7.0),
        requests_waiting: Some(2.0),
        kv_cache_usage_ratio: Some(0.4),
        congestion: Congestion::default(),
        diagnosis: Some(Diagnosis { cause: Cause::Queue, evidence: String::new(), target: None }),
        figures: vec![figures()],
        slos: vec![slo()],
        spans: Some(spans()),
        trend: Vec::new(),
    }
}

fn spans() -> PoolSpans {
    let tier = TierFigures {
        prompt_tier: PromptTier::Long,
        requests_per_second: Some(0.5),
        ttft_seconds: distribution(110.0),
        tpot_seconds: distribution(120.0),
        e2e_seconds: distribution(130.0),
    };
    let figures =
        SpanFigures { window: "5m".to_owned(), coverage_ratio: Some(0.84), tiers: vec![tier] };
    PoolSpans { figures: vec![figures], ..PoolSpans::default() }
}

fn distribution(mean: f64) -> Distribution {
    let at = |step| Some(Quantile { lower: mean, estimate: mean + step, upper: Some(mean + 9.0) });
    Distribution {
        count: 50.0,
        mean: Some(mean),
        p50: at(1.0),
        p90: at(2.0),
        p95: at(3.0),
        p99: at(4.0),
    }
}

fn weightings(request: f64, token: f64, token_finished: f64) -> Weightings {
    Weightings { request: Some(request), token: Some(token), token_finished: Some(token_finished) }
}

fn figures() -> Figures {
    Figures {
        window: "5m".to_owned(),
        covered_seconds: 290.0,
        decode_seconds_per_token: weightings(0.05, 0.02, 0.025),
        decode_tokens_per_second: weightings(20.0, 50.0, 40.0),
        decode_weighting_ratio: Some(2.0),
        tokens_per_output_event: Some(1.5),
        single_token_request_ratio: Some(0.1),
        ttft_seconds: distribution(10.0),
        itl_seconds: distribution(20.0),
        tpot_seconds: distribution(30.0),
        e2e_seconds: distribution(40.0),
        queue_seconds: distribution(50.0),
        prefill_seconds: distribution(60.0),
        decode_seconds: distribution(70.0),
        prompt_tokens: distribution(80.0),
        output_tokens: distribution(90.0),
        prefill_tokens_per_second: Some(900.0),
        output_tokens_per_second: Some(350.0),
        requests_per_second: Some(3.5),
        preemptions_per_second: Some(0.01),
        prompt_cached_ratio: Some(0.3),
        abandoned_request_ratio: Some(0.02),
    }
}

fn slo() -> SloReport {
    let window = BurnWindow {
        window: "1h".to_owned(),
        events: 100.0,
        bad_events: 20.0,
        burn_rate: Some(Bounded { lower: 15.0, estimate: 20.0, upper: 30.0 }),
        coverage_ratio: 0.9,
        burn_rate_threshold: Some(14.4),
    };
    SloReport {
        name: "chat".to_owned(),
        indicator: Indicator::Ttft,
        threshold_seconds: Some(0.45),
        terms: Terms::default(),
        objective_ratio: 0.99,
        period_seconds: 2_592_000.0,
        min_bad_events: 5,
        alerts: Alerts::Page,
        labels: labels(&[("team", "chat")]),
        description: Some("Chat feels instant".to_owned()),
        runbook_url: Some("https://wiki.example.com/chat".to_owned()),
        excluded: false,
        events_total: 1_000.0,
        bad_events_total: Bounded { lower: 16.0, estimate: 21.5, upper: 31.0 },
        windows: vec![window],
        error_budget_remaining_ratio: Some(Bounded { lower: -2.0, estimate: -1.0, upper: -0.5 }),
        history_since_timestamp_seconds: Some(1_799_000_000.0),
        source_missing: false,
        alert_active: Verdict { page: true, ..Verdict::default() },
        alert_since_timestamp_seconds: Some(1_799_999_700.0),
    }
}

fn target(pool: &Arc<PoolName>) -> TargetReport {
    let engine = EngineReport {
        engine: "0".into(),
        stalled: false,
        stalled_since_timestamp_seconds: None,
        sleeping: false,
        last_progress_timestamp_seconds: Some(1_799_999_999.25),
    };
    let replica = Replica {
        condition: Condition::Serving,
        name: pool.clone(),
        engines: vec![engine],
        requests_running: Some(7.0),
        requests_waiting: Some(2.0),
        kv_cache_usage_ratio: Some(0.4),
        ttft_seconds: Some(0.3),
        decode_seconds_per_token: weightings(0.05, 0.02, 0.025),
        output_tokens_per_second: Some(350.0),
        requests_per_second: Some(3.5),
        shorter_windows: Vec::new(),
        outliers: vec![Outlier {
            indicator: Indicator::Ttft,
            since_timestamp_seconds: 1_799_999_400.0,
            mean_seconds: 0.3,
            peers_mean_seconds: 0.075,
        }],
    };
    TargetReport {
        condition: Condition::Serving,
        is_tried: true,
        name: "gpu-1:8000".into(),
        url: "http://gpu-1:8000/metrics".into(),
        source: Some("pods".into()),
        engine_kind: Some("vllm"),
        state: Some(TargetState::Up),
        up: Some(true),
        failure: None,
        failing_since_timestamp_seconds: None,
        scrape_duration_seconds: Some(0.025),
        scrape_failures_total: vec![FailureCount { reason: Reason::Timeout, count: 3 }],
        restarts_total: 1,
        pools: vec![replica],
    }
}

fn probe(pool: &Arc<PoolName>) -> ProbeReport {
    let mut chunk_gap_seconds = GapHistogram::default();
    for gap in [0.25, 0.5, 20.0] {
        chunk_gap_seconds.observe(gap);
    }
    let figures = ProbeFigures {
        samples: 4,
        first_chunk_seconds: Some(0.064),
        first_output_seconds: Some(0.379),
        first_answer_seconds: Some(0.9),
        seconds_per_token: Some(0.02),
        mean_chunk_gap_seconds: Some(0.08),
        max_chunk_gap_seconds: Some(0.3),
        max_tokens_per_chunk: Some(4.0),
        prompt_tokens: Some(500.0),
        cached_tokens: Some(16.0),
        completion_tokens: Some(64.0),
        prefill_tokens_per_second: Some(7_500.0),
        decode_tokens_per_second: Some(50.0),
    };
    ProbeReport {
        excused: false,
        probe: "tools".to_owned(),
        pool: Some(pool.clone()),
        requests_total: 5,
        failures_total: [(ProbeReason::Timeout, 1)].into(),
        last_timestamp_seconds: Some(1_799_999_980.0),
        last: Some(Measurement::default()),
        tiers: vec![TierReport {
            prompt_tier: Some(PromptTier::Short),
            figures,
            chunk_gap_seconds,
        }],
    }
}
