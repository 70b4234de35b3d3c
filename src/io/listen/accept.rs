//! Accepting connections, and making room when there are too many.
//!
//! At the limit the quietest connection goes, not the newest. So clients that hold connections
//! open cannot keep Prometheus or a health check out.

use std::fs::File;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;
use tokio::time::sleep;

use super::Refusals;
use crate::io::sync::lock;

const CROWDED: &str = "there are too many connections, and it was the quietest";
const OUT_OF_RESOURCES: &str = "the exporter is out of file descriptors or memory; see `ulimit -n`";
/// Scraping needs the rest of the file descriptors.
const SHARE_OF_DESCRIPTORS: u64 = 4;
/// A connection has at least this long to speak. Newer ones wait in the kernel meanwhile.
const GRACE: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_millis(20);

/// A connection, as far as making room goes.
pub trait Quiet: Send + Sync + 'static {
    fn quiet_for(&self) -> Duration;
}

pub struct Clients {
    refusals: Arc<Refusals>,
    limit: usize,
    open: Mutex<Vec<(Arc<dyn Quiet>, AbortHandle)>>,
}

impl Clients {
    pub fn new(most: u64, refusals: Arc<Refusals>) -> Arc<Self> {
        let descriptors = rlimit::Resource::NOFILE.get_soft().unwrap_or(u64::MAX);
        let limit = (descriptors / SHARE_OF_DESCRIPTORS).clamp(1, most) as usize;
        Arc::new(Self { refusals, limit, open: Mutex::default() })
    }

    pub async fn accept<Q: Quiet + Default, F: Future<Output = ()> + Send + 'static>(
        self: Arc<Self>,
        listener: TcpListener,
        serve: impl Fn(TcpStream, Arc<Q>) -> F,
    ) {
        // Given up when the process has no descriptor left, so that it can still be asked why.
        let mut spare = File::open("/dev/null").ok();
        let mut failing = false;
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    failing = false;
                    spare = spare.or_else(|| File::open("/dev/null").ok());
                    while self.count() >= self.limit && !self.close_quietest(CROWDED) {
                        sleep(PAUSE).await;
                    }
                    let activity = Arc::new(Q::default());
                    let _ = stream.set_nodelay(true);
                    let serving = serve(stream, Arc::clone(&activity));
                    lock(&self.open).push((activity, tokio::spawn(serving).abort_handle()));
                    // Lets a closed connection give up its descriptor before the next is taken.
                    tokio::task::yield_now().await;
                }
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(_) if spare.is_some() => spare = None,
                Err(_) => {
                    let counted = self.close_quietest(OUT_OF_RESOURCES);
                    if !counted && !failing {
                        self.refusals.count(OUT_OF_RESOURCES);
                    }
                    failing = true;
                    sleep(PAUSE).await;
                }
            }
        }
    }

    fn count(&self) -> usize {
        let mut open = lock(&self.open);
        open.retain(|(_, task)| !task.is_finished());
        open.len()
    }

    fn close_quietest(&self, why: &'static str) -> bool {
        let mut open = lock(&self.open);
        open.retain(|(_, task)| !task.is_finished());
        let quiet = open.iter().map(|(activity, _)| activity.quiet_for()).enumerate();
        let Some((index, _)) =
            quiet.filter(|(_, quiet)| *quiet >= GRACE).max_by_key(|(_, quiet)| *quiet)
        else {
            return false;
        };
        open.swap_remove(index).1.abort();
        self.refusals.count(why);
        true
    }
}
