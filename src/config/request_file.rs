//! A file that holds the body of a probe's request.

use std::path::Path;

use super::{ConfigError, text};
use crate::config::limits::MAX_REQUEST_FILE_BYTES;
use crate::core::probe::ChatRequest;

pub fn read(path: &Path) -> Result<ChatRequest, ConfigError> {
    ChatRequest::parse(&text::read(path, MAX_REQUEST_FILE_BYTES)?)
        .map_err(|cause| ConfigError(format!("the request file {} {cause}", path.display())))
}
