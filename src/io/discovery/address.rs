//! From a discovered address to the target at it.

use std::sync::Arc;

use crate::config::address::{METRICS_PATH, parse_url};
use crate::config::{Access, ConfigError, DiscoveryEntry, Endpoint};

/// The target at `host:port`, with the entry's scheme, path, credentials and labels.
pub fn endpoint(entry: &DiscoveryEntry, address: &str) -> Result<Endpoint, String> {
    let mut endpoint =
        locate(address, &entry.scheme, &entry.path, &entry.access).map_err(|error| error.0)?;
    endpoint.target.labels = entry.labels.clone();
    Ok(endpoint)
}

/// An address that has a scheme or a path of its own keeps it.
pub fn locate(
    address: &str,
    scheme: &str,
    path: &str,
    access: &Arc<Access>,
) -> Result<Endpoint, ConfigError> {
    let address = match address.trim() {
        whole if whole.contains("://") => whole.to_owned(),
        bare => format!("{scheme}://{bare}"),
    };
    let endpoint = Endpoint::parse(&address, access)?;
    if path == METRICS_PATH {
        return Ok(endpoint);
    }
    let (mut url, _) = parse_url(&address)?;
    if url.path() != "/" {
        return Ok(endpoint);
    }
    let (path, query) =
        path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    url.set_path(path);
    url.set_query(query);
    Ok(Endpoint::new(&url, endpoint.access))
}
