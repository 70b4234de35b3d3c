//! The demo's servers send their spans as vLLM does: to the exporter's port, every few seconds.

use std::convert::Infallible;

use http::header::CONTENT_TYPE;

use crate::core::time::SECOND;
use crate::sim::{HttpServer, Tracer};

/// For a server that names itself as its target is named.
pub fn named(name: &str) -> Tracer {
    Tracer::new(&[("service.instance.id", name)], fastrand::u64(..))
}

/// For one that only names its model.
pub fn of_model(model: &str) -> Tracer {
    Tracer::new(&[("model_name", model)], fastrand::u64(..))
}

pub async fn send(
    client: reqwest::Client,
    address: &str,
    mut servers: Vec<(&HttpServer, Tracer)>,
) -> Infallible {
    let url = format!("http://{address}/v1/traces");
    loop {
        tokio::time::sleep(5 * SECOND).await;
        for (server, tracer) in &mut servers {
            let export = tracer.export(&server.with(|it| it.take_truth()).requests);
            let request = client.post(&url).header(CONTENT_TYPE, "application/x-protobuf");
            if let Err(error) = request.timeout(SECOND).body(export).send().await {
                tracing::debug!("a simulated server has lost spans: {error}");
            }
        }
    }
}
