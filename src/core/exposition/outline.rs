//! A page without its values and its model's name. The next page is nearly the same, and so is that
//! of any server of the same version, so comparisons replace the parsing of a line's name and labels.

use std::ops::Range;
use std::sync::Arc;

use super::Sample;
use super::value::Value;

/// Lines past this much text are parsed every time.
const MAX_BYTES: usize = 192 * 1024;

#[derive(Debug, Default)]
pub struct Outline {
    /// Each line up to its value, without the label value that is left blank.
    heads: Vec<u8>,
    lines: Vec<Line>,
}

/// Places are within the line's head.
#[derive(Debug, Default)]
struct Line {
    head_length: u16,
    blank: Option<u16>,
    name: Range<u16>,
    labels: Range<u16>,
    le: Option<Range<u16>>,
    same_histogram: bool,
}

/// Whether a label's value stands on a page as it is.
fn needs_no_escapes(value: &[u8]) -> bool {
    !value.iter().any(|byte| b"\"\\\n".contains(byte))
}

impl Outline {
    /// Adds a line, and the sample that was parsed from it. A label of the value `blank` is left blank.
    pub(super) fn push(&mut self, text: &[u8], sample: &Sample<'_>, blank: &[u8]) {
        if self.heads.len() + size_of_val(self.lines.as_slice()) <= MAX_BYTES {
            let line = self.add_head(text, sample, blank);
            self.lines.push(line.unwrap_or_default());
        }
    }

    fn add_head(&mut self, text: &[u8], sample: &Sample<'_>, blank: &[u8]) -> Option<Line> {
        let place = |part: &[u8]| {
            let start = text.element_offset(part.first()?)?;
            Some(start..start + part.len())
        };
        let (name, labels) = (place(sample.name)?, place(sample.label_text));
        let le = sample.le.map_or(Some(None), |le| place(le).map(Some))?;
        // The head ends with the closing brace, or with the space after a name that has none.
        let head = text.get(..=labels.as_ref().unwrap_or(&name).end)?;
        if head.len() > u16::MAX.into() || (labels.is_none() && text.contains(&b'{')) {
            return None;
        }
        let is_blank =
            |(name, value): &(&[u8], &[u8])| !matches!(*name, b"" | b"le") && *value == blank;
        let blank = sample.labels().find(is_blank).and_then(|(_, value)| place(value));
        let cut = blank.clone().unwrap_or(head.len()..head.len());
        self.heads.extend_from_slice(&head[..cut.start]);
        self.heads.extend_from_slice(&head[cut.end..]);
        let moved = |at: usize| (if at >= cut.end { at - cut.len() } else { at }) as u16;
        let moved_range = |range: Range<usize>| moved(range.start)..moved(range.end);
        Some(Line {
            head_length: moved(head.len()),
            blank: blank.map(|range| range.start as u16),
            name: moved_range(name),
            labels: labels.map(moved_range).unwrap_or_default(),
            le: le.map(moved_range),
            same_histogram: sample.same_histogram,
        })
    }

    pub(super) fn shrink(mut self) -> Self {
        self.heads.shrink_to_fit();
        self.lines.shrink_to_fit();
        self
    }
}

/// A place in an outline. A line that differs is parsed, and the next is compared again.
#[derive(Debug)]
pub(super) struct Guide {
    outline: Arc<Outline>,
    filling: Arc<str>,
    next_line: usize,
    next_head: usize,
    last_matched: bool,
}

impl Guide {
    /// `filling` is expected in each blank.
    pub fn new(outline: Arc<Outline>, filling: Arc<str>) -> Option<Self> {
        needs_no_escapes(filling.as_bytes()).then_some(Self {
            outline,
            filling,
            next_line: 0,
            next_head: 0,
            last_matched: false,
        })
    }

    /// The sample on this line, if the line is the expected one.
    #[inline(always)]
    pub fn follow<'a>(&mut self, text: &'a [u8]) -> Option<Sample<'a>> {
        let in_step = std::mem::take(&mut self.last_matched);
        let line = self.outline.lines.get(self.next_line)?;
        let head = self.next_head..self.next_head + usize::from(line.head_length);
        (self.next_line, self.next_head) = (self.next_line + 1, head.end);
        let head = self.outline.heads.get(head).filter(|head| !head.is_empty())?;
        let rest = match line.blank {
            Some(at) => {
                let (before, after) = head.split_at_checked(at.into())?;
                text.strip_prefix(before)?
                    .strip_prefix(self.filling.as_bytes())?
                    .strip_prefix(after)?
            }
            None => text.strip_prefix(head)?,
        };
        let value = Value::parse(rest).ok()?;
        self.last_matched = true;
        let (blank, filled) = (line.blank.unwrap_or(u16::MAX), self.filling.len());
        let moved = |at: u16| usize::from(at) + if at > blank { filled } else { 0 };
        let part = |range: &Range<u16>| text.get(moved(range.start)..moved(range.end));
        Some(Sample {
            name: part(&line.name)?,
            label_text: part(&line.labels)?,
            le: line.le.as_ref().and_then(part),
            value,
            same_histogram: line.same_histogram && in_step,
        })
    }
}
