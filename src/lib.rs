//! The parts of the `vllm-slo-exporter` program.
//!
//! This library exists for the program's own tests and benchmarks. It is not a public API, and any
//! release may change it. `docs/architecture.md` explains the layers; each imports only from those
//! listed before it: [`core`], `render` and [`config`], `io`, `app`. `sim` imports none of them.

pub mod app;
pub mod config;
pub mod core;
pub mod io;
pub mod render;
pub mod sim;
