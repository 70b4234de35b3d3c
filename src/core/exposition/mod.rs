//! Prometheus text and OpenMetrics bytes to borrowed samples. Knows no engine.
//!
//! The scanner takes a page in pieces of any size and allocates nothing per line.

mod labels;
mod line;
mod outline;
mod sample;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use memchr::{memchr, memchr_iter};

pub use labels::{LabelPairs, unescape};
use line::Recent;
use outline::Guide;
pub use outline::Outline;
pub use sample::Sample;
pub use value::number;

pub const MAX_LINE_BYTES: usize = 64 * 1024;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScanError {
    #[error("line {line} is longer than {MAX_LINE_BYTES} bytes, and begins with `{name}`")]
    LineTooLong { line: u64, name: String },
    #[error("line {line}: expected {expected} in `{text}`")]
    Syntax { line: u64, expected: &'static str, text: String },
    #[error("the reply ends in the middle of line {line}")]
    Unfinished { line: u64 },
}

/// How a page ends, which tells how sure we can be that it is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// OpenMetrics' `# EOF`.
    Marked,
    Newline,
    /// The last line parses, but its number may have lost digits.
    Unterminated,
}

#[derive(Debug, Default)]
pub struct Scanner {
    /// The start of a line that the next piece completes, cut just past the limit.
    carried: Vec<u8>,
    /// Whether lines of this name must be read. Without it, all must.
    is_needed: Option<fn(&[u8]) -> bool>,
    recent: Recent,
    guide: Option<Guide>,
    learnt: Option<(Outline, Arc<str>)>,
    lines: u64,
    ends_marked: bool,
}

impl Scanner {
    /// One that is faster where the page is like the outlined one with this model's name, and reads
    /// any page the same.
    pub fn following(outline: Arc<Outline>, model: Arc<str>) -> Self {
        Self { guide: Guide::new(outline, model), ..Self::default() }
    }

    /// One that outlines a page of this model, for [`Scanner::take_outline`]. This one allocates.
    pub fn learning(model: Arc<str>) -> Self {
        Self { learnt: Some((Outline::default(), model)), ..Self::default() }
    }

    /// Lets a line have any length, unless it has one of these names.
    pub fn needing_only(self, is_needed: fn(&[u8]) -> bool) -> Self {
        Self { is_needed: Some(is_needed), ..self }
    }

    /// How many lines it has come to the end of.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    pub fn take_outline(&mut self) -> Option<Outline> {
        self.learnt.take().map(|(outline, _)| outline.shrink())
    }

    /// Passes each sample that this piece completes to `visit`.
    pub fn feed<E: From<ScanError>>(
        &mut self,
        mut piece: &[u8],
        visit: &mut impl FnMut(Sample<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.carried.is_empty() {
            let Some(end) = memchr(b'\n', piece) else {
                return Ok(self.carry(piece)?);
            };
            self.carry(&piece[..end])?;
            let mut line = std::mem::take(&mut self.carried);
            self.scan_line(&line, visit)?;
            line.clear();
            self.carried = line;
            piece = &piece[end + 1..];
        }
        let mut start = 0;
        for end in memchr_iter(b'\n', piece) {
            self.scan_line(&piece[start..end], visit)?;
            start = end + 1;
        }
        Ok(self.carry(&piece[start..])?)
    }

    /// Reads a last line that has no newline.
    pub fn finish<E: From<ScanError>>(
        mut self,
        visit: &mut impl FnMut(Sample<'_>) -> Result<(), E>,
    ) -> Result<Ending, E> {
        let last = std::mem::take(&mut self.carried);
        match self.parse(&last) {
            Ok(Some(sample)) => visit(sample)?,
            Ok(None) => {}
            Err(error @ ScanError::LineTooLong { .. }) => return Err(error.into()),
            Err(_) => return Err(ScanError::Unfinished { line: self.lines }.into()),
        }
        Ok(match (self.ends_marked, last.trim_ascii().is_empty()) {
            (true, _) => Ending::Marked,
            (false, true) => Ending::Newline,
            (false, false) => Ending::Unterminated,
        })
    }

    fn carry(&mut self, bytes: &[u8]) -> Result<(), ScanError> {
        let room = MAX_LINE_BYTES + 1 - self.carried.len();
        self.carried.extend_from_slice(&bytes[..bytes.len().min(room)]);
        if (1..=bytes.len()).contains(&room) {
            self.check_unneeded(&self.carried, self.lines + 1)?;
        }
        Ok(())
    }

    /// Refuses a line past the limit, unless it is a comment or a sample that nobody needs.
    #[cold]
    fn check_unneeded(&self, text: &[u8], line: u64) -> Result<(), ScanError> {
        let text = &text[..MAX_LINE_BYTES];
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).trim_ascii_start();
        let (name, rest) = labels::split_name(text);
        let is_sample = !name.is_empty() && rest.trim_ascii_start().starts_with(b"{");
        if text.starts_with(b"#") || (is_sample && self.is_needed.is_some_and(|is| !is(name))) {
            return Ok(());
        }
        Err(ScanError::LineTooLong { line, name: beginning(name, 80) })
    }

    #[inline(always)]
    fn scan_line<E: From<ScanError>>(
        &mut self,
        line: &[u8],
        visit: &mut impl FnMut(Sample<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(sample) = self.parse(line)? {
            visit(sample)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn parse<'a>(&mut self, mut text: &'a [u8]) -> Result<Option<Sample<'a>>, ScanError> {
        self.lines += 1;
        if text.len() > MAX_LINE_BYTES {
            self.ends_marked = false;
            return self.check_unneeded(text, self.lines).map(|()| None);
        }
        if self.lines == 1 {
            text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        }
        let text = text.trim_ascii();
        let Some(&first) = text.first() else { return Ok(None) };
        self.ends_marked = text == b"# EOF";
        if first == b'#' {
            return Ok(None);
        }
        if let Some(sample) = self.guide.as_mut().and_then(|guide| guide.follow(text)) {
            self.recent.end_run();
            return Ok(Some(sample));
        }
        self.parse_in_full(text).map(Some)
    }

    #[inline(never)]
    fn parse_in_full<'a>(&mut self, text: &'a [u8]) -> Result<Sample<'a>, ScanError> {
        let sample =
            line::parse(text, &mut self.recent).map_err(|expected| self.syntax(expected, text))?;
        if let Some((outline, model)) = &mut self.learnt {
            outline.push(text, &sample, model.as_bytes());
        }
        Ok(sample)
    }

    #[cold]
    fn syntax(&self, expected: &'static str, text: &[u8]) -> ScanError {
        ScanError::Syntax { line: self.lines, expected, text: beginning(text, 160) }
    }
}

fn beginning(text: &[u8], bytes: usize) -> String {
    String::from_utf8_lossy(&text[..text.len().min(bytes)]).into_owned()
}
