//! Bad configurations, and what they are told.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use vllm_slo_exporter::config::Config;

use super::EXAMPLE;
use crate::support::generated::assert_current;

const CATALOGUE: &str = "tests/data/config/refused.txt";
const ANSWER: &str = "--> ";

/// Each case in the catalogue is a title, a file, and the message that refuses it.
#[test]
fn the_catalogue_of_refusals_is_current() {
    let catalogue = include_str!("../../data/config/refused.txt");
    let mut answered = String::new();
    for case in catalogue.split("=== ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let text = rest.split(ANSWER).next().unwrap();
        let message = Config::parse(text).expect_err(title).0;
        assert!(!message.contains("hunter2"), "{message}");
        answered += &format!("=== {title}\n{text}{ANSWER}{message}\n\n");
    }
    assert_current(CATALOGUE, &answered);
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let doubling = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let alias_bomb = format!("a0: &a0 [x, x]\n{}", doubling.collect::<String>());
    let long_aliases = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(1_000));
    let chain = (1..200).map(|level| format!("a{level}: &a{level} {{<<: *a{}}}\n", level - 1));
    let many_slos = format!("slos: [{}]", "{}, ".repeat(257));
    for (text, cause) in [
        (alias_bomb, "too large: with any aliases expanded"),
        (long_aliases, "too large: with any aliases expanded"),
        ("&a [*a]".to_owned(), "an alias stands inside its own anchor"),
        ("[".repeat(1_000_000), "nested more than 128 levels"),
        (format!("a0: &a0 x\n{}", chain.collect::<String>()), "nested more than 128 levels"),
        (many_slos, "there are 257 entries, and the limit is 256"),
    ] {
        let error = Config::parse(&text).unwrap_err().0;
        assert!(error.contains(cause), "{error}");
    }
    let error = Config::load(Some("/dev/zero".as_ref()), &Default::default()).unwrap_err().0;
    assert!(error.contains("larger than the limit of 4.0 MiB"), "{error}");
}

#[test]
fn a_damaged_example_loads_or_is_refused_by_name() {
    let example = std::fs::read_to_string(EXAMPLE).unwrap();
    let lines = example.lines().filter(|line| !line.trim_start().starts_with('#'));
    let example = lines.collect::<Vec<_>>().join("\n");
    let settings = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let edit = (0..example.len(), 0..12_usize, "[-0-9a-z%.:,*&!@<~é \t\n\\[\\]{}]{0,24}");
    let outcome = TestRunner::new(settings).run(&edit, |(at, cut, insert)| {
        let rest = example.get(at + cut..).unwrap_or_default();
        if let Err(error) = Config::parse(&format!("{}{insert}{rest}", &example[..at])) {
            prop_assert!(error.0.starts_with("config"), "{error}");
        }
        Ok(())
    });
    outcome.unwrap();
}
