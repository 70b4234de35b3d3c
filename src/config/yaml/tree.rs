//! YAML text to a tree of bounded size. This is the only file that uses `serde_yaml`.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

/// Aliases count each time they are used, so that a small file cannot expand without end.
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 32 << 20;
const MAX_NUMBER_BYTES: usize = 128;
/// The parser's time grows with the square of this depth.
const MAX_OPEN_BRACKETS: usize = 200;

pub struct Tree {
    /// How many values come before this one in the document.
    pub position: usize,
    pub value: Value,
}

pub enum Value {
    Null,
    /// As it was written, so that `1.10` stays `1.10`.
    Scalar(String),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

pub struct SyntaxError {
    pub line: Option<usize>,
    pub message: String,
}

impl From<serde_yaml::Error> for SyntaxError {
    fn from(error: serde_yaml::Error) -> Self {
        Self { line: error.location().map(|at| at.line()), message: error.to_string() }
    }
}

pub fn parse(text: &str) -> Result<Tree, SyntaxError> {
    check_depth(text)?;
    let mut tree = build(text, MAX_VALUES)?;
    if !matches!(tree.value, Value::Null) {
        Spelling(&mut tree).deserialize(serde_yaml::Deserializer::from_str(text))?;
    }
    Ok(tree)
}

/// The parser tells a line only with an error, so this parses again and fails at the value.
pub fn line_of(text: &str, position: usize) -> Option<usize> {
    build(text, position).err()?.line
}

fn build(text: &str, max_values: usize) -> Result<Tree, SyntaxError> {
    let builder = Builder { max_values, values: Cell::new(0), bytes: Cell::new(0) };
    Ok(builder.deserialize(serde_yaml::Deserializer::from_str(text))?)
}

fn check_depth(text: &str) -> Result<(), SyntaxError> {
    let mut depth = 0_usize;
    for (index, line) in text.lines().enumerate() {
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > MAX_OPEN_BRACKETS {
                let message = format!("more than {MAX_OPEN_BRACKETS} brackets are open");
                return Err(SyntaxError { line: Some(index + 1), message });
            }
        }
    }
    Ok(())
}

struct Builder {
    max_values: usize,
    values: Cell<usize>,
    bytes: Cell<usize>,
}

impl Builder {
    fn next_position<E: de::Error>(&self) -> Result<usize, E> {
        let position = self.values.replace(self.values.get() + 1);
        if position >= self.max_values || self.bytes.get() > MAX_TEXT_BYTES {
            return Err(E::custom("the file is too large once its aliases are expanded"));
        }
        Ok(position)
    }

    fn leaf<E: de::Error>(&self, value: Value) -> Result<Tree, E> {
        Ok(Tree { position: self.next_position()?, value })
    }
}

impl<'de> DeserializeSeed<'de> for &Builder {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// These scalars arrive converted; [`Spelling`] fills in their text.
macro_rules! visit_converted {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E: de::Error>(self, _: $kind) -> Result<Tree, E> {
            self.leaf(Value::Scalar(String::new()))
        }
    )*};
}

impl<'de> Visitor<'de> for &Builder {
    type Value = Tree;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value without a !tag (quote text that starts with `!`)")
    }

    visit_converted!(visit_bool: bool, visit_f64: f64, visit_i64: i64, visit_u64: u64);
    visit_converted!(visit_i128: i128, visit_u128: u128);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Tree, E> {
        self.bytes.set(self.bytes.get() + text.len());
        self.leaf(Value::Scalar(text.to_owned()))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Tree, E> {
        self.leaf(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Tree, E> {
        self.leaf(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let position = self.next_position()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Tree { position, value: Value::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let position = self.next_position()?;
        let mut entries = Vec::new();
        while let Some(entry) = access.next_entry_seed(self, self)? {
            entries.push(entry);
        }
        Ok(Tree { position, value: Value::Map(entries) })
    }
}

/// A second pass, which knows the tree's shape and so can ask for each scalar as text.
struct Spelling<'a>(&'a mut Tree);

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match &mut self.0.value {
            Value::Scalar(text) if text.is_empty() => {
                *text = String::deserialize(deserializer)?;
                if text.len() > MAX_NUMBER_BYTES {
                    return Err(de::Error::custom("this number is too long; quote it"));
                }
                Ok(())
            }
            Value::Null | Value::Scalar(_) => IgnoredAny::deserialize(deserializer).map(drop),
            Value::List(_) | Value::Map(_) => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or a mapping")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let Value::List(items) = &mut self.0.value {
            for item in items {
                access.next_element_seed(Spelling(item))?;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let Value::Map(entries) = &mut self.0.value {
            for (key, value) in entries {
                access.next_entry_seed(Spelling(key), Spelling(value))?;
            }
        }
        Ok(())
    }
}
