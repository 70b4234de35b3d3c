//! All that tells whose spans these are.

/// A span names no host or model, so these come from its resource and its connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub instance_id: Option<String>,
    pub service_name: Option<String>,
    pub model_name: Option<String>,
    /// The sender's IP address.
    pub address: Option<String>,
    /// The name of the target that has this address, if exactly one does.
    pub target_at_address: Option<String>,
}

impl Origin {
    /// The names that its target may have, the surest first.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        [&self.instance_id, &self.service_name, &self.target_at_address]
            .into_iter()
            .filter_map(Option::as_deref)
    }
}
