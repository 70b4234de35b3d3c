//! Why a page cannot be scanned.

pub const MAX_LINE_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScanError {
    #[error("line {line} is longer than {MAX_LINE_BYTES} bytes, and begins with `{name}`")]
    LineTooLong { line: u64, name: String },
    #[error("line {line}: expected {expected} in `{text}`")]
    Syntax { line: u64, expected: &'static str, text: String },
    #[error("the reply ends in the middle of line {line}")]
    Unfinished { line: u64 },
}
