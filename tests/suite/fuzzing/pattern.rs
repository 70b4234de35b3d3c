//! A `match` expression on the first line, which must judge each later line as `regex` does.

use regex::{Regex, RegexBuilder};
use vllm_slo_exporter::core::pattern::Pattern;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (source, values) = text.split_once('\n').unwrap_or((&text, ""));
    let pattern = Pattern::new(source);
    let whole = RegexBuilder::new(&format!("^(?s:{source})$")).size_limit(1 << 20).build();
    let Ok(reference) = whole.and_then(|whole| Regex::new(source).and(Ok(whole))) else { return };
    let pattern = pattern.unwrap();
    for value in values.split('\n').chain([values]) {
        assert_eq!(pattern.matches(value), reference.is_match(value), "{source:?} on {value:?}");
    }
}
