//! A sample's value.

use super::labels::Expected;

/// Up to this many digits and their power of ten are exact as floats, so one division rounds correctly.
const SHORT: usize = 15;

#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Read(f64),
    /// A valid decimal that is dear to convert, and that few readers ask for.
    Long(&'a [u8]),
    /// One that a timestamp follows.
    Stamped(f64),
}

impl<'a> Value<'a> {
    /// Takes the rest of a line, where a timestamp and an exemplar may follow the value.
    #[inline(always)]
    pub fn parse(text: &'a [u8]) -> Result<Self, Expected> {
        let text = text.trim_ascii_start();
        match short_decimal(text) {
            Some(value) => Ok(Self::Read(value)),
            None if is_decimal(text) => Ok(Self::Long(text)),
            None => first_of_several(text),
        }
    }

    pub fn has_timestamp(self) -> bool {
        matches!(self, Self::Stamped(_))
    }

    #[inline]
    pub fn get(self) -> f64 {
        match self {
            Self::Read(value) | Self::Stamped(value) => value,
            Self::Long(text) => number(text).unwrap_or(f64::NAN),
        }
    }
}

#[cold]
fn first_of_several(text: &[u8]) -> Result<Value<'static>, Expected> {
    let before_exemplar = text.split(|&byte| byte == b'#').next().unwrap_or(text);
    let mut words = before_exemplar.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let value = words.next().and_then(number).ok_or("a number")?;
    match (words.next().map(number), words.next()) {
        (None, None) => Ok(Value::Read(value)),
        (Some(Some(_)), None) => Ok(Value::Stamped(value)),
        _ => Err("nothing but a timestamp after the value"),
    }
}

/// A number as the formats write it: `3`, `0.25`, `1e+06`, `+Inf`, `NaN`.
#[inline]
pub fn number(text: &[u8]) -> Option<f64> {
    short_decimal(text).or_else(|| std::str::from_utf8(text).ok()?.parse().ok())
}

#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<f64> {
    if text.len() > SHORT || !text.first()?.is_ascii_digit() {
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
    Some(if scale > 1 { digits as f64 / scale as f64 } else { digits as f64 })
}

/// Digits, a point, digits and perhaps an exponent, as in `1.7981784843047187e+09`.
fn is_decimal(text: &[u8]) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    match after_digits(text).and_then(|rest| after_digits(rest.strip_prefix(b".")?)) {
        Some([b'e', b'+' | b'-', exponent @ ..]) => {
            after_digits(exponent).is_some_and(<[u8]>::is_empty)
        }
        rest => rest.is_some_and(<[u8]>::is_empty),
    }
}
