//! The part of a sample between its braces.

use std::borrow::Cow;

use memchr::memchr2;

/// What a parser expected and did not find.
pub(super) type Expected = &'static str;

/// A name and its still escaped value. A quoted metric name, as in `{"a.b"}`, has an empty name.
pub(super) type Pair<'a> = (&'a [u8], &'a [u8]);

const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        // Dots are not in the grammar, but OpenTelemetry proxies write them.
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'.');
        byte += 1;
    }
    table
};

/// Splits off the name that `text` starts with, which may be empty.
#[inline]
pub(super) fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    let is_name = |byte: &u8| IS_NAME_BYTE[usize::from(*byte)];
    // Names are long, and eight bytes at a time take one branch.
    let (words, _) = text.as_chunks::<8>();
    let whole = 8 * words
        .iter()
        .take_while(|word| word.iter().fold(true, |all, b| all & is_name(b)))
        .count();
    text.split_at(whole + text[whole..].iter().take_while(|byte| is_name(byte)).count())
}

/// Splits `text`, which follows an opening quote, around the closing one.
#[inline]
fn split_quoted(text: &[u8]) -> Result<(&[u8], &[u8]), Expected> {
    let mut from = 0;
    loop {
        let found = text.get(from..).and_then(|rest| memchr2(b'"', b'\\', rest));
        let at = from + found.ok_or("a closing quote")?;
        if text[at] == b'"' {
            return Ok((&text[..at], &text[at + 1..]));
        }
        from = at + 2;
    }
}

#[derive(Clone, Debug)]
pub struct LabelPairs<'a> {
    pub(super) rest: &'a [u8],
}

impl<'a> LabelPairs<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// The next pair, and how many bytes follow its closing quote. Stops before a closing brace.
    #[inline]
    pub(super) fn try_next(&mut self) -> Result<Option<(Pair<'a>, usize)>, Expected> {
        self.rest = self.rest.trim_ascii_start();
        let (name, rest, quoted) = match self.rest {
            [] | [b'}', ..] => return Ok(None),
            [b'"', rest @ ..] => split_quoted(rest).map(|(name, rest)| (name, rest, true))?,
            text => {
                let (name, rest) = split_name(text);
                (name, rest, false)
            }
        };
        let (pair, rest) = match rest.trim_ascii_start() {
            _ if name.is_empty() => return Err("a label name"),
            [b'=', rest @ ..] => {
                let rest = rest.trim_ascii_start().strip_prefix(b"\"").ok_or("a quoted value")?;
                split_quoted(rest).map(|(value, rest)| ((name, value), rest))?
            }
            _ if quoted => ((&name[..0], name), rest),
            _ => return Err("`=` after a label name"),
        };
        self.rest = match rest.trim_ascii_start() {
            [b',', after @ ..] => after,
            end @ ([] | [b'}', ..]) => end,
            _ => return Err("`,` or `}` after a label"),
        };
        Ok(Some((pair, rest.len())))
    }
}

impl<'a> Iterator for LabelPairs<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        loop {
            let (pair, _) = self.try_next().ok()??;
            if !pair.0.is_empty() {
                return Some(pair);
            }
        }
    }
}

/// The text of a label value. An unknown escape stays as it is, as in Prometheus.
pub fn unescape(value: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(value);
    if !text.contains('\\') {
        return text;
    }
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        match (char == '\\').then(|| chars.next()).flatten() {
            None => plain.push(char),
            Some('n') => plain.push('\n'),
            Some(escaped @ ('\\' | '"')) => plain.push(escaped),
            Some(other) => plain.extend(['\\', other]),
        }
    }
    Cow::Owned(plain)
}
