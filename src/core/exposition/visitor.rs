//! Whoever takes a page's samples.

use super::{Sample, ScanError};

pub trait Visitor {
    type Error: From<ScanError>;

    fn take(&mut self, sample: &Sample<'_>) -> Result<(), Self::Error>;

    /// Whether it would misread a page without the lines of this name. Others may have any length.
    fn needs(_name: &[u8]) -> bool {
        true
    }

    /// A number for all that it can tell from a name alone. An outline remembers it.
    fn tag(_name: &[u8]) -> u16 {
        0
    }

    /// Whether a sample whose name has this tag would by now change nothing.
    fn ignores(&self, _tag: u16) -> bool {
        false
    }
}

impl<E: From<ScanError>, F: FnMut(&Sample<'_>) -> Result<(), E>> Visitor for F {
    type Error = E;

    fn take(&mut self, sample: &Sample<'_>) -> Result<(), E> {
        self(sample)
    }
}
