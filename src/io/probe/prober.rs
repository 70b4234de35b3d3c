//! Sends one request and times its stream.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::models::{self, Model};
use super::reply;
use super::transport::Transport;
use crate::config::Access;
use crate::core::probe::{
    ChatRequest, Measurement, ProbeFailure, ProbeReason, Prompt, StreamMeter, UsageLevel,
    filler_words, prompt,
};
use crate::core::time::duration_label;
use crate::io::net;

const BUILT_IN_MAX_TOKENS: u32 = 64;
/// How much of a reply is kept to explain why it is not a stream.
const KEPT_BYTES: usize = 4_096;

pub struct Plan {
    pub url: Url,
    pub access: Arc<Access>,
    /// These two override a request file's own.
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
    /// For all that one request needs, the look-up of its model included.
    pub timeout: Duration,
}

pub struct Outcome {
    /// The model that was asked for, if it came to that.
    pub model: Option<String>,
    pub measurement: Measurement,
    /// Something to tell the user once.
    pub warning: Option<String>,
}

/// Probes one server, and remembers what it has learned of it.
pub struct Prober {
    plan: Plan,
    listed: Mutex<Option<Model>>,
    usage: Mutex<UsageLevel>,
}

impl Prober {
    pub fn new(plan: Plan) -> Self {
        Self { plan, listed: Mutex::default(), usage: Mutex::default() }
    }

    pub async fn measure(&self, prompt: &Prompt) -> Outcome {
        let began = Instant::now();
        let mut outcome =
            Outcome { model: None, measurement: Measurement::default(), warning: None };
        let mut secrets = Vec::new();
        let result = async {
            let transport = Transport::new(&self.plan.url, &self.plan.access)?;
            secrets = transport.secrets().to_vec();
            let deadline = began + self.plan.timeout;
            let answered = timeout_at(deadline, async {
                let (model, request) = self.prepare(&transport, prompt, &mut outcome).await?;
                self.send(&transport, &request, &model).await
            });
            let (sent, response) = answered.await.map_err(|_| self.late("without a reply"))??;
            Ok(self.read(response, sent, deadline).await)
        };
        let mut measurement = result
            .await
            .unwrap_or_else(|failure| StreamMeter::default().fail(began.elapsed(), failure));
        measurement.error = measurement.error.map(|error| net::presentable(&error, &secrets));
        if matches!(
            measurement.reason,
            Some(ProbeReason::UnknownModel | ProbeReason::PromptTooLong)
        ) {
            // The server may have been redeployed with another model or context.
            *self.listed.lock().await = None;
        }
        Outcome { measurement, ..outcome }
    }

    async fn prepare(
        &self,
        transport: &Transport,
        source: &Prompt,
        outcome: &mut Outcome,
    ) -> Result<(String, ChatRequest), ProbeFailure> {
        let (model, mut request, max_tokens) = match source {
            Prompt::File(request) => {
                let model = match self.plan.model.clone().or_else(|| request.model()) {
                    Some(name) => name,
                    None => self.model(transport).await?.name,
                };
                (model, request.clone(), self.plan.max_tokens)
            }
            Prompt::BuiltIn(tier) => {
                let Model { name, context } = self.model(transport).await?;
                let max_tokens = self.plan.max_tokens.unwrap_or(BUILT_IN_MAX_TOKENS);
                let words = filler_words(*tier, context, max_tokens.into());
                outcome.warning = context.filter(|_| words < tier.least_tokens()).map(|context| {
                    format!(
                        "a {tier} prompt does not fit the model's context of {context} tokens, \
                         so a shorter one is sent"
                    )
                });
                let request = ChatRequest::with_prompt(&prompt(words, fastrand::u64(..)));
                (name, request, Some(max_tokens))
            }
        };
        if let Some(limit) = max_tokens {
            request.limit_tokens(limit);
        }
        outcome.model = Some(model.clone());
        Ok((model, request))
    }

    async fn model(&self, transport: &Transport) -> Result<Model, ProbeFailure> {
        let mut listed = self.listed.lock().await;
        if let Some(model) = listed.as_ref() {
            return Ok(model.clone());
        }
        let look_up = models::look_up(transport, self.plan.model.as_deref());
        let model = match &self.plan.model {
            None => look_up.await?,
            // Only the context is wanted, and a gateway need not have this route.
            Some(name) => (tokio::time::timeout(self.plan.timeout / 4, look_up).await.ok())
                .and_then(Result::ok)
                .unwrap_or_else(|| Model { name: name.clone(), context: None }),
        };
        Ok(listed.insert(model).clone())
    }

    /// Returns when the accepted request was sent. A server that takes a request for a bad one may
    /// only dislike its `stream_options`, and need not say so; it is then asked for less usage.
    async fn send(
        &self,
        transport: &Transport,
        request: &ChatRequest,
        model: &str,
    ) -> Result<(Instant, Response), ProbeFailure> {
        let mut usage = *self.usage.lock().await;
        loop {
            let body = request.body(model, usage);
            let sent = Instant::now();
            let response = transport.chat(body).await?;
            if response.status().is_success() {
                *self.usage.lock().await = usage;
                return Ok((sent, response));
            }
            let is_bad_request = matches!(response.status().as_u16(), 400 | 422);
            let failure = reply::refusal(response).await;
            let names_option =
                ["stream_options", "_usage"].iter().any(|name| failure.detail.contains(name));
            let may_help =
                failure.reason == ProbeReason::HttpStatus && (is_bad_request || names_option);
            usage = usage.lower().filter(|_| may_help).ok_or(failure)?;
        }
    }

    async fn read(&self, mut response: Response, sent: Instant, deadline: Instant) -> Measurement {
        let mut meter = StreamMeter::default();
        let mut start = Vec::new();
        let reading = timeout_at(deadline, async {
            // A connection that breaks is judged like one that closes: by what had arrived.
            while !meter.is_done()
                && let Ok(Some(bytes)) = response.chunk().await
            {
                meter.feed(sent.elapsed(), &bytes)?;
                start.extend(bytes.iter().take(KEPT_BYTES - start.len()));
            }
            Ok(())
        });
        let result = reading.await.unwrap_or_else(|_| Err(self.late(&meter.progress())));
        let elapsed = sent.elapsed();
        // Some gateways mislabel a good stream, so the label alone refuses nothing.
        let is_other = !meter.has_events() && reply::is_labelled_otherwise(&response);
        match result {
            Err(failure) if failure.reason == ProbeReason::Timeout => meter.fail(elapsed, failure),
            _ if is_other => meter.fail(elapsed, reply::not_a_stream(&response, &start)),
            Err(failure) => meter.fail(elapsed, failure),
            Ok(()) => meter.finish(elapsed),
        }
    }

    fn late(&self, progress: &str) -> ProbeFailure {
        let limit = duration_label(self.plan.timeout);
        ProbeFailure::new(ProbeReason::Timeout, format!("timed out at {limit}, {progress}"))
    }
}
