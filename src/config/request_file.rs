//! A file that holds the body of a probe's request.

use std::path::Path;

use super::{ConfigError, text};
use crate::core::probe::ChatRequest;

const MAX_BYTES: u64 = 8 << 20;

pub fn read(path: &Path) -> Result<ChatRequest, ConfigError> {
    ChatRequest::parse(&text::read(path, MAX_BYTES)?)
        .map_err(|cause| ConfigError(format!("the request file {} {cause}", path.display())))
}
