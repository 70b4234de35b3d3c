//! Reads the configuration again when asked, one request at a time and away from the scrapes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::systemd;
use crate::app::Error;
use crate::config::Config;
use crate::config::limits::RELOAD_TIMEOUT;
use crate::core::time::duration_label;

pub type LoadConfig = Arc<dyn Fn() -> Result<Config, Error> + Send + Sync>;
pub type Reply = oneshot::Sender<Result<(), String>>;

pub struct Loaded {
    pub config: Result<Config, String>,
    /// The owner drops it once the configuration is in force, or sends why it is refused.
    pub done: oneshot::Sender<String>,
}

pub async fn serve(
    load: LoadConfig,
    mut requests: mpsc::Receiver<Option<Reply>>,
    owner: mpsc::Sender<Loaded>,
) {
    while let Some(reply) = requests.recv().await {
        systemd::reloading();
        let config = load_within(RELOAD_TIMEOUT, Arc::clone(&load)).await;
        let (done, finished) = oneshot::channel();
        if owner.send(Loaded { config, done }).await.is_err() {
            return;
        }
        let outcome = finished.await.map_or(Ok(()), Err);
        systemd::ready();
        if let Some(reply) = reply {
            let _ = reply.send(outcome);
        }
    }
}

async fn load_within(time: Duration, load: LoadConfig) -> Result<Config, String> {
    match tokio::time::timeout(time, tokio::task::spawn_blocking(move || load())).await {
        Ok(loaded) => loaded.map_err(Error::failed).flatten().map_err(|error| error.to_string()),
        Err(_) => Err(format!(
            "its files could not be read within {}; one may be a pipe, or on a mount that hangs",
            duration_label(time)
        )),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[tokio::test]
    async fn a_file_that_never_answers_fails_the_reload() {
        let test_has_ended = Arc::new(Barrier::new(2));
        let file_answers = Arc::clone(&test_has_ended);
        let load: LoadConfig = Arc::new(move || {
            file_answers.wait();
            Ok(Config::parse("")?)
        });
        let outcome = load_within(Duration::from_millis(1), load).await;
        test_has_ended.wait();
        assert!(outcome.is_err_and(|error| error.contains("could not be read within 1ms")));
    }
}
