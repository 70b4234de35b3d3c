//! Text files as people save them: with a byte order mark, in UTF-16, or with any line ending.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytesize::ByteSize;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::ConfigError;

/// Reads a file of at most `max_bytes`. Its lines come back ending in `\n`.
pub fn read(path: &Path, max_bytes: u64) -> Result<String, ConfigError> {
    let fail = |cause: String| ConfigError(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|error| fail(error.to_string()))?;
    if bytes.len() as u64 > max_bytes {
        return Err(fail(format!("it is larger than the limit of {}", ByteSize(max_bytes))));
    }
    strictly(&bytes).map_err(fail)
}

/// The text of any saved file, and whether some bytes were no text and became U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    // The manual promises UTF-16 without a mark, which YAML tells by the first character's zero byte.
    let unmarked = match bytes {
        [0, 1..=u8::MAX, ..] => UTF_16BE,
        [1..=u8::MAX, 0, ..] => UTF_16LE,
        _ => UTF_8,
    };
    let (text, _, is_damaged) = unmarked.decode(bytes);
    (text, is_damaged)
}

fn strictly(bytes: &[u8]) -> Result<String, String> {
    let (text, is_damaged) = decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_damaged || text.contains('\0') {
        let sound =
            text.lines().take_while(|line| !line.contains(['\0', char::REPLACEMENT_CHARACTER]));
        return Err(format!(
            "line {} is not UTF-8 text; save the file as UTF-8",
            sound.count() + 1
        ));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(bytes).collect()
        };
        for saved in [
            "a: é\nb\n".as_bytes().to_vec(),
            "\u{feff}a: é\r\nb\r\n".as_bytes().to_vec(),
            "a: é\rb\r".as_bytes().to_vec(),
            utf16("\u{feff}a: é\r\nb\r\n", u16::to_le_bytes),
            utf16("\u{feff}a: é\nb\n", u16::to_be_bytes),
            utf16("a: é\nb\n", u16::to_le_bytes),
            utf16("a: é\nb\n", u16::to_be_bytes),
        ] {
            assert_eq!(strictly(&saved).as_deref(), Ok("a: é\nb\n"), "{saved:?}");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        let error = strictly(b"a: 1\nb: caf\xe9\n").unwrap_err();
        assert_eq!(error, "line 2 is not UTF-8 text; save the file as UTF-8");
    }

    #[test]
    fn an_endless_file_is_refused_at_the_limit() {
        let error = read(Path::new("/dev/zero"), 1024).unwrap_err();
        assert_eq!(error.0, "cannot read /dev/zero: it is larger than the limit of 1.0 KiB");
    }
}
