//! One request to the API.

use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use reqwest::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION, RETRY_AFTER,
};
use reqwest::{Method, Response};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::answer::{self, Problem};
use crate::config::PrometheusConfig;
use crate::io::limits::{ANSWER_TIMEOUT, MAX_ANSWER_BYTES};
use crate::io::net::{HttpClient, presentable, root_cause};

/// Each server ignores those of the others. Thanos's own merging of replicas could take the series of
/// one scrape from two of them, and VictoriaMetrics moves the steps of a query that it may cache.
const WHOLE_AND_RAW: [(&str, &str); 5] = [
    ("dedup", "false"),
    ("partial_response", "false"),
    ("max_source_resolution", "0s"),
    ("deny_partial_response", "1"),
    ("nocache", "1"),
];

pub(super) struct Client {
    pub config: PrometheusConfig,
    runtime: Option<Runtime>,
}

impl Drop for Client {
    fn drop(&mut self) {
        // A name lookup cannot be cancelled, and must not hold up the exit.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Client {
    pub fn new(config: &PrometheusConfig) -> Result<Self, Problem> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            config: config.clone(),
            runtime: Some(runtime.map_err(|error| Problem::Passing(error.to_string(), None))?),
        })
    }

    /// `route` is under `/api/v1/`.
    pub fn ask<T: DeserializeOwned + Default>(
        &self,
        method: Method,
        route: &str,
        parameters: &[(&str, &str)],
    ) -> Result<T, Problem> {
        let client = HttpClient::new(&self.config.url, &self.config.access)
            .map_err(|failure| Problem::Lasting(failure.detail))?;
        let mut url = client.url.clone();
        url.set_path(&format!("{}/api/v1/{route}", url.path().trim_end_matches('/')));
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(parameters).extend_pairs(WHOLE_AND_RAW);
        // Within a cluster, compressing costs the server more than the bytes cost the network.
        let encoding = if url.scheme() == "https" { "gzip" } else { "identity" };
        let request = if method == Method::GET {
            url.query_pairs_mut().extend_pairs(parameters).extend_pairs(WHOLE_AND_RAW);
            client.request(method, url)
        } else {
            client
                .request(method, url)
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form.finish())
        };
        let request = request
            .headers(self.config.headers.clone())
            .header(ACCEPT_ENCODING, encoding)
            .timeout(ANSWER_TIMEOUT);
        let exchange = async {
            let reply = client.send(request).await.map_err(Problem::NoReply)?;
            read(reply)
                .await
                .map_err(|problem| problem.map(|text| format!("{} {text}", client.server)))
        };
        let outcome = self
            .runtime
            .as_ref()
            .map_or_else(|| Ok(T::default()), |runtime| runtime.block_on(exchange));
        outcome.map_err(|problem| problem.map(|text| presentable(&text, &client.secrets)))
    }
}

async fn read<T: DeserializeOwned + Default>(mut reply: Response) -> Result<T, Problem> {
    let header = |name: HeaderName| {
        reply
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_owned()
    };
    let (wait, is_gzip) = (
        header(RETRY_AFTER).parse().ok().map(Duration::from_secs),
        header(CONTENT_ENCODING) == "gzip",
    );
    if reply.status().is_redirection() {
        let place = header(LOCATION).split(['?', '#']).next().unwrap_or_default().to_owned();
        return Err(Problem::Lasting(format!(
            "redirects to {place}; if that is a login form, give credentials under `prometheus`, and otherwise give that address"
        )));
    }
    let too_large =
        || Problem::TooLarge(format!("answered with more than {} MiB", MAX_ANSWER_BYTES >> 20));
    let broken = |error: &(dyn std::error::Error + 'static)| {
        Problem::Passing(format!("broke off its answer: {}", root_cause(error)), None)
    };
    let mut body = Vec::new();
    while let Some(piece) = reply.chunk().await.map_err(|error| broken(&error))? {
        body.extend_from_slice(&piece);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(too_large());
        }
    }
    if is_gzip {
        let packed = std::mem::take(&mut body);
        GzDecoder::new(&packed[..])
            .take(MAX_ANSWER_BYTES as u64 + 1)
            .read_to_end(&mut body)
            .map_err(|error| broken(&error))?;
    }
    if body.len() > MAX_ANSWER_BYTES {
        Err(too_large())
    } else {
        answer::read(reply.status(), &body, wait)
    }
}
