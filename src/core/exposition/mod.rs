//! Prometheus text and OpenMetrics bytes to borrowed samples. Knows no engine.
//!
//! The scanner takes a page in pieces of any size and allocates nothing per line.

mod error;
mod labels;
mod line;
mod outline;
mod sample;
#[cfg(test)]
mod tests;
mod value;
mod visitor;

use std::sync::Arc;

use memchr::memchr;

pub use error::{MAX_LINE_BYTES, ScanError};
pub use labels::{LabelPairs, unescape};
use line::Recent;
use outline::Guide;
pub use outline::Outline;
pub use sample::{Familiar, Sample};
pub use visitor::Visitor;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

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

    /// How many lines it has come to the end of.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    pub fn take_outline(&mut self) -> Option<Outline> {
        self.learnt.take().map(|(outline, _)| outline.shrink())
    }

    /// Passes on each sample that this piece completes.
    pub fn feed<V: Visitor>(&mut self, mut piece: &[u8], visitor: &mut V) -> Result<(), V::Error> {
        if !self.carried.is_empty() {
            let Some(end) = memchr(b'\n', piece) else {
                return Ok(self.carry::<V>(piece)?);
            };
            self.carry::<V>(&piece[..end])?;
            let mut line = std::mem::take(&mut self.carried);
            self.scan_line(&line, visitor)?;
            line.clear();
            self.carried = line;
            piece = &piece[end + 1..];
        }
        loop {
            if let Some(guide) = &mut self.guide
                && let lines @ 1.. = guide.follow(&mut piece, visitor)?
            {
                (self.lines, self.ends_marked) = (self.lines + lines, false);
                self.recent.end_run();
            }
            let Some(end) = memchr(b'\n', piece) else {
                return Ok(self.carry::<V>(piece)?);
            };
            self.scan_line(&piece[..end], visitor)?;
            piece = &piece[end + 1..];
        }
    }

    /// Reads a last line that has no newline.
    pub fn finish<V: Visitor>(mut self, visitor: &mut V) -> Result<Ending, V::Error> {
        let last = std::mem::take(&mut self.carried);
        match self.parse::<V>(&last) {
            Ok(Some(sample)) => visitor.take(&sample)?,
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

    fn carry<V: Visitor>(&mut self, bytes: &[u8]) -> Result<(), ScanError> {
        let room = MAX_LINE_BYTES + 1 - self.carried.len();
        self.carried.extend_from_slice(&bytes[..bytes.len().min(room)]);
        if (1..=bytes.len()).contains(&room) {
            check_unneeded::<V>(&self.carried, self.lines + 1)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn scan_line<V: Visitor>(&mut self, line: &[u8], visitor: &mut V) -> Result<(), V::Error> {
        match &self.parse::<V>(line)? {
            Some(sample) => visitor.take(sample),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn parse<'a, V: Visitor>(
        &mut self,
        mut text: &'a [u8],
    ) -> Result<Option<Sample<'a>>, ScanError> {
        self.lines += 1;
        if text.len() > MAX_LINE_BYTES {
            self.ends_marked = false;
            return check_unneeded::<V>(text, self.lines).map(|()| None);
        }
        if self.lines == 1 {
            text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        }
        let text = text.trim_ascii();
        let Some(&first) = text.first() else { return Ok(None) };
        self.ends_marked = text == b"# EOF";
        (first != b'#').then(|| self.parse_sample::<V>(text)).transpose()
    }

    #[inline(never)]
    fn parse_sample<'a, V: Visitor>(&mut self, text: &'a [u8]) -> Result<Sample<'a>, ScanError> {
        let sample =
            line::parse(text, &mut self.recent).map_err(|expected| self.syntax(expected, text))?;
        self.guide.iter_mut().for_each(Guide::pass_line);
        if let Some((outline, model)) = &mut self.learnt {
            outline.push(text, &sample, model.as_bytes(), V::tag(sample.name));
        }
        Ok(sample)
    }

    #[cold]
    fn syntax(&self, expected: &'static str, text: &[u8]) -> ScanError {
        ScanError::Syntax { line: self.lines, expected, text: beginning(text, 160) }
    }
}

/// Refuses a line past the limit, unless it is a comment or a sample that nobody needs.
#[cold]
fn check_unneeded<V: Visitor>(text: &[u8], line: u64) -> Result<(), ScanError> {
    let text = &text[..MAX_LINE_BYTES];
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).trim_ascii_start();
    let (name, rest) = labels::split_name(text);
    let is_sample = !name.is_empty() && rest.trim_ascii_start().starts_with(b"{");
    if text.starts_with(b"#") || (is_sample && !V::needs(name)) {
        return Ok(());
    }
    Err(ScanError::LineTooLong { line, name: beginning(name, 80) })
}

fn beginning(text: &[u8], bytes: usize) -> String {
    String::from_utf8_lossy(&text[..text.len().min(bytes)]).into_owned()
}
