//! `targets`, and those given with `--target`.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Loader, Names, Result, access, labels, list_of_at_most, parsed};
use crate::config::limits::MAX_TARGETS;
use crate::config::yaml::{Fields, Node, quoted};
use crate::config::{Access, ConfigError, Endpoint, value};

impl Loader<'_> {
    pub(super) fn targets(
        &mut self,
        root: &Fields<'_>,
        default: &Arc<Access>,
        from_flags: &[String],
    ) -> Result<Vec<Endpoint>> {
        let (mut targets, mut urls, mut names) = (Vec::new(), HashSet::new(), Names::default());
        for node in list_of_at_most(MAX_TARGETS, root, "targets")? {
            let endpoint = self.target(&node, default)?;
            if urls.insert(endpoint.target.id.clone()) {
                names.claim(&endpoint.target.name, &node)?;
                targets.push(endpoint);
            } else {
                self.warn(&node, "this server is listed twice; only its first entry counts");
            }
        }
        for address in from_flags {
            let endpoint = Endpoint::parse(address, default)
                .map_err(|error| ConfigError(format!("--target: {error}")))?;
            if !urls.insert(endpoint.target.id.clone()) {
                continue;
            }
            if targets.iter().any(|other: &Endpoint| other.target.name == endpoint.target.name) {
                return Err(ConfigError(format!(
                    "--target: two targets would be named {}; name them in a config file",
                    quoted(&endpoint.target.name)
                )));
            }
            targets.push(endpoint);
        }
        Ok(targets)
    }

    fn target(&mut self, node: &Node<'_>, default: &Arc<Access>) -> Result<Endpoint> {
        let at = |url: &Node<'_>, access: &Arc<Access>| {
            Endpoint::parse(url.text()?, access).map_err(|error| url.error(error))
        };
        if node.is_scalar() {
            return at(node, default);
        }
        let entry = node.fields(&access::with_keys(&["url", "name", "labels"]))?;
        let access = self.access(&entry, default)?;
        let mut endpoint = at(entry.require("url")?, &access)?;
        access::check_one_login(&entry, endpoint.access != access)?;
        if let Some(name) = parsed(&entry, "name", value::name)? {
            endpoint.target.name = name.into();
        }
        endpoint.target.labels = labels::of_servers(&entry, "labels")?.into();
        Ok(endpoint)
    }
}
