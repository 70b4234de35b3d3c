//! JSON that is safe to print on a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::view::words::is_invisible;

/// Compact, and with a line ending.
pub fn write(value: &impl Serialize, mut out: &mut dyn Write) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut out, Tame))?;
    writeln!(out)
}

pub fn indented(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(tame(&serde_json::to_string_pretty(value)?))
}

/// Also a string of YAML.
pub fn quoted(text: &str) -> String {
    tame(&serde_json::Value::from(text).to_string())
}

/// The same JSON, with nothing left in it that could steer a terminal.
fn tame(json: &str) -> String {
    let mut tame = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && is_invisible(character) {
            tame += &format!("\\u{:04x}", u32::from(character));
        } else {
            tame.push(character);
        }
    }
    tame
}

struct Tame;

impl Formatter for Tame {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(tame(fragment).as_bytes())
    }
}
