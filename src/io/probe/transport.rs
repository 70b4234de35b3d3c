//! The two requests of a probe.

use reqwest::header::{ACCEPT_ENCODING, CONTENT_TYPE};
use reqwest::{Method, RequestBuilder, Response};
use url::Url;

use super::routes::Routes;
use crate::config::Access;
use crate::core::failure::{Failure, Reason};
use crate::core::probe::{ProbeFailure, ProbeReason};
use crate::io::net::HttpClient;

/// Made anew for each request, so that keys and certificates can rotate, and all are timed alike.
pub struct Transport {
    client: HttpClient,
    routes: Routes,
}

impl Transport {
    pub fn new(url: &Url, access: &Access) -> Result<Self, ProbeFailure> {
        let client = HttpClient::new(url, access).map_err(unprepared)?;
        Ok(Self { routes: Routes::of(&client.url), client })
    }

    pub fn secrets(&self) -> &[String] {
        &self.client.secrets
    }

    pub async fn list_models(&self) -> Result<Response, ProbeFailure> {
        self.send(self.client.request(Method::GET, self.routes.models.clone())).await
    }

    pub async fn chat(&self, body: String) -> Result<Response, ProbeFailure> {
        let request = self.client.request(Method::POST, self.routes.chat.clone());
        self.send(request.header(CONTENT_TYPE, "application/json").body(body)).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ProbeFailure> {
        // A compressor on the way would hold chunks back.
        let reply = self.client.send(request.header(ACCEPT_ENCODING, "identity")).await;
        reply.map_err(|detail| ProbeFailure::new(ProbeReason::Connect, detail))
    }
}

fn unprepared(failure: Failure) -> ProbeFailure {
    let is_tls = failure.reason == Reason::Tls;
    let reason = if is_tls { ProbeReason::Connect } else { ProbeReason::Credentials };
    ProbeFailure::new(reason, failure.detail)
}
