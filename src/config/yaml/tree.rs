//! YAML or JSON text to a tree of bounded size, in which each value knows its line.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StructureStyle, Tag};

use crate::config::limits::{MAX_DEPTH, MAX_TEXT_BYTES, MAX_VALUES};

/// An alias shares what its anchor holds.
#[derive(Clone)]
pub struct Tree {
    pub line: usize,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Null,
    /// As it was written, so that `1.10` stays `1.10`.
    Scalar(Rc<str>),
    List(Rc<[Tree]>),
    /// Keys and their values by turns.
    Map(Rc<[Tree]>),
}

pub struct Refusal {
    pub line: usize,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("not valid YAML: {} at column {}", .0.info(), .0.marker().col() + 1)]
    Syntax(ScanError),
    #[error("a value begins with `!`, which YAML takes for a tag; put quotes around it")]
    Tag,
    #[error("a second YAML document begins here; remove the `---` before it")]
    SecondDocument,
    #[error("an alias stands inside its own anchor")]
    Circular,
    #[error("values are nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error(
        "the file is too large: with any aliases expanded, it holds too many values or too much text"
    )]
    TooLarge,
}

impl From<ScanError> for Refusal {
    fn from(error: ScanError) -> Self {
        let line = error.marker().line();
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Self { line, cause: Cause::TooDeep },
            _ => Self { line, cause: Cause::Syntax(error) },
        }
    }
}

pub struct Parsed {
    /// `None` for a text in which no value is written, not even `null`.
    pub root: Option<Tree>,
    /// The lines that begin within `[]` or `{}`.
    pub bracketed: Vec<RangeInclusive<usize>>,
}

pub fn parse(text: &str) -> Result<Parsed, Refusal> {
    let options = granit_parser::options! {
        emit_comments: false,
        // A secret at the very end of a file must not gain a line ending.
        block_scalar_eof_without_line_feed: true,
        bom_inside_document_as_content: true,
    };
    let mut builder = Builder::default();
    for next in Parser::new_from_str_with_options(text, options) {
        let (event, span) = next?;
        let line = span.start.line();
        builder.take(event, line, span.is_empty()).map_err(|cause| Refusal { line, cause })?;
    }
    Ok(Parsed { root: builder.root, bracketed: builder.bracketed })
}

/// What a value amounts to with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// A list or mapping whose end is still to come.
struct Open {
    line: usize,
    anchor: usize,
    has_brackets: bool,
    is_map: bool,
    children: Vec<Tree>,
    size: Size,
}

#[derive(Default)]
struct Builder {
    root: Option<Tree>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Value, Size)>,
    total: Size,
    bracketed: Vec<RangeInclusive<usize>>,
}

const NO_ANCHOR: usize = 0;

impl Builder {
    fn take(&mut self, event: Event<'_>, line: usize, is_blank: bool) -> Result<(), Cause> {
        if event.tag().is_some_and(is_local) {
            return Err(Cause::Tag);
        }
        match event {
            Event::Scalar(..) if is_blank && self.open.is_empty() => {}
            _ if self.root.is_some() && event.is_node() => return Err(Cause::SecondDocument),
            Event::Scalar(text, style, anchor, tag) => {
                let size = self.spend(Size { values: 1, bytes: text.len(), depth: 0 })?;
                // To libyaml, which our first release read with, this `?` only marks a key.
                let may_be_marked = style == ScalarStyle::Plain && self.awaits_key_in_brackets();
                let text = text.strip_prefix('?').filter(|_| may_be_marked).unwrap_or(&text);
                let value = scalar(text, style, tag.as_deref());
                self.attach(Tree { line, value }, size, anchor);
            }
            Event::Alias(anchor) => {
                let (value, size) = self.anchors.get(&anchor).cloned().ok_or(Cause::Circular)?;
                self.spend(size)?;
                self.attach(Tree { line, value }, size, NO_ANCHOR);
            }
            Event::SequenceStart(style, anchor, _) | Event::MappingStart(style, anchor, _) => {
                let size = self.spend(Size { values: 1, bytes: 0, depth: 1 })?;
                let has_brackets = style == StructureStyle::Flow;
                let (is_map, children) = (matches!(event, Event::MappingStart(..)), Vec::new());
                self.open.push(Open { line, anchor, has_brackets, is_map, children, size });
            }
            Event::SequenceEnd => self.close(Value::List, line),
            Event::MappingEnd => self.close(Value::Map, line),
            _ => {}
        }
        Ok(())
    }

    fn awaits_key_in_brackets(&self) -> bool {
        let awaits_key = |open: &Open| open.is_map && open.children.len().is_multiple_of(2);
        self.open.last().is_some_and(|open| open.has_brackets && awaits_key(open))
    }

    fn spend(&mut self, size: Size) -> Result<Size, Cause> {
        self.total.values += size.values;
        self.total.bytes += size.bytes;
        if self.open.len() + size.depth > MAX_DEPTH {
            return Err(Cause::TooDeep);
        }
        if self.total.values > MAX_VALUES || self.total.bytes > MAX_TEXT_BYTES {
            return Err(Cause::TooLarge);
        }
        Ok(size)
    }

    fn close(&mut self, collection: fn(Rc<[Tree]>) -> Value, last_line: usize) {
        if let Some(Open { line, anchor, has_brackets, children, size, .. }) = self.open.pop() {
            self.bracketed
                .extend((has_brackets && last_line > line).then_some(line + 1..=last_line));
            self.attach(Tree { line, value: collection(children.into()) }, size, anchor);
        }
    }

    fn attach(&mut self, tree: Tree, size: Size, anchor: usize) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, (tree.value.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else { return self.root = Some(tree) };
        parent.children.push(tree);
        parent.size.values += size.values;
        parent.size.bytes += size.bytes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
    }
}

/// Such as `!include`, or a password that begins with `!`. Taking it for a tag would drop it.
fn is_local(tag: &Tag) -> bool {
    tag.handle().starts_with('!') || tag.handle().is_empty() && tag.suffix().starts_with('!')
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let may_be_null =
        tag.map_or(style == ScalarStyle::Plain, |tag| tag.core_suffix() == Some("null"));
    match text {
        "" | "~" | "null" | "Null" | "NULL" if may_be_null => Value::Null,
        _ => Value::Scalar(text.into()),
    }
}
