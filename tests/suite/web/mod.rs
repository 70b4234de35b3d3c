//! The exporter's own HTTP server, with the real binary.

mod clients;
mod history;
mod routes;
mod security;

use crate::support::exporter::Launch;
use crate::support::server::{Server, Vllm};

/// A server of the model `org/m`, and an exporter that finds it congested when first tokens take 4 s.
fn site() -> (Vllm, Server, Launch) {
    let vllm = Vllm::new("org/m");
    let server = vllm.serve();
    let launch = Launch::with_config(&format!(
        "scrape: {{interval: 100ms}}\ntargets: [{{url: '{}', labels: {{role: decode}}}}]\n\
         group_by: [role]\ncongestion: {{ttft: 3s}}",
        server.url()
    ));
    (vllm, server, launch)
}
