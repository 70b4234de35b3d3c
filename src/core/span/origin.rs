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
    /// Its target, by name or else by address. Another program may send from a target's machine,
    /// so the address does not count against a model that the spans name.
    pub fn target<T>(
        &self,
        named: impl Fn(&str) -> Option<T>,
        serves: impl Fn(&T, &str) -> bool,
    ) -> Option<T> {
        let fits = |target: &T| self.model_name.as_ref().is_none_or(|model| serves(target, model));
        let mut names = [&self.instance_id, &self.service_name].into_iter().flatten();
        names
            .find_map(|name| named(name))
            .or_else(|| named(self.target_at_address.as_ref()?).filter(fits))
    }
}
