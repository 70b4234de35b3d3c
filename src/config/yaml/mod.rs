//! Strict reading of YAML and JSON. Every error names the file, the line and the key.
//!
//! ```
//! # use vllm_slo_exporter::config::{ConfigError, yaml::Document};
//! let document = Document::parse("- {targets: [gpu-1:8000], labels: {shard: 1}}", "sd.yaml")?;
//! for group in document.root().items() {
//!     let group = group.fields(&["targets", "labels"])?;
//!     assert_eq!(group.list("targets")[0].text()?, "gpu-1:8000");
//!     assert_eq!(group.require("labels")?.entries()?[0].1.text()?, "1");
//! }
//! # Ok::<(), ConfigError>(())
//! ```

mod lenient;
mod tree;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use super::{ConfigError, text};
use tree::{Cause, Refusal, Tree, Value};

const MERGE_KEY: &str = "<<";

pub struct Document {
    origin: String,
    root: Option<Tree>,
}

impl Document {
    pub fn read(path: &Path, max_bytes: u64) -> Result<Self, ConfigError> {
        Self::parse(&text::read(path, max_bytes)?, &path.display().to_string())
    }

    /// `origin` names the text in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self, ConfigError> {
        let root = lenient::parse(text).map_err(|Refusal { line, cause }| {
            let hint = if let Cause::Syntax(_) = cause { hint(text, line) } else { String::new() };
            ConfigError(format!("{}: {cause}{hint}", at(origin, line)))
        })?;
        Ok(Self { origin: origin.to_owned(), root })
    }

    /// Whether no value is written, not even `null`.
    pub fn is_blank(&self) -> bool {
        self.root.is_none()
    }

    pub fn root(&self) -> Node<'_> {
        let (value, line) =
            self.root.as_ref().map_or((&Value::Null, 1), |root| (&root.value, root.line));
        Node { document: self, value, line, path: String::new() }
    }
}

/// Names a cause that cannot be seen in an editor.
fn hint(text: &str, line: usize) -> String {
    let culprit = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    if culprit.trim_start_matches([' ', '-']).starts_with('\t') {
        return "; this line is indented with a tab, and YAML takes only spaces".to_owned();
    }
    for (start, cause) in [("```", "a Markdown code fence"), ("//", "a `//` comment")] {
        let mut lines = text.lines().zip(1..=line);
        if let Some((_, line)) = lines.find(|(text, _)| text.trim_start().starts_with(start)) {
            return format!("; line {line} is {cause}, so remove it");
        }
    }
    let mut lines = text
        .lines()
        .zip(1..=line)
        .filter(|(text, _)| !text.trim_start_matches(' ').starts_with('#'));
    let odd = lines.find_map(|(text, line)| Some(format!("; line {line} {}", odd_space(text)?)));
    odd.unwrap_or_default()
}

/// Text that is copied from a web page or a chat often has these.
fn odd_space(text: &str) -> Option<String> {
    let name = text.chars().find_map(|character| match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Some("a no-break space"),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => Some("a zero-width space"),
        _ if character.is_whitespace() && !character.is_ascii() => Some("a typographic space"),
        _ => None,
    })?;
    Some(format!("holds {name}, which YAML does not take for a space; type it again"))
}

fn at(origin: &str, line: usize) -> String {
    format!("{origin}, line {line}")
}

/// One value, and where it stands. Only [`Node::parse`] quotes the value in its errors.
#[derive(Clone)]
pub struct Node<'a> {
    document: &'a Document,
    value: &'a Value,
    line: usize,
    path: String,
}

impl<'a> Node<'a> {
    /// Its file and line.
    pub fn place(&self) -> String {
        at(&self.document.origin, self.line)
    }

    /// The message, after this value's place and key.
    pub fn remark(&self, message: impl Display) -> String {
        let separator = if self.path.is_empty() { "" } else { ": " };
        format!("{}: {}{separator}{message}", self.place(), self.path)
    }

    /// It adds a likely cause that the user cannot see in the value.
    pub fn error(&self, message: impl Display) -> ConfigError {
        let text = if let Value::Scalar(text) = self.value { text } else { "" };
        let hint = match odd_space(text) {
            Some(cause) => format!("; it {cause}"),
            None if text.contains("${") => "; environment variables are not expanded".to_owned(),
            None => String::new(),
        };
        ConfigError(self.remark(format_args!("{message}{hint}")))
    }

