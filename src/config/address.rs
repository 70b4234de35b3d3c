//! Server addresses as people type them.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::yaml::quoted;
use super::{Access, ConfigError, Credentials, Endpoint, Secret};
use crate::config::limits::MAX_URL_BYTES;
use crate::core::target::{Phase, Target};

pub const METRICS_PATH: &str = "/metrics";
/// What an OpenAI client is given as its base URL, or calls under it.
const API_PATHS: [&str; 4] = ["/v1", "/v1/models", "/v1/completions", "/v1/chat/completions"];

/// An HTTP or HTTPS URL, in which `http://` may be left out. A user and password are moved out of it.
pub fn parse_url(text: &str) -> Result<(Url, Option<Credentials>), ConfigError> {
    let text = text.trim();
    let fail = |cause: &str| {
        ConfigError(format!("{} is not a server's URL: {cause}", quoted(&without_secrets(text))))
    };
    if text.len() > MAX_URL_BYTES {
        return Err(fail(&format!("it is longer than {MAX_URL_BYTES} bytes")));
    }
    if text.contains(char::is_whitespace) {
        return Err(fail("it holds a space; give each server on its own"));
    }
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    if !["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
        return Err(fail("the scheme must be http or https"));
    }
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    if tail.contains('@') {
        return Err(fail(
            "percent-encode any `/`, `?` or `#` in the password, and `@` in the path",
        ));
    }
    // The URL parser would take `8000` for an IPv4 address, and `http:/x` for the host `http`.
    if host.bytes().all(|byte| byte.is_ascii_digit()) || host.ends_with(':') || host == "http" {
        return Err(fail("write it like http://gpu-1:8000"));
    }
    if host.contains(',') {
        return Err(fail("it holds a comma; give each server on its own"));
    }
    let mut url =
        Url::parse(&format!("{scheme}://{rest}")).map_err(|error| fail(&error.to_string()))?;
    if url.port() == Some(0) {
        return Err(fail("the port must be from 1 to 65535"));
    }
    let secret = |part| Secret::Inline(percent_decode_str(part).decode_utf8_lossy().into_owned());
    let credentials = authority.contains('@').then(|| Credentials::Basic {
        username: secret(url.username()),
        password: secret(url.password().unwrap_or_default()),
    });
    url.set_username("").and(url.set_password(None)).map_err(|()| fail("it has no host"))?;
    url.set_fragment(None);
    Ok((url, credentials))
}

/// A URL, valid or not, without the parts that may hold a secret: its user, password and query.
pub fn without_secrets(url: &str) -> String {
    let shown = match url.rsplit_once('@') {
        Some((_, rest)) => format!("...@{rest}"),
        None => url.to_owned(),
    };
    shown.split_once('?').map_or_else(|| shown.clone(), |(head, _)| format!("{head}?..."))
}

/// `host:port`, also where the port is the scheme's own.
pub fn host_and_port(url: &Url) -> String {
    let port = url.port_or_known_default().unwrap_or_default();
    format!("{}:{port}", url.host_str().unwrap_or_default())
}

impl Endpoint {
    /// The target at an address such as `gpu-1:8000` or `http://gpu-1:8000/v1`, with its default
    /// name. Credentials in the address replace those of `access`.
    pub fn parse(address: &str, access: &Arc<Access>) -> Result<Self, ConfigError> {
        let (mut url, credentials) = parse_url(address)?;
        let path = url.path().trim_end_matches('/');
        // Some servers answer only with the slash. It still names the same server.
        let as_written =
            (path.ends_with(METRICS_PATH) && path != url.path()).then(|| url.as_str().into());
        let base = API_PATHS.iter().find_map(|api| path.strip_suffix(api));
        if let Some(base) =
            base.or(path.strip_suffix(METRICS_PATH)).or(path.is_empty().then_some(""))
        {
            url.set_path(&format!("{base}{METRICS_PATH}"));
        }
        let access = match credentials {
            Some(_) => Arc::new(Access { credentials, tls: access.tls.clone() }),
            None => Arc::clone(access),
        };
        let endpoint = Self::new(&url, access);
        Ok(Self { url: as_written.unwrap_or(endpoint.url), ..endpoint })
    }

    /// The target whose page is exactly at `url`, with its default name.
    pub fn new(url: &Url, access: Arc<Access>) -> Self {
        let path = if url.path() == METRICS_PATH { "" } else { url.path() };
        let target = Target {
            id: url.as_str().into(),
            name: format!("{}{path}", host_and_port(url)).into(),
            labels: Arc::default(),
            source: None,
            phase: Phase::Running,
        };
        Self { url: target.id.clone(), target, access }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(address: &str) -> Result<Endpoint, ConfigError> {
        Endpoint::parse(address, &Arc::default())
    }

    #[test]
    fn the_usual_forms_mean_one_server() {
        for address in [
            "gpu-1:8000",
            " gpu-1:8000/ ",
            "HTTP://GPU-1:8000",
            "http://gpu-1:8000/v1",
            "http://gpu-1:8000/v1/",
            "http://gpu-1:8000/v1/chat/completions",
            "http://gpu-1:8000/metrics/#top",
            "http://ann:secret@gpu-1:8000/metrics",
        ] {
            let target = parse(address).unwrap().target;
            assert_eq!((&*target.id, &*target.name), ("http://gpu-1:8000/metrics", "gpu-1:8000"));
        }
    }

    #[test]
    fn another_path_is_kept_and_named() {
        for (address, id, name) in [
            ("nim:8000/v1/metrics", "http://nim:8000/v1/metrics", "nim:8000/v1/metrics"),
            ("https://gw/llama/v1", "https://gw/llama/metrics", "gw:443/llama/metrics"),
            ("[::1]:8000/stats", "http://[::1]:8000/stats", "[::1]:8000/stats"),
        ] {
            let target = parse(address).unwrap().target;
            assert_eq!((&*target.id, &*target.name), (id, name));
        }
    }

    #[test]
    fn a_user_and_password_become_basic_auth() {
        let expected = Credentials::Basic {
            username: Secret::Inline("ann".into()),
            password: Secret::Inline("p@ss/w".into()),
        };
        assert_eq!(parse("ann:p@ss%2Fw@gpu-1:8000").unwrap().access.credentials, Some(expected));
    }

    #[test]
    fn a_bad_address_is_refused_without_its_secrets() {
        for address in [
            "",
            "8000",
            ":8000",
            "http:/gpu-1",
            "gpu-1:0",
            "a:8000,b:8000",
            "ftp://ann:hunter2@gpu-1",
            "http://ann:12/hunter2@gpu-1",
            "http://ann:hunter2@gpu-1:99999",
            "gpu-1:x/?key=hunter2",
        ] {
            let error = parse(address).expect_err(address).0;
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
