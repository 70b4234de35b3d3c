//! Any JSON, which the YAML reader must read as a JSON parser does.

use serde_json::Value;
use vllm_slo_exporter::config::yaml::{Document, Node};

pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let document = Document::parse(text, "input");
    if let Ok(value) = serde_json::from_str::<Value>(text) {
        assert_same(&document.unwrap().root(), &value);
    }
}

fn assert_same(node: &Node<'_>, value: &Value) {
    match value {
        Value::Null => assert!(node.is_null()),
        Value::String(text) => assert_eq!(node.text().unwrap(), text),
        Value::Bool(_) | Value::Number(_) => {
            assert_eq!(node.text().unwrap().parse::<Value>().unwrap(), *value)
        }
        Value::Array(values) => {
            let values: Vec<_> = values.iter().filter(|value| !value.is_null()).collect();
            assert_eq!(node.items().len(), values.len());
            node.items().iter().zip(values).for_each(|(node, value)| assert_same(node, value));
        }
        Value::Object(values) if values.contains_key("<<") => {}
        Value::Object(values) => match node.entries() {
            Ok(entries) => {
                assert_eq!(entries.len(), values.len());
                entries.iter().for_each(|(key, node)| assert_same(node, &values[*key]));
            }
            Err(error) => assert!(error.0.ends_with("given twice"), "{error}"),
        },
    }
}
