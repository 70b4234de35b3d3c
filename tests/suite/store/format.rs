//! Generates `docs/store-format.md` from the tables' declarations, and runs its example.

use vllm_slo_exporter::io::store::{ALL_TABLES, Schema};

use crate::support::generated::assert_current;

const PAGE: &str = include_str!("format.md");

fn describe(tables: &[Schema]) -> String {
    let names: Vec<String> = tables.iter().map(|table| format!("`{}`", table.name)).collect();
    let mut text = format!("### {}\n\n", names.join(", "));
    for (table, name) in tables.iter().zip(&names) {
        let bullet = if tables.len() > 1 { format!("- {name}: ") } else { String::new() };
        text += &format!("{bullet}{}\n", table.about);
    }
    text += "\n| Column | Type | Meaning |\n|---|---|---|\n";
    for (place, column) in tables[0].columns.iter().enumerate() {
        let key = if place < tables[0].key { ", key" } else { "" };
        text += &format!("| `{}` | {}{key} |{} |\n", column.name, column.kind, column.about);
    }
    text
}

#[test]
fn the_format_page_is_current() {
    let names = |table: &Schema| table.columns.iter().map(|each| each.name).collect::<Vec<_>>();
    let alike = ALL_TABLES.chunk_by(|left, right| names(left) == names(right));
    let tables: Vec<String> = alike.map(describe).collect();
    assert_current("docs/store-format.md", &PAGE.replace("{tables}", tables.join("\n").trim_end()));
}

#[test]
fn the_example_query_gives_each_days_events() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("tests/data/store/format-2.db", folder.path().join("history.db")).unwrap();
    let database = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    let (query, _) = PAGE.split_once("```sql").unwrap().1.split_once("```").unwrap();
    let mut statement = database.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap);
    let rows: Vec<(String, String, String, f64, f64)> = rows.collect();
    // A whole day has 288 scrapes, each with ten requests of which one starts late.
    let whole_day = |row: &&(_, String, String, f64, f64)| {
        (&*row.1, &*row.2, row.3, row.4) == ("m", "ttft", 2_880.0, 288.0)
    };
    assert!(rows.iter().filter(whole_day).count() >= 1, "{rows:?}");
}
