//! One line that holds a sample.

use super::Sample;
use super::labels::{Expected, LabelPairs, split_name};

/// The last bucket line, around its `le` value. Most lines of a page are buckets that differ from
/// the one before only there, so two comparisons replace parsing their labels.
#[derive(Debug, Default)]
pub(super) struct BucketRun {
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
            le: Some(le),
            value: value(rest).ok()?,
            same_histogram: true,
        })
    }
}

/// Parses a trimmed line that is not empty and no comment.
#[inline]
pub(super) fn parse<'a>(line: &'a [u8], run: &mut BucketRun) -> Result<Sample<'a>, Expected> {
    if let Some(sample) = run.continued(line) {
        return Ok(sample);
    }
    run.head.clear();
    let (bare_name, mut rest) = split_name(line);
    let mut sample =
        Sample { name: bare_name, label_text: &[], le: None, value: 0.0, same_histogram: false };
    if let Some(inside) = rest.trim_ascii_start().strip_prefix(b"{") {
        let mut pairs = LabelPairs::new(inside);
        let mut le_span = None;
        while let Some(((name, text), following)) = pairs.try_next()? {
            match name {
                b"le" => {
                    let end = line.len() - following - 1;
                    le_span = Some(end - text.len()..end);
                    sample.le = Some(text);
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
        }
    } else if !rest.first().is_some_and(u8::is_ascii_whitespace) {
        return Err("a metric name and a value");
    }
    if sample.name.is_empty() || bare_name.first().is_some_and(u8::is_ascii_digit) {
        return Err("a metric name");
    }
    sample.value = value(rest)?;
    Ok(sample)
}

/// The value, which a timestamp and an exemplar may follow.
#[inline]
fn value(text: &[u8]) -> Result<f64, Expected> {
    let text = text.trim_ascii_start();
    if let Some(alone) = number(text) {
        return Ok(alone);
    }
    let before_exemplar = text.split(|&byte| byte == b'#').next().unwrap_or(text);
    let mut words = before_exemplar.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let value = words.next().and_then(number).ok_or("a number")?;
    match (words.next().map(number), words.next()) {
        (None | Some(Some(_)), None) => Ok(value),
        _ => Err("nothing but a timestamp after the value"),
    }
}

/// A number as the formats write it: `3`, `0.25`, `1e+06`, `+Inf`, `NaN`.
#[inline]
pub fn number(text: &[u8]) -> Option<f64> {
    short_decimal(text).or_else(|| std::str::from_utf8(text).ok()?.parse().ok())
}

/// Up to 15 digits and their power of ten are exact as floats, so one division rounds correctly.
#[inline]
fn short_decimal(text: &[u8]) -> Option<f64> {
    if text.len() > 15 || !text.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut scale) = (0i64, 0i64);
    for &byte in text {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * 10),
            b'.' if scale == 0 => scale = 1,
            _ => return None,
        }
    }
    Some(digits as f64 / scale.max(1) as f64)
}
