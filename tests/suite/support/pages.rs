//! Pages of our own making, in the shapes of other engines and of old releases of vLLM.
//!
//! Each answer has a prompt of 100 tokens, 40 of them cached. It waits for 50 ms, gets its first token
//! after 300 ms, and then gets ten more, 20 ms apart.

use std::fmt::{self, Write};

const VLLM_FIRST_TOKEN: &[f64] = &[0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 10.0];
const VLLM_PER_TOKEN: &[f64] = &[0.01, 0.025, 0.05, 0.075, 0.1, 0.5, 2.5];
const VLLM_REQUEST: &[f64] = &[0.3, 0.5, 0.8, 1.0, 2.5, 60.0];
const VLLM_TOKENS: &[f64] = &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 2000.0];
const SGLANG_REQUEST: &[f64] = &[0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 2.0, 4.0];
const SGLANG_PER_TOKEN: &[f64] = &[0.01, 0.015, 0.02, 0.025, 0.1, 1.0];

pub struct Page {
    prefix: String,
    labels: String,
    text: String,
}

impl fmt::Display for Page {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Page {
    pub fn new(prefix: &str, labels: &str) -> Self {
        Self { prefix: prefix.to_owned(), labels: labels.to_owned(), text: String::new() }
    }

    /// The series that follow have these labels.
    pub fn under(self, labels: &str) -> Self {
        Self { labels: labels.to_owned(), ..self }
    }

    pub fn value(self, name: &str, value: impl Into<f64>) -> Self {
        self.labelled(name, "", value)
    }

    pub fn labelled(mut self, name: &str, further: &str, value: impl Into<f64>) -> Self {
        let labels: Vec<&str> =
            [further, &self.labels].into_iter().filter(|text| !text.is_empty()).collect();
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        writeln!(self.text, "{}{name}{labels} {}", self.prefix, value.into()).unwrap();
        self
    }

