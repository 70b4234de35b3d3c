//! Columns that line up in a terminal.

use unicode_width::UnicodeWidthStr;

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
}

enum Row {
    Cells(Vec<String>),
    /// Runs across the columns without widening them.
    Remark(String),
}

impl Table {
    pub fn row<T: Into<String>>(&mut self, cells: impl IntoIterator<Item = T>) {
        self.rows.push(Row::Cells(cells.into_iter().map(Into::into).collect()));
    }

    pub fn remark(&mut self, text: impl Into<String>) {
        self.rows.push(Row::Remark(text.into()));
    }

    /// Its lines, indented by two spaces. Rows with nothing in them are left out.
    pub fn lines(&self) -> Vec<String> {
        // One very long name should not push every other row off the screen.
        const WIDEST: usize = 48;
        let mut widths: Vec<usize> = Vec::new();
        for row in &self.rows {
            let Row::Cells(cells) = row else { continue };
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = cell.width().min(WIDEST).max(*width);
            }
        }
        let padded = |(cell, width): (&String, &usize)| {
            format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
        };
        let lines = self.rows.iter().map(|row| match row {
            Row::Cells(cells) => cells.iter().zip(&widths).map(padded).collect(),
            Row::Remark(text) => format!("    {text}"),
        });
        lines.map(|line| line.trim_end().to_owned()).filter(|line| !line.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns() {
        let mut table = Table::default();
        table.row(["模型", "up"]);
        table.remark("a remark that is longer than the columns");
        table.row(["", ""]);
        table.row(["a", "down"]);
        assert_eq!(
            table.lines(),
            ["  模型  up", "    a remark that is longer than the columns", "  a     down"]
        );
    }
}
