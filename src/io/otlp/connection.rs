//! One sender's connection, in HTTP/1 or HTTP/2.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::TcpStream;
use tokio::time::sleep;

use super::intake::Intake;
use super::limits::{EXPORTS_OF_A_CONNECTION, HEADER_BYTES, IDLE_TIME};
use crate::io::listen::Quiet;
use crate::io::sync::lock;

const UNINTELLIGIBLE: &str =
    "it speaks neither gRPC nor HTTP; this port takes no TLS, so its URL must begin with http://";

/// When its last request began.
pub(super) struct Activity(Mutex<Instant>);

impl Default for Activity {
    fn default() -> Self {
        Self(Mutex::new(Instant::now()))
    }
}

impl Quiet for Activity {
    fn quiet_for(&self) -> Duration {
        lock(&self.0).elapsed()
    }
}

pub(super) async fn serve<T: Send + 'static>(
    intake: Arc<Intake<T>>,
    stream: TcpStream,
    activity: Arc<Activity>,
) {
    let Ok(sender) = stream.peer_addr() else { return };
    let answer = service_fn(|request| {
        *lock(&activity.0) = Instant::now();
        let intake = Arc::clone(&intake);
        async move { Ok::<_, Infallible>(intake.answer(request, sender.ip()).await) }
    });
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().header_read_timeout(None).half_close(true).max_buf_size(HEADER_BYTES);
    http.http2()
        .max_concurrent_streams(EXPORTS_OF_A_CONNECTION)
        .max_header_list_size(HEADER_BYTES as u32);
    let idle = async {
        while let Some(left) = IDLE_TIME.checked_sub(activity.quiet_for()) {
            sleep(left).await;
        }
    };
    tokio::select! {
        ended = http.serve_connection(TokioIo::new(stream), answer) => {
            if ended.is_err_and(|error| error.downcast_ref().is_some_and(hyper::Error::is_parse)) {
                intake.refusals.count(UNINTELLIGIBLE);
            }
        }
        () = idle => {}
    }
}
