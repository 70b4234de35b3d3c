//! What is wrong with a file or an argument.

/// A sentence for the operator, with the file and line where they are known. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);
