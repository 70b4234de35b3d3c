//! The two requests that discovery makes of the Kubernetes API, and how they fail.

use std::time::Duration;

use futures_util::{Stream, StreamExt};
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, KubeconfigError};
use kube::core::Request;
use kube::{Client, Config};
use serde::Deserialize;
use tokio::time::timeout;

use super::pod::Pod;

pub const OWN_NAMESPACE: &str = "";
pub const ALL_NAMESPACES: &str = "*";

/// A page is held whole while it is decoded, and a real pod takes some 10 kB of it.
const PAGE_SIZE: u32 = 250;
const CONNECT_LIMIT: Duration = Duration::from_secs(5);
const REQUEST_LIMIT: Duration = Duration::from_secs(30);
/// The server is asked to end each watch after this long, which shows that it is still there.
const WATCH_SECONDS: u32 = 45;
pub const WATCH_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 15);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no Kubernetes credentials: {0}")]
    Credentials(String),
    #[error("the Kubernetes API server no longer has the version of the pods that it listed")]
    Expired,
    #[error("the Kubernetes API server answered {code}: {message}")]
    Refused { code: u16, message: String },
    #[error("the Kubernetes API server does not answer")]
    Silent,
    #[error("cannot reach the Kubernetes API server: {0}")]
    Unreachable(String),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 410 => Self::Expired,
            kube::Error::Api(status) => {
                Self::Refused { code: status.code, message: status.message }
            }
            // Its text can quote what a credential plugin printed.
            kube::Error::Auth(_) => {
                Self::Credentials("the token file or the credential plugin failed".to_owned())
            }
            other => Self::Unreachable(anyhow::Error::new(other).root_cause().to_string()),
        }
    }
}

/// The pods of one namespace, or of all, that match a selector.
pub struct Pods<'a> {
    client: Client,
    request: Request,
    selector: &'a str,
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
    items: Option<Vec<Pod>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMetadata {
    resource_version: String,
    r#continue: String,
}

impl<'a> Pods<'a> {
    pub async fn connect(namespace: &str, selector: &'a str) -> Result<Self, Error> {
        let mut config = credentials().await.map_err(Error::Credentials)?;
        config.connect_timeout = Some(CONNECT_LIMIT);
        // Retries inside the client would hide a failure for minutes.
        config.default_retry = false;
        let path = match namespace {
            ALL_NAMESPACES => "/api/v1/pods".to_owned(),
            OWN_NAMESPACE => format!("/api/v1/namespaces/{}/pods", config.default_namespace.trim()),
            named => format!("/api/v1/namespaces/{named}/pods"),
        };
        Ok(Self { client: Client::try_from(config)?, request: Request::new(path), selector })
    }

    /// Hands over each pod, and returns the version to watch from.
    pub async fn list<T>(&self, mut each: impl FnMut(Pod) -> T) -> Result<String, Error> {
        let mut parameters = ListParams::default().labels(self.selector).limit(PAGE_SIZE);
        loop {
            let request = self.request.list(&parameters).map_err(kube::Error::BuildRequest)?;
            let page: Page = in_time(self.client.request(request)).await?;
            for pod in page.items.into_iter().flatten() {
                each(pod);
            }
            if page.metadata.r#continue.is_empty() {
                return Ok(page.metadata.resource_version);
            }
            parameters.continue_token = Some(page.metadata.r#continue);
        }
    }

    pub async fn watch(
        &self,
        version: &str,
    ) -> Result<impl Stream<Item = Result<WatchEvent<Pod>, Error>> + use<>, Error> {
        let parameters = WatchParams::default().labels(self.selector).timeout(WATCH_SECONDS);
        let request =
            self.request.watch(&parameters, version).map_err(kube::Error::BuildRequest)?;
        let events = in_time(self.client.request_events::<Pod>(request)).await?;
        Ok(events.map(|event| Ok(event?)))
    }
}

async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    Ok(timeout(REQUEST_LIMIT, request).await.map_err(|_| Error::Silent)??)
}

/// A kubeconfig if there is one, as for `kubectl`, and otherwise the pod's service account.
async fn credentials() -> Result<Config, String> {
    let kubeconfig = match Config::from_kubeconfig(&KubeConfigOptions::default()).await {
        Ok(config) => return Ok(config),
        // The parser's message quotes the file, tokens included.
        Err(KubeconfigError::Parse(_)) => return Err("the kubeconfig does not parse".to_owned()),
        Err(KubeconfigError::ParseNoProxy(cause)) => {
            return Err(format!(
                "the kubeconfig cannot be used, since NO_PROXY is not valid: {cause}"
            ));
        }
        Err(error) => error,
    };
    Config::incluster().map_err(|in_cluster| match std::env::var_os("KUBERNETES_SERVICE_HOST") {
        Some(_) => format!("is the service account's token mounted? {in_cluster}"),
        None => format!("this is not a pod, and {kubeconfig}"),
    })
}
