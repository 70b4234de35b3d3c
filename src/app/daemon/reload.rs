//! Reads the configuration again when asked, one request at a time and away from the scrapes.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::systemd;
use crate::app::Error;
use crate::config::Config;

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
        let load = load.clone();
        let loaded = tokio::task::spawn_blocking(move || load()).await.map_err(Error::failed);
        let config = loaded.flatten().map_err(|error| error.to_string());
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