    /// With `count` samples of one value.
    pub fn histogram(mut self, name: &str, bounds: &[f64], count: u32, sample: f64) -> Self {
        let bucket = format!("{name}_bucket");
        for bound in bounds {
            let within = if sample <= *bound { count } else { 0 };
            self = self.labelled(&bucket, &format!("le=\"{bound:?}\""), within);
        }
        self.labelled(&bucket, "le=\"+Inf\"", count)
            .value(&format!("{name}_count"), count)
            .value(&format!("{name}_sum"), f64::from(count) * sample)
    }
}

/// The families of vLLM 0.4, which NIM and Ray have borrowed.
fn early_vllm(prefix: &str, labels: &str, answers: u32) -> Page {
    Page::new(prefix, labels)
        .value("num_requests_running", 0)
        .value("num_requests_waiting", 0)
        .value("gpu_cache_usage_perc", 0)
        .value("prompt_tokens_total", 100 * answers)
        .value("generation_tokens_total", 11 * answers)
        .histogram("time_to_first_token_seconds", VLLM_FIRST_TOKEN, answers, 0.3)
        .histogram("time_per_output_token_seconds", VLLM_PER_TOKEN, 10 * answers, 0.02)
        .histogram("e2e_request_latency_seconds", &VLLM_REQUEST[3..], answers, 0.5)
        .histogram("request_prompt_tokens", VLLM_TOKENS, answers, 100.0)
        .histogram("request_generation_tokens", VLLM_TOKENS, answers, 11.0)
}

pub fn vllm_0_4(answers: u32) -> String {
    let page = early_vllm("vllm:", r#"model_name="m""#, answers)
        .labelled("request_success_total", r#"finished_reason="length""#, answers)
        .under(r#"block_size="16""#)
        .value("cache_config_info", 1);
    // That release ends its page without a newline.
    format!("process_start_time_seconds 1.7e+09\n{page}").trim_end().to_owned()
}

pub fn nim(answers: u32) -> String {
    let page = early_vllm("", r#"model_name="m""#, answers)
        .labelled("request_finish_total", r#"finished_reason="length""#, answers)
        .value("request_success_total", answers)
        .value("request_failure_total", 0);
    format!("process_virtual_memory_bytes 1.2e+011\nprocess_start_time_seconds 1.7e+09\n{page}")
}

pub fn ray(answers: u32) -> String {
    let labels = r#"Component="core_worker",Version="2.32.0",WorkerId="01",model_name="m""#;
    let page = early_vllm("ray_vllm:", labels, answers);
    let page = page.labelled("request_success_total", r#"finished_reason="length""#, answers);
    format!("process_start_time_seconds 1.7e+09\nray_node_cpu_count{{ip=\"192.0.2.4\"}} 8\n{page}")
}

/// All that the first releases of TensorRT-LLM have.
fn trtllm_latencies(prefix: &str, labels: &str, answers: u32) -> Page {
    Page::new(prefix, labels)
        .labelled("request_success_total", r#"finished_reason="length""#, answers)
        .histogram("e2e_request_latency_seconds", VLLM_REQUEST, answers, 0.5)
        .histogram("time_to_first_token_seconds", VLLM_FIRST_TOKEN, answers, 0.3)
        .histogram("time_per_output_token_seconds", VLLM_PER_TOKEN, answers, 0.02)
        .histogram("request_queue_time_seconds", VLLM_REQUEST, answers, 0.05)
}

pub fn first_trtllm(answers: u32) -> String {
    trtllm_latencies("", r#"engine_type="undefined",model_name="undefined""#, answers).to_string()
}

/// Its gauges are as the last finish left them.
pub fn trtllm(answers: u32) -> String {
    trtllm_latencies("trtllm_", r#"engine_type="pytorch",model_name="m""#, answers)
        .histogram("request_prefill_time_seconds", VLLM_REQUEST, answers, 0.25)
        .histogram("request_decode_time_seconds", VLLM_REQUEST, answers, 0.2)
        .value("prompt_tokens_total", 100 * answers)
        .value("prompt_cached_tokens_total", 40 * answers)
        .value("generation_tokens_total", 11 * answers)
        .value("num_requests_running", 5)
        .value("num_requests_waiting", 2)
        .to_string()
}

/// The API server's series.
pub fn sglang(answers: u32) -> String {
    Page::new("sglang:", r#"is_streaming="true",model_name="m""#)
        .value("prompt_tokens_total", 100 * answers)
        .value("generation_tokens_total", 11 * answers)
        .value("num_requests_total", answers)
        .histogram("time_to_first_token_seconds", SGLANG_REQUEST, answers, 0.3)
        .histogram("e2e_request_latency_seconds", SGLANG_REQUEST, answers, 0.5)
        .histogram("request_time_per_output_token_seconds", SGLANG_PER_TOKEN, answers, 0.02)
        .under(r#"model_name="m""#)
        .histogram("inter_token_latency_seconds", SGLANG_PER_TOKEN, 10 * answers, 0.02)
        .labelled("cached_tokens_total", r#"cache_source="device""#, 40 * answers)
        .to_string()
}

/// The series of one of its schedulers.
pub fn sglang_rank(ranks: &str, answers: u32, decoded: u32, running: u32) -> String {
    Page::new("sglang:", &format!(r#"model_name="m",{ranks}"#))
        .labelled("realtime_tokens_total", r#"mode="decode""#, decoded)
        .labelled("realtime_tokens_total", r#"mode="prefill_compute""#, 60 * answers)
        .value("num_running_reqs", running)
        .value("num_queue_reqs", 0)
        .value("token_usage", 0.25)
        .histogram("queue_time_seconds", SGLANG_REQUEST, answers, 0.05)
        .to_string()
}

pub fn llamacpp(answers: u32, batches: u32, running: u32) -> String {
    Page::new("llamacpp:", "")
        .value("prompt_tokens_total", 60 * answers)
        .value("prompt_seconds_total", 0.25 * f64::from(answers))
        .value("tokens_predicted_total", 11 * answers)
        .value("tokens_predicted_seconds_total", 0.2 * f64::from(answers))
        .value("n_decode_total", batches)
        .value("requests_processing", running)
        .value("requests_deferred", 0)
        .to_string()
}

/// One model of a frontend, whose first tokens all take this long.
pub fn dynamo(model: &str, answers: u32, ttft: f64) -> Page {
    Page::new("dynamo_frontend_", &format!("model=\"{model}\""))
        .value("active_requests", 0)
        .value("queued_requests", 0)
        .value("model_ready", 1)
        .value("tokenizer_cache_cached_tokens_total", 0)
        .value("output_tokens_total", 11 * answers)
        .labelled("requests_total", r#"error_type="",status="success""#, answers)
        .histogram("time_to_first_token_seconds", &[0.0, 0.22, 0.47, 1.0, 2.2], answers, ttft)
        .histogram("inter_token_latency_seconds", &[0.0, 0.011, 0.035], 10 * answers, 0.02)
        .histogram("request_duration_seconds", &[0.0, 2.0, 4.0], answers, ttft + 0.2)
}

/// A page of vLLM, as a Dynamo worker repeats it.
pub fn as_dynamo_worker(page: &str) -> String {
    let labels = r#"{dynamo_component="backend",dynamo_namespace="dynamo",model="m","#;
    let lines = page.lines().filter(|line| line.starts_with("vllm:"));
    let engine: String = lines.map(|line| line.replacen('{', labels, 1) + "\n").collect();
    engine + "dynamo_component_uptime_seconds{worker_id=\"b8\"} 34\n"
}
