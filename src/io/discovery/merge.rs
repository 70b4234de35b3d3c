//! Makes one list of all that was found, in which each server counts once.

use std::collections::HashSet;

use super::aliases::Aliases;
use super::{Listing, Plan};
use crate::config::Endpoint;
use crate::core::target::make_names_distinct;

pub fn gather(plan: &Plan) -> Listing {
    let mut endpoints = plan.configured.clone();
    let sources = plan.reporters.iter().map(|each| each.read_into(&mut endpoints)).collect();
    Listing { endpoints, sources }
}

/// Keeps the first mention of each server, and gives each a name of its own.
pub fn make_distinct(endpoints: &mut Vec<Endpoint>, aliases: &Aliases) {
    let mut ids = HashSet::new();
    endpoints.retain(|Endpoint { target, .. }| {
        let is_known = aliases.of(&target.id).iter().any(|alias| ids.contains(alias));
        !is_known && ids.insert(target.id.clone())
    });
    make_names_distinct(endpoints.iter_mut().map(|endpoint| &mut endpoint.target));
}
