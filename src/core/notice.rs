//! Changes of state that are worth a line in the log.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warn,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub level: Level,
    pub message: String,
}

impl Notice {
    pub fn info(message: String) -> Self {
        Self { level: Level::Info, message }
    }

    pub fn warn(message: String) -> Self {
        Self { level: Level::Warn, message }
    }
}
