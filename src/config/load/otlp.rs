//! `otlp`: the port that takes spans.

use super::{Loader, Result, parsed};
use crate::config::yaml::Fields;
use crate::config::{ListenAddress, OtlpConfig};

impl Loader<'_> {
    pub(super) fn otlp(
        &mut self,
        root: &Fields<'_>,
        flag: Option<&str>,
    ) -> Result<Option<OtlpConfig>> {
        let section = root.section("otlp", &["listen_address", "authorization"])?;
        let in_file =
            parsed(&section, "listen_address", |text| Ok(text.parse::<ListenAddress>()?))?;
        let flag =
            flag.map(|text| ListenAddress::of_flag("--otlp.listen-address", text)).transpose()?;
        let credentials = section.read("authorization", |node| self.authorization(node))?.flatten();
        let Some(listen_address) = flag.or(in_file) else {
            if let Some(node) = section.get("authorization") {
                self.warn(node, "no spans are received, since `otlp` has no `listen_address`");
            }
            return Ok(None);
        };
        Ok(Some(OtlpConfig { listen_address, credentials }))
    }
}
