//! Makes one list of all that was found, in which each server counts once.

use std::collections::HashSet;
use std::sync::Arc;

use super::aliases::Aliases;
use super::{Listing, Plan};
use crate::config::Endpoint;

pub fn gather(plan: &Plan) -> Listing {
    let mut endpoints = plan.configured.clone();
    let sources = plan.reporters.iter().map(|each| each.read_into(&mut endpoints)).collect();
    Listing { endpoints, sources }
}

/// Keeps the first mention of each server, and gives each a name of its own.
pub fn make_distinct(endpoints: &mut Vec<Endpoint>, aliases: &Aliases) {
    let mut ids = HashSet::new();
    let mut names = HashSet::new();
    endpoints.retain_mut(|Endpoint { target, .. }| {
        let is_known = aliases.of(&target.id).iter().any(|alias| ids.contains(alias));
        if is_known || !ids.insert(target.id.clone()) {
            return false;
        }
        // Such as one pod that two entries scrape on different ports.
        let (name, source) = (target.name.clone(), target.source.as_deref().unwrap_or("config"));
        for attempt in 1_usize.. {
            if names.insert(Arc::clone(&target.name)) {
                break;
            }
            target.name = match attempt {
                1 => format!("{name}@{source}").into(),
                _ => format!("{name}@{source}#{attempt}").into(),
            };
        }
        true
    });
}
