//! Servers that are well, though their reply has no engine's series.

use super::{Appearance, EngineKind, PageReader, Prefix, Snapshot};
use crate::core::exposition::Sample;
use crate::core::failure::Failure;

impl Prefix {
    /// The page of a server that is well without any engine's series, if it can be.
    pub(super) fn bare_page(&self) -> Option<Snapshot> {
        let mut reader = PageReader::new();
        reader.take(&Sample::new(self.host?, "", None, 0.0, false)).ok()?;
        reader.finish().ok()
    }
}

impl EngineKind {
    /// One whose series all appear on first use has an empty reply until its first request.
    pub fn excuse(&self, failure: Failure) -> Result<Snapshot, Failure> {
        let is_lazy = |page: &Snapshot| {
            page.processes.iter().all(|it| it.dialect.series_appear == Appearance::OnFirstUse)
        };
        let prefixes = self.prefixes.iter().filter(|_| failure.is_an_empty_reply());
        prefixes.filter_map(Prefix::bare_page).find(is_lazy).ok_or(failure)
    }
}