    /// Whether nothing is written here, as in an empty file or section.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.value, Value::Scalar(_))
    }

    /// A scalar as it was written, be it a word, a number or a boolean.
    pub fn text(&self) -> Result<&'a str, ConfigError> {
        match self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(self.mismatch("a single value")),
        }
    }

    /// A scalar that is no secret, converted by a function that says what it expected.
    pub fn parse<T, E: Display>(
        &self,
        convert: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, ConfigError> {
        let text = self.text()?;
        convert(text.trim()).map_err(|cause| self.error(format!("{} {cause}", quoted(text))))
    }

    pub fn boolean(&self) -> Result<bool, ConfigError> {
        self.parse(|text| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err("is neither true nor false"),
        })
    }

    /// A list's items, without the empty ones. Any other value is short for a list of one.
    pub fn items(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::Null => Vec::new(),
            Value::Map(entries) if entries.is_empty() => Vec::new(),
            Value::List(items) => {
                let nodes = items.iter().enumerate().map(|(index, item)| {
                    self.child(&item.value, item.line, format!("{}[{index}]", self.path))
                });
                nodes.filter(|node| !node.is_null()).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// A mapping with any keys, each given once, after following merge keys.
    pub fn entries(&self) -> Result<Vec<(&'a str, Node<'a>)>, ConfigError> {
        let written = match self.value {
            Value::Map(entries) => entries,
            Value::Null => return Ok(Vec::new()),
            Value::List(items) if items.is_empty() => return Ok(Vec::new()),
            _ => return Err(self.mismatch("keys with values (`key: value`)")),
        };
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for [key, value] in written.as_chunks().0 {
            let name = self.child(&key.value, key.line, self.path.clone()).text()?;
            let dot = if self.path.is_empty() { "" } else { "." };
            let path = format!("{}{dot}{}", self.path, shortened(name));
            // An odd space turns what stands below a key into one text, and is on that text's line.
            let is_odd = matches!(&value.value, Value::Scalar(text) if odd_space(text).is_some());
            let node = self.child(&value.value, if is_odd { value.line } else { key.line }, path);
            if name == MERGE_KEY {
                merged.extend(node.items());
            } else if seen.insert(name) {
                entries.push((name, node));
            } else {
                return Err(node.error("this key is given twice"));
            }
        }
        for source in merged {
            entries.extend(source.entries()?.into_iter().filter(|(name, _)| seen.insert(name)));
        }
        Ok(entries)
    }

    /// The values in a list or a mapping.
    pub fn children(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::List(_) => self.items(),
            _ => self.entries().into_iter().flatten().map(|(_, node)| node).collect(),
        }
    }

    /// A mapping that takes only these keys.
    pub fn fields(&self, known: &[&str]) -> Result<Fields<'a>, ConfigError> {
        let entries = self.entries()?;
        if let Some((key, node)) = entries.iter().find(|(key, _)| !known.contains(key)) {
            let place = self.child(&Value::Null, node.line, self.path.clone());
            return Err(place.error(match (odd_space(key), key.split_once([':', '='])) {
                (Some(cause), _) => format!("this line {cause}"),
                // What follows may be a secret.
                (_, Some((key, _))) => {
                    format!("{} needs a colon and a space after it", quoted(key))
                }
                _ => format!("unknown key {}; {}", quoted(key), suggest(key, known)),
            }));
        }
        Ok(Fields { node: self.clone(), entries })
    }

    fn child(&self, value: &'a Value, line: usize, path: String) -> Self {
        Self { document: self.document, value, line, path }
    }

    fn mismatch(&self, expected: &str) -> ConfigError {
        let found = match self.value {
            Value::Null => "nothing",
            Value::Scalar(_) => "a single value",
            Value::List(_) => "a list",
            Value::Map(_) => "keys with values",
        };
        self.error(format!("expected {expected}, found {found}"))
    }
}

/// A mapping whose keys are all known. A key without a value counts as absent.
pub struct Fields<'a> {
    node: Node<'a>,
    entries: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Fields<'a> {
    pub fn error(&self, message: impl Display) -> ConfigError {
        self.node.error(message)
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let entry = self.entries.iter().find(|(name, node)| *name == key && !node.is_null());
        entry.map(|(_, node)| node)
    }

    pub fn require(&self, key: &str) -> Result<&Node<'a>, ConfigError> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    /// The key's value as `read` takes it, if it has one.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T, ConfigError>,
    ) -> Result<Option<T>, ConfigError> {
        self.get(key).map(read).transpose()
    }

    pub fn list(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    /// A nested mapping, which may be absent.
    pub fn section(&self, key: &str, known: &[&str]) -> Result<Fields<'a>, ConfigError> {
        let empty = || Fields { node: self.node.clone(), entries: Vec::new() };
        Ok(self.read(key, |node| node.fields(known))?.unwrap_or_else(empty))
    }
}

/// The nearest of the `known` words if one is near, or else all of them.
pub fn suggest(word: &str, known: &[impl AsRef<str>]) -> String {
    let word = shortened(word).to_lowercase();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let likeness = |other: &str| {
        let contained = word.len().min(other.len()) > 2
            && (word.contains(other) || other.contains(word.as_str()));
        strsim::normalized_damerau_levenshtein(&word, other) + if contained { 0.3 } else { 0.0 }
    };
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= 0.55 => format!("did you mean `{nearest}`?"),
        _ => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// Someone's text, fit for a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text))
}

fn shortened(text: &str) -> String {
    const MAX_BYTES: usize = 80;
    let (head, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    format!("{head}{}", if rest.is_empty() { "" } else { "..." })
}
