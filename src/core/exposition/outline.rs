//! A page without its values and its model's name. The next page is nearly the same, and so is that
//! of any server of the same version, so comparisons replace the parsing of a line's name and labels.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::value::Value;
use super::{Familiar, MAX_LINE_BYTES, Sample, Visitor};

/// Lines past this much text are parsed every time.
const MAX_BYTES: usize = 192 * 1024;
/// What follows a model's name that is the last label.
const USUAL_END: &[u8; 3] = b"\"} ";

#[derive(Debug, Default)]
pub struct Outline {
    /// Each line up to its value, without the label value that is left blank.
    heads: Vec<u8>,
    lines: Vec<Line>,
    learnt_bytes: usize,
    /// The number of each, while it is being learnt.
    label_sets: HashMap<Vec<u8>, u16>,
}

/// Places are within the line's head.
#[derive(Debug, Default)]
struct Line {
    head_length: u16,
    blank: Option<u16>,
    name: Range<u16>,
    labels: Range<u16>,
    bound: Option<f64>,
    same_histogram: bool,
    familiar: Familiar,
}

/// Whether a label's value stands on a page as it is.
fn needs_no_escapes(value: &[u8]) -> bool {
    !value.iter().any(|byte| b"\"\\\n".contains(byte))
}

impl Outline {
    /// Adds a line, and the sample that was parsed from it. A label of the value `blank` is left blank.
    pub(super) fn push(&mut self, text: &[u8], sample: &Sample<'_>, blank: &[u8], tag: u16) {
        if self.learnt_bytes <= MAX_BYTES {
            self.learnt_bytes += text.len() + size_of::<Line>();
            let line = self.add_head(text, sample, blank).unwrap_or_default();
            let familiar = Familiar { tag, label_set: self.number_of_labels(sample) };
            self.lines.push(Line { familiar, ..line });
        }
    }

    fn number_of_labels(&mut self, sample: &Sample<'_>) -> u16 {
        let pairs = sample.labels().flat_map(|(name, value)| {
            [name, b"\n", if name == b"le" { b"" } else { value }, b"\n"]
        });
        let next = self.label_sets.len() as u16;
        *self.label_sets.entry(pairs.flatten().copied().collect()).or_insert(next)
    }

    fn add_head(&mut self, text: &[u8], sample: &Sample<'_>, blank: &[u8]) -> Option<Line> {
        let place = |part: &[u8]| {
            let start = text.element_offset(part.first()?)?;
            Some(start..start + part.len())
        };
        let (name, labels) = (place(sample.name)?, place(sample.label_text));
        // The head ends with the space after the closing brace, or after a name that has none.
        let head = text.get(..=labels.as_ref().map_or(name.end, |labels| labels.end + 1))?;
        if head.len() > u16::MAX.into()
            || !head.ends_with(b" ")
            || (labels.is_none() && text.contains(&b'{'))
        {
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
            bound: sample.bound,
            same_histogram: sample.same_histogram,
            familiar: Familiar::default(),
        })
    }

    pub(super) fn shrink(mut self) -> Self {
        self.heads.shrink_to_fit();
        self.lines.shrink_to_fit();
        Self { label_sets: HashMap::new(), ..self }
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

    /// Reads whole lines off the start of `text` while they are the expected ones, and counts them.
    #[inline(always)]
    pub fn follow<V: Visitor>(
        &mut self,
        text: &mut &[u8],
        visitor: &mut V,
    ) -> Result<u64, V::Error> {
        let (Outline { heads, lines, .. }, filling) = (&*self.outline, self.filling.as_bytes());
        let (first, mut next_head, mut rest) = (self.next_line, self.next_head, *text);
        let mut next_line = first;
        while let Some(line) = lines.get(next_line)
            && let Some(head) = heads.get(next_head..next_head + usize::from(line.head_length))
            && let Some((value, after)) =
                line.after(head, filling, rest).and_then(Value::to_newline)
            && rest.len() - after.len() <= MAX_LINE_BYTES
        {
            if !visitor.ignores(line.familiar.tag) {
                let in_step = self.last_matched || next_line > first;
                visitor.take(&line.sample(rest, filling.len(), value, in_step))?;
            }
            (next_line, next_head, rest) = (next_line + 1, next_head + head.len(), after);
        }
        self.last_matched |= next_line > first;
        (self.next_line, self.next_head, *text) = (next_line, next_head, rest);
        Ok((next_line - first) as u64)
    }

    /// Moves past a sample that was parsed instead.
    pub fn pass_line(&mut self) {
        let line = self.outline.lines.get(self.next_line);
        self.next_head += line.map_or(0, |line| line.head_length.into());
        (self.next_line, self.last_matched) = (self.next_line + 1, false);
    }
}

impl Line {
    /// What follows this line's head, if `text` starts with it.
    #[inline(always)]
    fn after<'a>(&self, head: &[u8], filling: &[u8], text: &'a [u8]) -> Option<&'a [u8]> {
        // Comments, and lines that have no head, end here.
        (head.first()? == text.first()?).then_some(())?;
        let Some(blank) = self.blank else { return text.strip_prefix(head) };
        let (before, end) = head.split_at_checked(blank.into())?;
        let rest = text.strip_prefix(before)?.strip_prefix(filling)?;
        // A comparison of known length needs no call.
        if end == USUAL_END { rest.strip_prefix(USUAL_END) } else { rest.strip_prefix(end) }
    }

    /// `filled` is the length of what stands in the blank.
    #[inline(always)]
    fn sample<'a>(
        &self,
        text: &'a [u8],
        filled: usize,
        value: Value<'a>,
        in_step: bool,
    ) -> Sample<'a> {
        let blank = self.blank.unwrap_or(u16::MAX);
        let moved = |at: u16| usize::from(at) + if at > blank { filled } else { 0 };
        let part =
            |range: &Range<u16>| text.get(moved(range.start)..moved(range.end)).unwrap_or_default();
        Sample {
            name: part(&self.name),
            label_text: part(&self.labels),
            bound: self.bound,
            value,
            same_histogram: self.same_histogram && in_step,
            familiar: Some(self.familiar),
        }
    }
}
