//! Simulated vLLM servers, for the demo, tests and benchmarks.
//!
//! Three layers, each usable alone:
//!
//! - [`Metrics`] keeps vLLM 0.35's books and renders its page. A test can drive it by hand.
//! - [`Simulator`] runs seeded traffic through engines in virtual time, and knows the [`Truth`].
//! - [`HttpServer`] serves a simulator on loopback, in real time.
//!
//! A [`Tracer`] makes the spans that vLLM would send for the truth's requests.
//!
//! Times are seconds. Nothing here imports the code that it is used to test.

mod engine;
mod http;
mod metrics;
mod request;
mod scenario;
mod simulator;
mod spans;

pub use http::HttpServer;
pub use metrics::{Bounds, EngineMetrics, FinishReason, Finished, Metrics, PageSize, Shape};
pub use request::{Ending, Gap, Request, Truth};
pub use scenario::{Lengths, Scenario, Speculation, Speeds, Workload};
pub use simulator::Simulator;
pub use spans::Tracer;
