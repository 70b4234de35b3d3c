//! What vLLM 0.35's Python frontend records, and when.

mod engine;
mod histogram;
mod page;
mod unread;
mod writer;

use std::collections::BTreeMap;

pub use engine::{EngineMetrics, FinishReason, Finished};
pub use histogram::Bounds;

const CHAT_ROUTE: &str = "/v1/chat/completions";

/// What a server's page looks like, whatever its traffic.
#[derive(Clone, Debug)]
pub struct Shape {
    pub model: String,
    /// Data-parallel ranks, labelled from 0.
    pub engines: usize,
    /// `process_start_time_seconds`. A server with several API processes has none.
    pub start_time: Option<f64>,
    pub bounds: Bounds,
    pub size: PageSize,
}

impl Shape {
    /// The start time that a shape has unless it is given another, in Unix seconds.
    pub const START_TIME: f64 = 1_800_000_000.0;

    /// One engine, default bounds and a compact page.
    pub fn new(model: &str) -> Self {
        Self {
            model: model.to_owned(),
            engines: 1,
            start_time: Some(Self::START_TIME),
            bounds: Bounds::default(),
            size: PageSize::Compact,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageSize {
    /// Only the families that describe requests and load.
    Compact,
    /// Every family of a real page, with help lines and `_created` series: about 74 kB.
    Full,
}

/// One server's metrics.
///
/// ```
/// use vllm_slo_exporter::sim::{Finished, Metrics, Shape};
///
/// let mut metrics = Metrics::new(Shape::new("llama"));
/// metrics.serve(&Finished::steady(0.2, 11, 0.1));
/// metrics.engine(0).first_token(0.4, 100, 0);
/// metrics.respond(500);
/// assert!(metrics.page().contains(r#"vllm:generation_tokens_total{engine="0",model_name="llama"} 12.0"#));
/// ```
#[derive(Clone, Debug)]
pub struct Metrics {
    shape: Shape,
    engines: Vec<EngineMetrics>,
    /// By route and the status's first digit.
    responses: BTreeMap<(&'static str, u16), u64>,
}

impl Metrics {
    pub fn new(shape: Shape) -> Self {
        let engines = vec![EngineMetrics::new(&shape.bounds); shape.engines];
        Self { shape, engines, responses: BTreeMap::new() }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The books of the engine with this rank, which must be below [`Shape::engines`].
    pub fn engine(&mut self, rank: usize) -> &mut EngineMetrics {
        &mut self.engines[rank]
    }

    /// Records a whole request on the first engine, and its HTTP 200.
    pub fn serve(&mut self, request: &Finished) {
        self.engine(0).whole_request(request);
        self.respond(200);
    }

    /// Records the end of a response to a chat request.
    pub fn respond(&mut self, status: u16) {
        self.respond_on(CHAT_ROUTE, status);
    }

    /// Records the end of a response to a POST.
    pub fn respond_on(&mut self, route: &'static str, status: u16) {
        *self.responses.entry((route, status / 100)).or_default() += 1;
    }

    /// Begins a new process: every count is zero again. A shape without a start time keeps none.
    pub fn restart(&mut self, start_time: f64) {
        let start_time = self.shape.start_time.map(|_| start_time);
        *self = Self::new(Shape { start_time, ..self.shape.clone() });
    }

    /// Records all that has happened since an earlier copy of this process so many more times.
    pub fn repeat_since(&mut self, earlier: Self, times: u64) {
        for (key, count) in &mut self.responses {
            histogram::repeat(count, earlier.responses.get(key).copied().unwrap_or(0), times);
        }
        self.engines
            .iter_mut()
            .zip(earlier.engines)
            .for_each(|(engine, earlier)| engine.repeat_since(earlier, times));
    }

    /// The body of `/metrics`.
    pub fn page(&self) -> String {
        page::render(self)
    }
}
