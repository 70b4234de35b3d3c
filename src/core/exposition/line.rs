//! One line that holds a sample.

use super::Sample;
use super::labels::{Expected, LabelPairs, split_name};
use super::value::{Value, number_or_nan};

/// What earlier lines looked like, since a page repeats itself.
#[derive(Debug, Default)]
pub(super) struct Recent {
    run: BucketRun,
    /// The last labels without `le`, and their closing brace.
    labels: Vec<u8>,
}

impl Recent {
    /// Notes a sample that was read without [`parse`].
    pub fn end_run(&mut self) {
        self.run.head.clear();
    }
}

/// The last bucket line, around its `le` value. Most lines of a page are buckets that differ from
/// the one before only there, so two comparisons replace parsing their labels.
#[derive(Debug, Default)]
struct BucketRun {
    /// From the line's start to `le="`. Empty when the last sample was no bucket.
    head: Vec<u8>,
    /// From the closing quote to the closing brace.
    tail: Vec<u8>,
    name_length: usize,
    labels_start: usize,
}

impl BucketRun {
    #[inline]
    fn continued<'a>(&self, line: &'a [u8]) -> Option<Sample<'a>> {
        if self.head.is_empty() {
            return None;
        }
        let rest = line.strip_prefix(self.head.as_slice())?;
        let (le, rest) =
            rest.split_at(rest.iter().position(|&byte| byte == b'"' || byte == b'\\')?);
        let rest = rest.strip_prefix(self.tail.as_slice())?;
        Some(Sample {
            name: &line[..self.name_length],
            label_text: &line[self.labels_start..line.len() - rest.len() - 1],
            bound: Some(number_or_nan(le)),
            value: Value::parse(rest).ok()?,
            same_histogram: true,
            familiar: None,
        })
    }
}

/// Parses a trimmed line that is not empty and no comment.
#[inline]
pub(super) fn parse<'a>(line: &'a [u8], recent: &mut Recent) -> Result<Sample<'a>, Expected> {
    let Recent { run, labels } = recent;
    if let Some(sample) = run.continued(line) {
        return Ok(sample);
    }
    run.head.clear();
    let (bare_name, mut rest) = split_name(line);
    let mut sample = Sample {
        name: bare_name,
        label_text: &[],
        bound: None,
        value: Value::Read(0.0),
        same_histogram: false,
        familiar: None,
    };
    if let Some(inside) = rest.trim_ascii_start().strip_prefix(b"{") {
        if let Some(rest) = inside.strip_prefix(labels.as_slice())
            && !labels.is_empty()
            && bare_name.first().is_some_and(|byte| !byte.is_ascii_digit())
        {
            let label_text = &inside[..labels.len() - 1];
            return Ok(Sample { label_text, value: Value::parse(rest)?, ..sample });
        }
        let mut pairs = LabelPairs::new(inside);
        let mut le_span = None;
        while let Some(((name, text), following)) = pairs.try_next()? {
            match name {
                b"le" => {
                    let end = line.len() - following - 1;
                    le_span = Some(end - text.len()..end);
                    sample.bound = Some(number_or_nan(text));
                }
                b"" if sample.name.is_empty() => sample.name = text,
                b"" => return Err("one metric name"),
                _ => {}
            }
        }
        rest = pairs.rest.strip_prefix(b"}").ok_or("a closing brace")?;
        sample.label_text = &inside[..inside.len() - pairs.rest.len()];
        if let Some(le) = le_span.filter(|_| !bare_name.is_empty()) {
            run.head.extend_from_slice(&line[..le.start]);
            run.tail.clear();
            run.tail.extend_from_slice(&line[le.end..line.len() - rest.len()]);
            run.name_length = bare_name.len();
            run.labels_start = line.len() - inside.len();
        } else if !bare_name.is_empty() {
            labels.clear();
            labels.extend_from_slice(&inside[..inside.len() - rest.len()]);
        }
    } else if !rest.first().is_some_and(u8::is_ascii_whitespace) {
        return Err("a metric name and a value");
    }
    if sample.name.is_empty() || bare_name.first().is_some_and(u8::is_ascii_digit) {
        return Err("a metric name");
    }
    sample.value = Value::parse(rest)?;
    Ok(sample)
}
