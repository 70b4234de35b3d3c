//! What one discovery entry has found, and what it keeps while it fails.
//!
//! An entry has parts that succeed or fail on their own: files, DNS names or namespaces.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::Notify;
use tracing::{info, warn};

use crate::config::Endpoint;
use crate::core::target::Source;
use crate::io::sync::lock;

/// Errors quote files and servers, so their length is capped.
const MAX_ERROR_BYTES: usize = 600;

/// The outcome of reading one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// `None` keeps the part's last targets. They are shared, since most outlast many readings.
    pub endpoints: Option<Vec<Arc<Endpoint>>>,
    pub error: Option<String>,
}

impl From<Result<Vec<Endpoint>, String>> for Reading {
    fn from(result: Result<Vec<Endpoint>, String>) -> Self {
        match result {
            Ok(endpoints) => {
                Self { endpoints: Some(endpoints.into_iter().map(Arc::new).collect()), error: None }
            }
            Err(error) => Self { endpoints: None, error: Some(error) },
        }
    }
}

#[derive(Clone, Default)]
struct Findings {
    /// The last good targets by part, which may date from before a reload.
    endpoints: BTreeMap<String, Vec<Arc<Endpoint>>>,
    /// The entry's parts now.
    parts: BTreeMap<String, Part>,
    answered: bool,
    error: Option<String>,
}

#[derive(Clone, Default)]
struct Part {
    answered: bool,
    error: Option<String>,
}

impl Findings {
    /// Whether the part's targets changed.
    fn record(&mut self, key: String, reading: Reading) -> bool {
        let part = self.parts.entry(key.clone()).or_default();
        part.error = reading.error;
        let Some(endpoints) = reading.endpoints else { return false };
        part.answered = true;
        let changed = self.endpoints.get(&key) != Some(&endpoints);
        self.endpoints.insert(key, endpoints);
        changed
    }

    /// One broken part must not keep the pools of the others from being watched.
    fn has_answer(&self) -> bool {
        let mut parts = self.parts.values();
        self.parts.is_empty()
            || parts.clone().any(|part| part.answered)
                && parts.all(|part| part.answered || part.error.is_some())
    }

    fn first_error(&self) -> Option<String> {
        let mut errors = self.parts.values().filter_map(|part| part.error.as_deref());
        let first = errors.next()?;
        let first = &first[..first.floor_char_boundary(MAX_ERROR_BYTES)];
        let first = first.replace(char::is_control, " ");
        Some(match errors.count() {
            0 => first,
            others => format!("{first} (and {others} more)"),
        })
    }
}

/// Where an entry's task leaves its findings for the merge.
#[derive(Clone)]
pub struct Reporter {
    name: Arc<str>,
    findings: Arc<Mutex<Findings>>,
    changed: Arc<Notify>,
}

impl Reporter {
    pub fn new(name: Arc<str>, predecessor: Option<&Self>, changed: Arc<Notify>) -> Self {
        let inherited = predecessor.map(|old| old.lock().clone()).unwrap_or_default();
        let findings = Findings { parts: BTreeMap::new(), ..inherited };
        Self { name, findings: Arc::new(Mutex::new(findings)), changed }
    }

    /// Names the parts that are about to be read.
    pub fn await_parts(&self, keys: &[String]) {
        self.lock().parts = keys.iter().map(|key| (key.clone(), Part::default())).collect();
    }

    pub fn report(&self, key: &str, reading: Reading) {
        self.update(|findings| findings.record(key.to_owned(), reading));
    }

    /// Reports every part at once. The targets of a part that is left out are gone.
    pub fn report_all(&self, readings: BTreeMap<String, Reading>) {
        self.update(|findings| {
            findings.parts.retain(|key, _| readings.contains_key(key));
            let mut changed = false;
            for (key, reading) in readings {
                changed |= findings.record(key, reading);
            }
            changed
        });
    }

    /// Adds the entry's targets to `endpoints`.
    pub fn read_into(&self, endpoints: &mut Vec<Endpoint>) -> Source {
        let findings = self.lock();
        endpoints.extend(findings.endpoints.values().flatten().map(|endpoint| {
            let mut endpoint = Endpoint::clone(endpoint);
            endpoint.target.source = Some(self.name.clone());
            endpoint
        }));
        Source {
            name: self.name.clone(),
            answered: findings.answered,
            error: findings.error.clone(),
        }
    }

    fn update(&self, change: impl FnOnce(&mut Findings) -> bool) {
        let findings = &mut *self.lock();
        let mut changed = change(findings);
        let was_working = findings.answered && findings.error.is_none();
        if findings.has_answer() {
            let before = findings.endpoints.len();
            findings.endpoints.retain(|key, _| findings.parts.contains_key(key));
            changed |= findings.endpoints.len() != before || !findings.answered;
            findings.answered = true;
        }
        let error = findings.first_error();
        let source = &*self.name;
        let targets: usize = findings.endpoints.values().map(Vec::len).sum();
        match &error {
            Some(error) if findings.error.as_ref() != Some(error) => {
                warn!(source, targets, error, "discovery is failing; its last targets are kept");
            }
            None if findings.answered && !was_working => {
                info!(source, targets, "discovery is working");
            }
            _ => {}
        }
        if changed || error != findings.error {
            findings.error = error;
            self.changed.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Findings> {
        lock(&self.findings)
    }
}
