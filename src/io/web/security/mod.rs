//! `--web.config.file`, in the format of Prometheus's exporter-toolkit.

mod tls;
mod users;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, header};
use tracing::{info, warn};

use self::tls::Tls;
use self::users::Users;
use crate::config::yaml::{Document, Fields};
use crate::config::{ConfigError, text};
use crate::io::limits::MAX_WEB_CONFIG_BYTES;
use crate::io::sync::lock;

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// The status page names what it may load in the document itself, where framing cannot be ruled out.
const DEFAULT_HEADERS: [(HeaderName, &str); 5] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "deny"),
];

/// The headers that the file may set, and the values that each takes if there are only a few.
const SETTABLE_HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

/// The policy in force, which follows the file and those that it names.
pub(super) struct Security {
    path: Option<PathBuf>,
    policy: Mutex<Arc<Policy>>,
}

pub(super) struct Policy {
    pub tls: Option<Tls>,
    pub users: Users,
    /// Put on every answer.
    pub headers: HeaderMap,
    sources: Sources,
}

/// The files that a policy was made from, and what they held.
#[derive(Default)]
struct Sources(Vec<(PathBuf, String)>);

impl Sources {
    fn read(&mut self, path: &Path) -> Result<String, ConfigError> {
        let text = text::read(path, MAX_WEB_CONFIG_BYTES)?;
        self.0.push((path.to_owned(), text.clone()));
        Ok(text)
    }

    fn are_unchanged(&self) -> bool {
        self.0
            .iter()
            .all(|(path, was)| text::read(path, MAX_WEB_CONFIG_BYTES).is_ok_and(|is| is == *was))
    }
}

impl Security {
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        let policy = Mutex::new(Arc::new(Policy::read(path)?));
        Ok(Self { path: path.map(Path::to_owned), policy })
    }

    pub fn current(&self) -> Arc<Policy> {
        Arc::clone(&lock(&self.policy))
    }

    pub async fn follow_changes(self: Arc<Self>) {
        let mut logged = None;
        while self.path.is_some() {
            tokio::time::sleep(CHECK_EVERY).await;
            let security = Arc::clone(&self);
            let Ok(outcome) = tokio::task::spawn_blocking(move || security.refresh()).await else {
                continue;
            };
            if let Err(error) = &outcome
                && logged.as_ref() != Some(error)
            {
                warn!("the running web config stays in force: {error}");
            }
            logged = outcome.err();
        }
    }

    fn refresh(&self) -> Result<(), ConfigError> {
        let old = self.current();
        if old.sources.are_unchanged() {
            return Ok(());
        }
        let new = Policy::read(self.path.as_deref())?;
        // A file that is only half written must not open the door.
        if old.tls.is_some() != new.tls.is_some() || (new.users.is_empty() && !old.users.is_empty())
        {
            let why = "turning TLS on or off, or removing the last user, takes a restart";
            return Err(ConfigError(why.to_owned()));
        }
        *lock(&self.policy) = Arc::new(new);
        info!("the changed web config is in force");
        Ok(())
    }
}

impl Policy {
    fn read(path: Option<&Path>) -> Result<Self, ConfigError> {
        let mut sources = Sources::default();
        let text = path.map(|path| sources.read(path)).transpose()?.unwrap_or_default();
        let path = path.unwrap_or(Path::new(""));
        let document = Document::parse(&text, &path.display().to_string())?;
        let keys = ["tls_server_config", "http_server_config", "basic_auth_users", "rate_limit"];
        let root = document.root().fields(&keys)?;
        if let Some(node) = root.get("rate_limit") {
            return Err(node.error("this exporter does not support rate limits; remove the key"));
        }
        let folder = path.parent().unwrap_or(path);
        let tls = root.read("tls_server_config", |node| Tls::read(node, folder, &mut sources))?;
        Ok(Self {
            tls: tls.flatten(),
            users: root.read("basic_auth_users", Users::read)?.unwrap_or_default(),
            headers: headers(&root.section("http_server_config", &["http2", "headers"])?)?,
            sources,
        })
    }
}

fn headers(http: &Fields<'_>) -> Result<HeaderMap, ConfigError> {
    if let Some(node) = http.get("http2")
        && node.boolean()?
    {
        return Err(
            node.error("this exporter does not support HTTP/2; remove the key or set it to false")
        );
    }
    let defaults = DEFAULT_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value)));
    let mut headers = HeaderMap::from_iter(defaults);
    let given = http.section("headers", &SETTABLE_HEADERS.map(|(name, _)| name))?;
    for (name, choices) in SETTABLE_HEADERS {
        let Some(node) = given.get(name) else { continue };
        let value = node.parse(|text| {
            if !choices.is_empty()
                && !choices.iter().any(|choice| choice.eq_ignore_ascii_case(text))
            {
                return Err(format!("is not `{}`", choices.join("` or `")));
            }
            HeaderValue::from_str(text).map_err(|_| "cannot be the value of a header".to_owned())
        })?;
        let name = HeaderName::try_from(name).map_err(|error| node.error(error))?;
        if name == header::X_FRAME_OPTIONS && given.get("Content-Security-Policy").is_none() {
            // Browsers would let our default policy overrule it.
            headers.remove(header::CONTENT_SECURITY_POLICY);
        }
        headers.insert(name, value);
    }
    Ok(headers)
}
