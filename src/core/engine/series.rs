//! One engine on a page.

use std::ops::Add;
use std::sync::Arc;

use super::Counts;

#[derive(Clone, Debug)]
pub struct Engine {
    /// Tells it from the other engines of its process.
    pub key: Box<str>,
    pub model: Option<Arc<str>>,
    /// For people: its number, after its replica's name if it has one.
    pub name: Arc<str>,
    pub load: Load,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub running: Option<f64>,
    pub waiting: Option<f64>,
    /// Requests that the API server has in hand, whether or not the engine knows of them.
    pub accepted: Option<f64>,
    pub without_first_token: Option<f64>,
    pub kv_cache_usage: Option<f64>,
    pub sleeping: bool,
    /// Whether a frontend has workers for the model.
    pub is_ready: Option<bool>,
}

impl Load {
    /// Adds another engine's requests, and keeps the fuller cache. What neither tells stays unknown.
    pub fn add(&mut self, other: Self) {
        let both = |ours: Option<f64>, theirs| ours.into_iter().chain(theirs);
        let sum = |ours, theirs| both(ours, theirs).reduce(Add::add);
        self.running = sum(self.running, other.running);
        self.waiting = sum(self.waiting, other.waiting);
        self.accepted = sum(self.accepted, other.accepted);
        self.without_first_token = sum(self.without_first_token, other.without_first_token);
        self.kv_cache_usage = both(self.kv_cache_usage, other.kv_cache_usage).reduce(f64::max);
        self.is_ready = self.is_ready.max(other.is_ready);
    }

    /// The requests that the engine itself knows of.
    pub fn held(&self) -> f64 {
        self.running.unwrap_or(0.0) + self.waiting.unwrap_or(0.0)
    }

    pub fn in_flight(&self) -> f64 {
        self.held().max(self.accepted.unwrap_or(0.0))
    }
}
