//! A server's own thread, so that none of its clients can delay a scrape.

use std::io;
use std::thread::JoinHandle;

use tokio::sync::oneshot;

/// The server stops, and its ports are free, once this is dropped.
#[must_use]
pub struct Serving(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Serving {
    /// `spawn_tasks` runs here and now, and its tasks on the new thread.
    pub fn start(name: &str, spawn_tasks: impl FnOnce() -> io::Result<()>) -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let entered = runtime.enter();
        let spawned = spawn_tasks();
        drop(entered);
        let thread = std::thread::Builder::new().name(name.to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        })?;
        let serving = Self(Some((stop, thread)));
        spawned.map(|()| serving)
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
