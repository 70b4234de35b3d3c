//! A regular expression that must match a whole text, and that is small whatever it repeats.
//!
//! Compiled as it stands, each repetition of a Unicode class such as `\w` takes some 50 kB. But an
//! expression tells few kinds of character apart: to `\w+`, `é` and `語` are alike. So one
//! character stands for each kind, in the expression and in the texts that it is matched against.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use regex_automata::meta::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

#[derive(Clone)]
pub struct Pattern(Arc<Compiled>);

struct Compiled {
    source: String,
    regex: Regex,
    /// Where each run of like characters beyond ASCII starts, and what stands for them. Sorted.
    stand_ins: Vec<(char, char)>,
}

impl Pattern {
    /// The error is the cause alone, without the expression.
    pub fn new(source: &str) -> Result<Self, String> {
        let hir = parse(source)?;
        let mut stand_ins = Vec::new();
        let mut alphabet = between('\0', '\x7f');
        for kind in kinds(&hir)? {
            let Some(first) = kind.ranges().first().map(ClassUnicodeRange::start) else { continue };
            stand_ins.extend(kind.iter().map(|run| (run.start(), first)));
            alphabet.push(ClassUnicodeRange::new(first, first));
        }
        stand_ins.sort_unstable();
        let whole = vec![Hir::look(Look::Start), narrowed(hir, &alphabet), Hir::look(Look::End)];
        let regex = Regex::builder().build_from_hir(&Hir::concat(whole));
        let regex = regex.map_err(|_| "it repeats too much to be compiled")?;
        Ok(Self(Arc::new(Compiled { source: source.to_owned(), regex, stand_ins })))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    pub fn matches(&self, text: &str) -> bool {
        let Compiled { regex, stand_ins, .. } = &*self.0;
        let stand_in = |character: char| {
            let runs_begun = stand_ins.partition_point(|(start, _)| *start <= character);
            stand_ins[..runs_begun].last().map_or(character, |(_, stand_in)| *stand_in)
        };
        regex.is_match(&text.chars().map(stand_in).collect::<String>())
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source().fmt(formatter)
    }
}

fn parse(source: &str) -> Result<Hir, String> {
    let mut parser = ParserBuilder::new().dot_matches_new_line(true).build();
    parser.parse(source).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    })
}

fn between(first: char, last: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(first, last)])
}

/// The characters beyond ASCII, parted into sets within which the expression sees no difference.
fn kinds(hir: &Hir) -> Result<Vec<ClassUnicode>, String> {
    let mut sets = BTreeSet::new();
    collect_sets(hir, &mut sets);
    if hir.properties().look_set().contains_word_unicode() {
        collect_sets(&parse(r"\w")?, &mut sets);
    }
    let mut kinds = vec![between('\u{80}', char::MAX)];
    for set in sets.into_iter().map(ClassUnicode::new) {
        for index in 0..kinds.len() {
            let mut inside = kinds[index].clone();
            inside.intersect(&set);
            if !inside.ranges().is_empty() && inside != kinds[index] {
                kinds[index].difference(&inside);
                kinds.push(inside);
            }
        }
    }
    Ok(kinds)
}

fn collect_sets(hir: &Hir, sets: &mut BTreeSet<Vec<ClassUnicodeRange>>) {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => drop(sets.insert(class.ranges().to_vec())),
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            sets.extend(text.chars().map(|each| vec![ClassUnicodeRange::new(each, each)]));
        }
        other => other.subs().iter().for_each(|part| collect_sets(part, sets)),
    }
}

/// The expression with each class cut down to the `alphabet`.
fn narrowed(hir: Hir, alphabet: &ClassUnicode) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(|part| narrowed(part, alphabet)).collect();
    match hir.into_kind() {
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(mut repetition) => {
            *repetition.sub = narrowed(*repetition.sub, alphabet);
            Hir::repetition(repetition)
        }
        HirKind::Capture(capture) => narrowed(*capture.sub, alphabet),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_repetition_of_a_unicode_class_is_small_and_still_counts_characters() {
        let pattern = Pattern::new(r"[\w.-]{1,64}/[\w.-]{1,96}").unwrap();
        assert!(pattern.0.regex.memory_usage() < 256 << 10, "{}", pattern.0.regex.memory_usage());
        assert!(pattern.matches("meta-llama/Llama-3.1-8B") && pattern.matches("通义/千问-é"));
        assert!(pattern.matches(&format!("{}/a", "語".repeat(64))));
        assert!(!pattern.matches(&format!("{}/a", "語".repeat(65))));
        assert!(!pattern.matches("org/🚀") && !pattern.matches("org/a b"));
    }

    #[test]
    fn nothing_escapes_the_anchors() {
        assert_eq!(Pattern::new("a)|(b").unwrap_err(), "unopened group");
        let either = Pattern::new("a|b").unwrap();
        assert_eq!(
            ["a", "b", "ax", "xb"].map(|text| either.matches(text)),
            [true, true, false, false]
        );
    }
}
