//! One scrape's file: its name, and reading and writing it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use strum::{Display, EnumString, IntoStaticStr};

use super::Capture;
use crate::config::text;
use crate::core::failure::{Failure, Reason};
use crate::core::time::Time;

/// A file's extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Prom,
    Error,
}

/// `<unix_ms>.prom` or `<unix_ms>.error`, held small since a recording can have millions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FileName {
    pub time: Time,
    pub kind: Kind,
    /// Leading zeros included.
    digits: u8,
}

pub(super) fn parse_time(millis: &str) -> Option<Time> {
    const YEAR_10000: i64 = 253_402_300_800_000;
    let is_number = millis.bytes().all(|byte| byte.is_ascii_digit());
    millis.parse().ok().filter(|millis| is_number && *millis < YEAR_10000).map(Time::from_millis)
}

impl FileName {
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, extension) = name.split_once('.')?;
        let (kind, digits) = (extension.parse().ok()?, stem.len().try_into().ok()?);
        Some(Self { time: parse_time(stem)?, kind, digits })
    }
}

impl std::fmt::Display for FileName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:01$}.{2}", self.time.millis(), usize::from(self.digits), self.kind)
    }
}

/// The bytes of a saved scrape, refused past the limit that a scrape has.
pub fn read_page(path: &Path, max_bytes: u64) -> Result<Vec<u8>, Failure> {
    let page = read_start(path, max_bytes.saturating_add(1))
        .map_err(|error| Failure::new(Reason::Unknown, format!("cannot read it: {error}")))?;
    if page.len() as u64 > max_bytes {
        let detail = format!("it is larger than scrape.max_body_size, {max_bytes} bytes");
        return Err(Failure::new(Reason::BodyTooLarge, detail));
    }
    Ok(text::decode(&page).0.into_owned().into_bytes())
}

/// An `.error` file says that the scrape failed, whatever it holds and even if it cannot be read.
pub(super) fn read_failure(path: &Path) -> Failure {
    parse_failure(&text::decode(&read_start(path, 4_096).unwrap_or_default()).0)
}

fn parse_failure(text: &str) -> Failure {
    let text = text.trim();
    let (reason, detail) = text.split_once(':').unwrap_or((text, ""));
    let (reason, detail) = match reason.trim().parse() {
        Ok(reason) => (reason, detail.trim()),
        Err(_) => (Reason::Unknown, text),
    };
    Failure::new(reason, if detail.is_empty() { "the recording says no more" } else { detail })
}

pub(super) fn read_start(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize);
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writes a scrape into its target's folder under `out`.
pub fn save(out: &Path, time: Time, capture: &Capture) -> io::Result<()> {
    let folder = out.join(&*capture.folder);
    let write = |extension: &str, content| {
        write_whole(&folder, &format!("{}.{extension}", time.millis()), content)
    };
    let why = capture.failure.as_ref().map(|failure| format!("{failure}\n"));
    if let Some(why) = &why {
        write(Kind::Error.into(), why.as_bytes())?;
    }
    match (&capture.page, &capture.failure) {
        (Some(page), None) => write(Kind::Prom.into(), page),
        // A refused page is what a bug report needs. A login form may hold a secret.
        (Some(page), Some(failure)) if failure.reason != Reason::NotMetrics => {
            write("rejected", page)
        }
        _ => Ok(()),
    }
}

/// A file appears whole or not at all, so a recording can be replayed while it grows.
pub(super) fn write_whole(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let draft = folder.join(format!(".{name}.partial"));
    let saved = fs::write(&draft, content).and_then(|()| fs::rename(&draft, folder.join(name)));
    if saved.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&draft);
    }
    saved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_time_and_a_known_extension_make_a_scrape() {
        for name in ["1700000000000.prom", "0.error", "0005000.prom"] {
            assert_eq!(FileName::parse(name).unwrap().to_string(), name);
        }
        let others = ["a.prom", "+5.prom", "-5.prom", ".prom", "5.prom.gz", ".5.prom.partial", "5"];
        for name in others.into_iter().chain(["9223372036854775807.prom"]) {
            assert_eq!(FileName::parse(name), None, "{name}");
        }
    }

    #[test]
    fn any_text_is_a_failure() {
        let read = |text| parse_failure(text).to_string();
        assert_eq!(read("timeout: after 4s: no reply\r\n"), "timeout: after 4s: no reply");
        assert_eq!(read("curl: (7) refused"), "unknown: curl: (7) refused");
        assert_eq!(read("dns"), "dns: the recording says no more");
        assert_eq!(read(""), "unknown: the recording says no more");
    }
}
