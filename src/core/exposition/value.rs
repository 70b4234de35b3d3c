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
            None if after_decimal(text).is_some_and(<[u8]>::is_empty) => Ok(Self::Long(text)),
            None => first_of_several(text),
        }
    }

    /// Takes the rest of a line and its newline, and gives what follows too.
    #[inline(always)]
    pub fn to_newline(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        // Most values are small counts.
        if let Some(word) = text.first_chunk()
            && let length @ 1.. = leading_digits(*word)
            && let [b'.', b'0', b'\n', rest @ ..] | [b'\n', rest @ ..] = &text[length..]
        {
            return Some((Self::Read(whole_number(*word, length).into()), rest));
        }
        Self::other_to_newline(text)
    }

    #[inline(never)]
    fn other_to_newline(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        if let Some([b'\n', rest @ ..]) = after_decimal(text) {
            return Some((Self::Long(&text[..text.len() - rest.len() - 1]), rest));
        }
        let end = memchr::memchr(b'\n', text)?;
        Some((Self::parse(text[..end].trim_ascii_end()).ok()?, &text[end + 1..]))
    }

    pub fn has_timestamp(self) -> bool {
        matches!(self, Self::Stamped(_))
    }

    #[inline]
    pub fn get(self) -> f64 {
        match self {
            Self::Read(value) | Self::Stamped(value) => value,
            Self::Long(text) => number_or_nan(text),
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
fn number(text: &[u8]) -> Option<f64> {
    short_decimal(text).or_else(|| std::str::from_utf8(text).ok()?.parse().ok())
}

#[inline]
pub(super) fn number_or_nan(text: &[u8]) -> f64 {
    number(text).unwrap_or(f64::NAN)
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

/// What follows digits, a point, digits and perhaps an exponent, as in `1.7981784843047187e+09`.
fn after_decimal(text: &[u8]) -> Option<&[u8]> {
    match after_digits(after_digits(text)?.strip_prefix(b".")?)? {
        [b'e', b'+' | b'-', exponent @ ..] => after_digits(exponent),
        rest => Some(rest),
    }
}

/// `None` unless there is one at least.
#[inline(always)]
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text;
    loop {
        let length = match rest.first_chunk() {
            Some(word) => leading_digits(*word),
            None => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        };
        rest = &rest[length..];
        if length < WORD {
            return (rest.len() < text.len()).then_some(rest);
        }
    }
}

/// Digits are read so many at a time, since a branch for each is often mispredicted.
const WORD: usize = 8;

const fn in_each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD])
}

#[inline(always)]
fn leading_digits(word: [u8; WORD]) -> usize {
    let values = u64::from_le_bytes(word) ^ in_each_byte(b'0');
    let over_nine = (values.wrapping_add(in_each_byte(0x80 - 10)) | values) & in_each_byte(0x80);
    over_nine.trailing_zeros() as usize / 8
}

/// The number that the first `length` digits of a word make, of which there is one at least.
#[inline(always)]
fn whole_number(word: [u8; WORD], length: usize) -> u32 {
    let digits = (u64::from_le_bytes(word) ^ in_each_byte(b'0')) << (8 * (WORD - length));
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    fours as u32 * 10_000 + (fours >> 32) as u32
}
