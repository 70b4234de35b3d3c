//! Credentials and TLS settings, shared by the targets that use them and read again as they age.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use rustls::ClientConfig;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::config::Access;
use crate::core::failure::{Failure, Reason};
use crate::io::net;

/// How long a rotated file can go unnoticed.
const LIFETIME: Duration = Duration::from_secs(1);

type Cache<T> = Arc<Mutex<Option<(Instant, Result<T, Failure>)>>>;

pub struct Keys {
    access: Arc<Access>,
    authorization: Cache<Option<HeaderValue>>,
    tls: Cache<Arc<ClientConfig>>,
}

impl Keys {
    pub fn new(access: &Arc<Access>) -> Arc<Self> {
        Arc::new(Self {
            access: access.clone(),
            authorization: Cache::default(),
            tls: Cache::default(),
        })
    }

    pub fn access(&self) -> &Arc<Access> {
        &self.access
    }

    pub async fn authorization(&self) -> Result<Option<HeaderValue>, Failure> {
        if self.access.credentials.is_none() {
            return Ok(None);
        }
        self.fresh(&self.authorization, |access| {
            access.credentials.as_ref().map(net::authorization_header).transpose()
        })
        .await
    }

    pub async fn tls(&self) -> Result<Arc<ClientConfig>, Failure> {
        self.fresh(&self.tls, |access| net::tls_client_config(&access.tls)).await
    }

    async fn fresh<T: Clone + Send + 'static>(
        &self,
        cache: &Cache<T>,
        read: fn(&Access) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut cached = cache.clone().lock_owned().await;
        if let Some((_, value)) = cached.as_ref().filter(|(at, _)| at.elapsed() < LIFETIME) {
            return value.clone();
        }
        // The lock goes along, so that a disk that hangs holds up one thread and no more.
        let access = self.access.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let value = read(&access);
            *cached = Some((Instant::now(), value.clone()));
            value
        });
        reading.await.map_err(|error| Failure::new(Reason::OutOfResources, error.to_string()))?
    }
}
