//! How the web server and signals reach the owner of the core.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use super::reload::Reply;
use crate::core::labels::Labels;
use crate::core::report::{Gate, Report};
use crate::core::settings::Settings;
use crate::io::store::{Past, ReadError};
use crate::io::web::Exporter;

/// A core that has not ticked for this long is taken for hung.
const HUNG_AFTER: Duration = Duration::from_secs(60);

/// Runs on the store's thread, and sends its own answer.
type Reader = Box<dyn FnOnce(Result<Past<'_>, ReadError>, &Settings) + Send>;

pub enum Question {
    Report(oneshot::Sender<Arc<Report>>),
    Gate(Labels, oneshot::Sender<Gate>),
    Past(Reader),
    Stop,
}

#[derive(Clone)]
pub struct Handle {
    pub questions: mpsc::Sender<Question>,
    pub reloads: mpsc::Sender<Option<Reply>>,
    pub last_tick: watch::Receiver<Instant>,
}

impl Handle {
    async fn ask<T>(&self, question: impl FnOnce(oneshot::Sender<T>) -> Question) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.questions.send(question(reply)).await.ok()?;
        answer.await.ok()
    }
}

impl Exporter for Handle {
    async fn report(&self) -> Option<Arc<Report>> {
        self.ask(Question::Report).await
    }

    async fn gate(&self, selector: Labels) -> Option<Gate> {
        self.ask(|reply| Question::Gate(selector, reply)).await
    }

    async fn read_past<T: Send + 'static>(
        &self,
        reading: impl FnOnce(&Past<'_>, &Settings) -> Result<T, ReadError> + Send + 'static,
    ) -> Option<Result<T, ReadError>> {
        let question = |reply: oneshot::Sender<_>| {
            Question::Past(Box::new(move |past, settings| {
                drop(reply.send(past.and_then(|past| reading(&past, settings))))
            }))
        };
        self.ask(question).await
    }

    async fn reload(&self) -> Result<(), String> {
        let (reply, answer) = oneshot::channel();
        // If this fails, the reply is dropped with it.
        let _ = self.reloads.send(Some(reply)).await;
        answer.await.unwrap_or_else(|_| Err("the exporter is stopping".to_owned()))
    }

    fn is_healthy(&self) -> bool {
        self.last_tick.borrow().elapsed() < HUNG_AFTER
    }

    fn is_ready(&self) -> bool {
        !self.questions.is_closed() && self.is_healthy()
    }
}
