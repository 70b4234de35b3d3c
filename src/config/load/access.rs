//! `authorization`, `basic_auth` and `tls_config`, as in Prometheus.

use std::sync::Arc;

use super::{Loader, Result, parsed};
use crate::config::yaml::{Fields, Node};
use crate::config::{Access, Credentials, Secret, TlsConfig, value};

/// The keys of an entry that also says how to reach a server.
pub fn with_keys(own: &[&'static str]) -> Vec<&'static str> {
    [own, &["authorization", "basic_auth", "tls_config"]].concat()
}

/// Refuses an entry that gives credentials both in its URL and by a key.
pub fn check_one_login(entry: &Fields<'_>, in_url: bool) -> Result<()> {
    match entry.get("authorization").or(entry.get("basic_auth")) {
        Some(node) if in_url => Err(node.error("the URL holds credentials too; keep only one")),
        _ => Ok(()),
    }
}

impl Loader<'_> {
    /// An entry's own credentials and TLS settings each replace those of `default` as a whole.
    pub(super) fn access(
        &mut self,
        entry: &Fields<'_>,
        default: &Arc<Access>,
    ) -> Result<Arc<Access>> {
        let credentials = match (entry.get("authorization"), entry.get("basic_auth")) {
            (Some(_), Some(_)) => {
                return Err(entry.error("give either `authorization` or `basic_auth`, not both"));
            }
            (Some(node), None) => self.authorization(node)?,
            (None, Some(node)) => self.basic_auth(node)?,
            (None, None) => default.credentials.clone(),
        };
        let tls = entry.read("tls_config", |node| self.tls(node))?;
        let access = Access { credentials, tls: tls.unwrap_or_else(|| default.tls.clone()) };
        Ok(if access == **default { Arc::clone(default) } else { Arc::new(access) })
    }

    pub(super) fn authorization(&mut self, node: &Node<'_>) -> Result<Option<Credentials>> {
        let fields = node.fields(&["type", "credentials", "credentials_file"])?;
        let scheme = fields.read("type", Node::text)?.unwrap_or("Bearer").trim().to_owned();
        if scheme.is_empty() || !scheme.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(fields.require("type")?.error("must be one word, such as Bearer"));
        }
        if scheme.eq_ignore_ascii_case("basic") {
            return Err(fields.require("type")?.error("for Basic, use `basic_auth`"));
        }
        match self.secret(&fields, "credentials")? {
            Some(credentials) => {
                if matches!(&credentials, Secret::Inline(token) if token.trim().is_empty()) {
                    self.warn(node, "the token is empty");
                }
                Ok(Some(Credentials::Authorization { scheme, credentials }))
            }
            None if node.entries()?.is_empty() => Ok(None),
            None => Err(node.error("`credentials` or `credentials_file` is missing")),
        }
    }

    fn basic_auth(&mut self, node: &Node<'_>) -> Result<Option<Credentials>> {
        let fields = node.fields(&["username", "username_file", "password", "password_file"])?;
        let password = self.secret(&fields, "password")?.unwrap_or(Secret::Inline(String::new()));
        match self.secret(&fields, "username")? {
            Some(username) => Ok(Some(Credentials::Basic { username, password })),
            None if node.entries()?.is_empty() => Ok(None),
            None => Err(node.error("`username` or `username_file` is missing")),
        }
    }

    fn tls(&mut self, node: &Node<'_>) -> Result<TlsConfig> {
        #[rustfmt::skip]
        let fields = node.fields(&[
            "ca", "ca_file", "cert", "cert_file", "key", "key_file", "server_name",
            "insecure_skip_verify",
        ])?;
        let identity = match (self.secret(&fields, "cert")?, self.secret(&fields, "key")?) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => {
                return Err(
                    node.error("a client certificate needs both `cert_file` and `key_file`")
                );
            }
        };
        Ok(TlsConfig {
            ca: self.secret(&fields, "ca")?,
            identity,
            server_name: parsed(&fields, "server_name", value::name)?,
            insecure_skip_verify: fields.read("insecure_skip_verify", Node::boolean)? == Some(true),
        })
    }

    /// The value of `key`, or the file that `<key>_file` names.
    fn secret(&mut self, fields: &Fields<'_>, key: &str) -> Result<Option<Secret>> {
        match (fields.get(key), fields.get(&format!("{key}_file"))) {
            (Some(_), Some(file)) => {
                Err(file.error(format!("give either `{key}` or `{key}_file`, not both")))
            }
            (Some(inline), None) => Ok(Some(Secret::Inline(inline.text()?.to_owned()))),
            (None, Some(file)) => {
                // Only a warning: the file may be on its way, and the other targets need watching.
                let secret = Secret::File(self.path(file)?);
                if let Err(error) = secret.reveal() {
                    self.warn(file, error);
                }
                Ok(Some(secret))
            }
            (None, None) => Ok(None),
        }
    }
}
