//! The daemon's port for spans, through starts and reloads.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tracing::info;

use crate::app::Error;
use crate::config::OtlpConfig;
use crate::core::report::ReceiverReport;
use crate::core::span::Batch;
use crate::core::target::Target;
use crate::core::time::MINUTE;
use crate::io::listen::Refusals;
use crate::io::otlp::{self, Part, Receiver};

/// The core takes so many in well under a millisecond, and then sees to the scrapes.
const SPANS_AT_ONCE: usize = 1_024;
const QUEUE: usize = 16;
const REFUSAL_SHOWN_FOR: Duration = MINUTE.saturating_mul(15);

pub struct SpanPort {
    open: Option<(OtlpConfig, Result<Receiver, String>)>,
    refusals: Arc<Refusals>,
    sender: mpsc::Sender<Batch>,
    pub batches: mpsc::Receiver<Batch>,
}

fn in_small_batches(Part { batch: Batch { origin, spans }, .. }: Part) -> Vec<Batch> {
    let mut spans = spans.into_iter().peekable();
    let next = || {
        spans.peek()?;
        Some(Batch { origin: origin.clone(), spans: spans.by_ref().take(SPANS_AT_ONCE).collect() })
    };
    std::iter::from_fn(next).collect()
}

impl SpanPort {
    /// Spans wait in it until the core runs.
    pub fn open(config: Option<&OtlpConfig>) -> Result<Self, Error> {
        let (sender, batches) = mpsc::channel(QUEUE);
        let mut port =
            Self { open: None, refusals: Arc::new(Refusals::of(otlp::SENDER)), sender, batches };
        port.start(config).map_err(Error::failed)?;
        Ok(port)
    }

    fn start(&mut self, config: Option<&OtlpConfig>) -> Result<(), String> {
        // The old one may hold the same port.
        self.open = None;
        let Some(config) = config else { return Ok(()) };
        let (refusals, sender) = (Arc::clone(&self.refusals), self.sender.clone());
        let receiver = Receiver::start(config, refusals, in_small_batches, sender);
        let (_, receiver) =
            self.open.insert((config.clone(), receiver.map_err(|error| error.to_string())));
        info!("receiving spans on {}", receiver.as_ref().map_err(String::clone)?.address());
        Ok(())
    }

    /// Where a new port cannot be had, the old one stays.
    pub fn reconfigure(&mut self, config: Option<&OtlpConfig>) -> Result<(), String> {
        let working = self.open.as_ref().filter(|(_, receiver)| receiver.is_ok());
        let working = working.map(|(config, _)| config.clone());
        let has_failed = self.open.is_some() && working.is_none();
        if working.as_ref() == config && !has_failed {
            return Ok(());
        }
        self.start(config).inspect_err(|_| drop(self.start(working.as_ref())))
    }

    pub fn know<'a>(&self, targets: impl Iterator<Item = &'a Target>) {
        if let Some((_, Ok(receiver))) = &self.open {
            receiver.know(targets);
        }
    }

    /// Stops taking spans, and gives those whose senders have been told that they arrived.
    pub fn close(&mut self) -> Vec<Batch> {
        self.open = None;
        std::iter::from_fn(|| self.batches.try_recv().ok()).collect()
    }

    pub fn report(&self) -> Option<ReceiverReport> {
        let (config, receiver) = self.open.as_ref()?;
        let taken = receiver.as_ref().map(|receiver| receiver.address().to_string());
        Some(ReceiverReport {
            listen_address: taken.unwrap_or_else(|_| config.listen_address.to_string()),
            error: receiver.as_ref().err().cloned(),
            refused_total: self.refusals.total(),
            recent_refusal: self.refusals.last_within(REFUSAL_SHOWN_FOR).map(str::to_owned),
        })
    }
}
