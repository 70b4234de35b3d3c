//! Headings, paragraphs and tables, written for a terminal or as Markdown.

use crate::render::text::Table;
use crate::render::view::words::Estimate;

#[derive(Default)]
pub struct Document(pub Vec<Block>);

pub enum Block {
    Title(String),
    Section(String),
    Subsection(String),
    Warning(String),
    /// Sentences that belong together.
    Lines(Vec<String>),
    /// The first row holds the headings.
    Table(Vec<Vec<Estimate>>),
}

pub fn cell(text: impl Into<String>) -> Estimate {
    Estimate { value: text.into(), bounds: None }
}

impl Document {
    pub fn text(&self) -> String {
        let block = |block: &Block| match block {
            Block::Title(text) => format!("{text}\n"),
            Block::Section(text) => format!("\n== {text} ==\n"),
            Block::Subsection(text) => format!("\n{text}\n"),
            Block::Warning(text) => format!("! {text}\n"),
            Block::Lines(lines) => lines.iter().map(|line| format!("  {line}\n")).collect(),
            Block::Table(rows) => {
                let mut table = Table::default();
                for row in rows {
                    table.row(row.iter().map(|cell| &cell.value));
                    table.row(row.iter().map(|cell| cell.bounds.as_deref().unwrap_or_default()));
                }
                table.lines().join("\n") + "\n"
            }
        };
        self.0.iter().map(block).collect()
    }

    pub fn markdown(&self) -> String {
        let row = |cells: &Vec<Estimate>| {
            cells.iter().map(|cell| format!("| {} ", escaped(&cell.inline()))).collect::<String>()
                + "|\n"
        };
        let block = |block: &Block| match block {
            Block::Title(text) => format!("# {}\n", escaped(text)),
            Block::Section(text) => format!("## {}\n", escaped(text)),
            Block::Subsection(text) => format!("### {}\n", escaped(text)),
            Block::Warning(text) => format!("> **{}**\n", escaped(text)),
            Block::Lines(lines) => {
                lines.iter().map(|line| escaped(line) + "\n").collect::<Vec<_>>().join("\n")
            }
            Block::Table(rows) => {
                let mut lines: Vec<String> = rows.iter().map(row).collect();
                lines.insert(1, "|---".repeat(rows[0].len()) + "|\n");
                lines.concat()
            }
        };
        self.0.iter().map(block).collect::<Vec<_>>().join("\n")
    }
}

/// Text that Markdown shows as it is.
fn escaped(text: &str) -> String {
    // `- a` and `1. a` would begin a list.
    let mark = text.find(|each: char| !each.is_ascii_digit());
    let mark = mark.filter(|&at| {
        ["- ", "+ ", ". ", ") ", "--"].iter().any(|start| text[at..].starts_with(start))
    });
    let mut safe = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        if "\\`*_[]<>|#~&$@".contains(character) || Some(at) == mark {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}
