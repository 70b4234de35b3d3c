//! What libyaml or JSON takes and YAML 1.2 does not. Prometheus reads such files, so they must load.
//!
//! Only the parser knows whether a `#` or a tab is within a text, so the file is respelled where it stops.

use std::collections::BTreeSet;

use granit_parser::{ErrorKind, ScanError};
use serde::de::IgnoredAny;

use super::tree::{self, Cause, Refusal, Tree};

/// For all tries together. Past it the first mistake is reported, which the user can then correct.
const MAX_REREAD_BYTES: usize = 32 << 20;

pub fn parse(text: &str) -> Result<Option<Tree>, Refusal> {
    match tree::parse(text) {
        Ok(parsed) => Ok(parsed.root),
        Err(refusal) => {
            parse_json(text).or_else(|| parse_respelled(text.to_owned(), &refusal)).ok_or(refusal)
        }
    }
}

/// A JSON string may hold characters that YAML takes only as escapes.
fn parse_json(text: &str) -> Option<Option<Tree>> {
    let needs_escape = |it: char| matches!(it, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    text.find(needs_escape).and(serde_json::from_str::<IgnoredAny>(text).ok())?;
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match needs_escape(character) {
            true => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
            false => escaped.push(character),
        }
    }
    Some(tree::parse(&escaped).ok()?.root)
}

fn parse_respelled(mut text: String, first: &Refusal) -> Option<Option<Tree>> {
    let (mut untabbed, mut room) = (BTreeSet::new(), MAX_REREAD_BYTES);
    respell(&mut text, first, &mut untabbed)?;
    let parsed = loop {
        room = room.checked_sub(text.len())?;
        match tree::parse(&text) {
            Ok(parsed) => break parsed,
            Err(refusal) => respell(&mut text, &refusal, &mut untabbed)?,
        }
    };
    // Indentation means nothing within brackets. Anywhere else, to drop it would change the meaning.
    for lines in parsed.bracketed {
        untabbed.extract_if(lines, |_| true).for_each(drop);
    }
    untabbed.is_empty().then_some(parsed.root)
}

fn respell(text: &mut String, refusal: &Refusal, untabbed: &mut BTreeSet<usize>) -> Option<()> {
    let Cause::Syntax(error) = &refusal.cause else { return None };
    let at = error.marker().byte_offset()?;
    let start = text.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let (mut respelled, mut end) = (String::new(), start);
    for (line, number) in text[start..].split_inclusive('\n').zip(refusal.line..) {
        let content = line.trim_start_matches([' ', '\t']);
        if *error.kind() != ErrorKind::TabInBlockIndentation {
            (respelled, end) = (respelled_line(line, at - start, error)?, end + line.len());
            break;
        }
        // The lines that follow are mostly indented alike, and would each take another try.
        if !line[..line.len() - content.len()].contains('\t') {
            break;
        }
        untabbed.extend((!content.starts_with(['#', '\n'])).then_some(number));
        respelled.push_str(content);
        end += line.len();
    }
    (text[start..end] != respelled).then(|| text.replace_range(start..end, &respelled))
}

fn respelled_line(line: &str, at: usize, error: &ScanError) -> Option<String> {
    let (before, rest) = line.split_at_checked(at)?;
    Some(match error.kind() {
        ErrorKind::CommentNotSeparated => format!("{before} {rest}"),
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
            format!("{before}'-'{}", rest.strip_prefix('-')?)
        }
        // An alias as a key, whose name is taken to end in the colon.
        ErrorKind::UnknownAnchor => {
            let (alias, rest) = rest.split_once(':').filter(|(alias, _)| !alias.contains(' '))?;
            format!("{before}{alias} :{rest}")
        }
        // Joined files have a mark where each began, and YAML 1.1 has three more line endings.
        _ => line.trim_start_matches('\u{feff}').replace(['\u{85}', '\u{2028}', '\u{2029}'], "\n"),
    })
}
