//! A page without its values. The next page is nearly the same, and so is that of another server of
//! the same model, so one comparison replaces the parsing of a line's name and labels.

use std::ops::Range;
use std::sync::Arc;

use super::Sample;
use super::value::Value;

/// Lines past this much text are parsed every time.
const MAX_BYTES: usize = 192 * 1024;

#[derive(Debug, Default)]
pub struct Outline {
    heads: Vec<u8>,
    lines: Vec<Line>,
}

/// One sample's line up to its value. The ranges but the first are within that line.
#[derive(Debug, Default)]
struct Line {
    head: Range<u32>,
    name: Range<u32>,
    labels: Range<u32>,
    le: Option<Range<u32>>,
    same_histogram: bool,
}

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Outline {
    /// Adds a line, and the sample that was parsed from it.
    pub(super) fn push(&mut self, text: &[u8], sample: &Sample<'_>) {
        if self.heads.len() + size_of_val(self.lines.as_slice()) > MAX_BYTES {
            return;
        }
        let place = |part: &[u8]| {
            let start = text.element_offset(part.first()?)? as u32;
            Some(start..start + part.len() as u32)
        };
        let (name, labels) = (place(sample.name), place(sample.label_text));
        // The head ends with the closing brace, or with the space after a name that has none.
        let last = labels.as_ref().or(name.as_ref()).map_or(0, |range| range.end as usize);
        let is_plain = labels.is_some() || !text.contains(&b'{');
        let le = sample.le.and_then(place);
        let start = self.heads.len() as u32;
        if is_plain && le.is_some() == sample.le.is_some() {
            self.heads.extend_from_slice(text.get(..=last).unwrap_or_default());
        }
        self.lines.push(Line {
            head: start..self.heads.len() as u32,
            name: name.unwrap_or_default(),
            labels: labels.unwrap_or_default(),
            le,
            same_histogram: sample.same_histogram,
        });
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
    next: usize,
    last_matched: bool,
}

impl Guide {
    pub fn new(outline: Arc<Outline>) -> Self {
        Self { outline, next: 0, last_matched: false }
    }

    /// The sample on this line, if the line is the expected one.
    #[inline(always)]
    pub fn follow<'a>(&mut self, text: &'a [u8]) -> Option<Sample<'a>> {
        let in_step = std::mem::take(&mut self.last_matched);
        let line = self.outline.lines.get(self.next)?;
        self.next += 1;
        let head = self.outline.heads.get(wide(&line.head)).filter(|head| !head.is_empty())?;
        let value = Value::parse(text.strip_prefix(head)?).ok()?;
        self.last_matched = true;
        Some(Sample {
            name: text.get(wide(&line.name))?,
            label_text: text.get(wide(&line.labels))?,
            le: line.le.as_ref().and_then(|le| text.get(wide(le))),
            value,
            same_histogram: line.same_histogram && in_step,
        })
    }
}
