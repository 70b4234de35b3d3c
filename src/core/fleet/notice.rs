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

#[derive(Debug, Default)]
pub(super) struct Notices(pub Vec<Notice>);

impl Notices {
    /// A replay never takes them.
    const MAX_WAITING: usize = 20_000;

    pub fn push(&mut self, level: Level, message: String) {
        if self.0.len() < Self::MAX_WAITING {
            self.0.push(Notice { level, message });
        }
    }
}
