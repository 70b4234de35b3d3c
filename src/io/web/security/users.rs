//! `basic_auth_users`: passwords checked against bcrypt hashes.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, StatusCode, header};
use ring::digest;
use tokio::sync::Mutex;

use crate::config::ConfigError;
use crate::config::yaml::Node;
use crate::io::limits::MAX_PASSWORD_WAIT;
use crate::io::listen::Refusals;
use crate::io::web::refusal::Refusal;

#[derive(Default)]
pub(in crate::io::web) struct Users {
    users: BTreeMap<Vec<u8>, Arc<User>>,
    /// bcrypt is slow on purpose, so it gets one thread at most.
    turn: Arc<Mutex<()>>,
}

struct User {
    hash: String,
    /// A digest of the password that was found right, so that it is checked only once.
    proven: OnceLock<Vec<u8>>,
}

impl User {
    fn digest(&self, password: &[u8]) -> Vec<u8> {
        digest::digest(&digest::SHA256, &[self.hash.as_bytes(), password].concat())
            .as_ref()
            .to_vec()
    }

    fn has_proven(&self, password: &[u8]) -> bool {
        self.proven.get() == Some(&self.digest(password))
    }

    fn verify(&self, password: &[u8]) -> bool {
        let right = bcrypt::verify(password, &self.hash).unwrap_or(false);
        if right {
            self.proven.get_or_init(|| self.digest(password));
        }
        right
    }
}

impl Users {
    pub fn read(node: &Node<'_>) -> Result<Self, ConfigError> {
        let mut users = BTreeMap::new();
        for (name, node) in node.entries()? {
            let hash = node.text()?.trim().to_owned();
            if !hash
                .parse::<bcrypt::HashParts>()
                .is_ok_and(|parts| (4..=31).contains(&parts.get_cost()))
            {
                return Err(
                    node.error("this is not a bcrypt hash; make one with `htpasswd -nBC 10 USER`")
                );
            }
            if name.contains(':') {
                return Err(node.error("a user's name cannot hold a colon"));
            }
            users.insert(name.into(), Arc::new(User { hash, proven: OnceLock::new() }));
        }
        Ok(Self { users, turn: Arc::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.users.is_empty()
    }

    /// The answer to a request that may not pass.
    pub async fn deny(&self, headers: &HeaderMap, refusals: &Refusals) -> Option<Response> {
        if self.is_empty() {
            return None;
        }
        let admitted = match credentials(headers) {
            Some((name, password)) => self.admit(&name, password).await,
            None => Some(false),
        };
        match admitted {
            Some(true) => None,
            Some(false) => {
                let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"vllm-slo-exporter\"")];
                Some((StatusCode::UNAUTHORIZED, challenge, "Unauthorized.\n").into_response())
            }
            None => {
                refusals.count(Refusal::TooManyLogins);
                let retry = [(header::RETRY_AFTER, "5")];
                Some((StatusCode::TOO_MANY_REQUESTS, retry, "Too many logins.\n").into_response())
            }
        }
    }

    /// `None` if its turn did not come.
    async fn admit(&self, name: &[u8], password: Vec<u8>) -> Option<bool> {
        // An unknown name takes as long as a known one, so that timing gives no names away.
        let known = self.users.get(name);
        let user = Arc::clone(known.or(self.users.values().next())?);
        let is_known = known.is_some();
        if is_known && user.has_proven(&password) {
            return Some(true);
        }
        let turn = tokio::time::timeout(MAX_PASSWORD_WAIT, Arc::clone(&self.turn).lock_owned())
            .await
            .ok()?;
        let check = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let proven_meanwhile = is_known && user.has_proven(&password);
            (proven_meanwhile || user.verify(&password)) && is_known
        });
        check.await.ok()
    }
}

fn credentials(headers: &HeaderMap) -> Option<(Vec<u8>, Vec<u8>)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let mut parts = decoded.splitn(2, |byte| *byte == b':');
    let pair = (parts.next()?.to_vec(), parts.next()?.to_vec());
    scheme.eq_ignore_ascii_case("basic").then_some(pair)
}
