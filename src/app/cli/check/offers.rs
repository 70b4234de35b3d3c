//! What a server is, and what its page offers and lacks.

use std::collections::BTreeMap;

use crate::core::settings::Indicator;
use crate::core::vllm::{Counter, Engine, Family, Prefix, Process, Snapshot};
use crate::render::view::words::{counted, visible};

struct Feature {
    name: &'static str,
    /// What a server needs in order to have it.
    needs: &'static str,
    is_offered: fn(&Process, &Engine) -> bool,
}

fn has(engine: &Engine, family: Family) -> bool {
    engine.counts.histogram(family).is_some()
}

fn counts(engine: &Engine, counter: Counter) -> bool {
    engine.counts.counter(counter).is_some()
}

const FEATURES: &[Feature] = &[
    Feature {
        name: "first-token latency",
        needs: "vllm:time_to_first_token_seconds",
        is_offered: |_, engine| has(engine, Family::Ttft),
    },
    Feature {
        name: "inter-output latency",
        needs: "vllm:inter_token_latency_seconds",
        is_offered: |_, engine| has(engine, Family::Itl),
    },
    Feature {
        name: "token-weighted decode",
        needs: "first-token and inter-output latency, and vllm:generation_tokens_total",
        is_offered: |_, engine| {
            has(engine, Family::Ttft)
                && has(engine, Family::Itl)
                && counts(engine, Counter::GeneratedTokens)
        },
    },
    Feature {
        name: "request-weighted decode (tpot)",
        needs: "vLLM 0.11 or newer, with a bucket bound at one token",
        is_offered: |process, engine| process.offers(engine, Indicator::Tpot),
    },
    Feature {
        name: "end-to-end latency",
        needs: "vllm:e2e_request_latency_seconds",
        is_offered: |_, engine| has(engine, Family::E2e),
    },
    Feature {
        name: "queue and prefill time",
        needs: "vLLM 0.6.6 or newer",
        is_offered: |_, engine| has(engine, Family::Queue) && has(engine, Family::Prefill),
    },
    Feature {
        name: "prefill speed",
        needs: "vLLM 0.13 or newer",
        is_offered: |_, engine| counts(engine, Counter::ComputedTokens),
    },
    Feature {
        name: "cached prompt share",
        needs: "vLLM 0.16 or newer",
        is_offered: |_, engine| counts(engine, Counter::CachedTokens),
    },
    Feature {
        name: "running and waiting requests",
        needs: "vllm:num_requests_running, without which no stall is seen",
        is_offered: |_, engine| engine.load.running.is_some(),
    },
    Feature {
        name: "KV cache usage",
        needs: "vllm:kv_cache_usage_perc",
        is_offered: |_, engine| engine.load.kv_cache_usage.is_some(),
    },
    Feature {
        name: "HTTP errors",
        needs: "http_requests_total, which vLLM 0.8.5 or newer exports after its first response",
        is_offered: |process, _| process.responses.is_some(),
    },
    Feature {
        name: "start time",
        needs: "a single Python API server; restarts are found from falling counts instead",
        is_offered: |process, _| process.started.is_some(),
    },
];

/// Each engine, with the process that it belongs to.
pub fn engines(snapshot: &Snapshot) -> impl Iterator<Item = (&Process, &Engine)> + Clone {
    let processes = snapshot.processes.iter();
    processes.flat_map(|process| process.engines.iter().map(move |engine| (process, engine)))
}

pub fn describe(snapshot: &Snapshot) -> Vec<String> {
    let mut models: BTreeMap<&str, usize> = BTreeMap::new();
    for engine in snapshot.engines() {
        *models.entry(engine.model.as_deref().unwrap_or("a model without a name")).or_default() +=
            1;
    }
    if models.is_empty() {
        return vec![
            "It has no engine metrics yet. Send it a request, and check again.".to_owned(),
        ];
    }
    let serves =
        |(model, engines)| format!("Serves: {} ({})", visible(model), counted(engines, "engine"));
    let mut lines: Vec<String> = models.into_iter().map(serves).collect();
    let (offered, lacking): (Vec<&Feature>, Vec<&Feature>) = FEATURES.iter().partition(|feature| {
        engines(snapshot).all(|(process, engine)| (feature.is_offered)(process, engine))
    });
    lines.push(if offered.is_empty() { "Offers: nothing" } else { "Offers:" }.to_owned());
    lines.extend(offered.chunks(4).map(|features| {
        format!("  {}", features.iter().map(|each| each.name).collect::<Vec<_>>().join(", "))
    }));
    lines.push(if lacking.is_empty() { "Lacks: nothing" } else { "Lacks:" }.to_owned());
    lines.extend(lacking.iter().map(|each| format!("  {}: needs {}", each.name, each.needs)));
    let is_lazy = snapshot.flavor.rust_frontend || snapshot.flavor.prefix == Prefix::Ray;
    if is_lazy && !lacking.is_empty() && snapshot.engines().any(|each| each.counts.finished() == 0)
    {
        lines.push("This server exports a series only once it is used. Send it a request, and check again.".to_owned());
    }
    lines
}
