//! Generates `monitoring/alerts.yaml`.

use std::collections::BTreeMap;

use crate::support::generated::assert_current;

const NOTICE: &str = "# Generated from tests/suite/monitoring/rules. Change it there.\n#\n";

/// A snippet's later lines are indented as the line that names it is.
fn expand(text: &str, snippets: &BTreeMap<String, String>) -> String {
    let line = |line: &str| {
        let Some((before, rest)) = line.split_once("<<") else { return line.to_owned() };
        let (name, after) = rest.split_once(">>").unwrap();
        let indent = &line[..line.len() - line.trim_start().len()];
        let snippet = expand(&snippets[name], snippets).replace('\n', &format!("\n{indent}"));
        format!("{before}{snippet}{after}")
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_rule_file_is_current() {
    let snippets = serde_saphyr::from_str(include_str!("snippets.yaml")).unwrap();
    assert_current(
        "monitoring/alerts.yaml",
        &(NOTICE.to_owned() + &expand(include_str!("alerts.yaml"), &snippets)),
    );
}
