//! The documentation points at things that exist.

mod limits;

use std::fs;
use std::path::PathBuf;

use regex::Regex;

fn files(pattern: &str) -> Vec<(PathBuf, String)> {
    let paths = glob::glob(&format!("{}/{pattern}", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten();
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_guarantee_names_a_test_that_exists() {
    let sources = [files("src/**/*.rs"), files("tests/**/*.rs")].concat();
    let source: String = sources.into_iter().map(|(_, text)| text).collect();
    let (_, page) = files("docs/guarantees.md").remove(0);
    let (promised, _) = page.split_once("## What is not promised").unwrap();
    let guarantees: Vec<_> = Regex::new(r"(?m)^\d+\. ").unwrap().split(promised).skip(1).collect();
    assert!(guarantees.len() > 30);
    let citation = Regex::new(r"`(\w+_\w+_\w+_\w+)`(†)?").unwrap();
    for guarantee in guarantees {
        assert!(citation.is_match(guarantee), "{guarantee}");
        for cited in citation.captures_iter(guarantee) {
            let (before, _) = source.split_once(&format!("fn {}(", &cited[1])).expect(&cited[1]);
            let (_, attributes) = before.rsplit_once("\n\n").unwrap();
            assert!(attributes.contains("test]"), "{} is no test", &cited[1]);
            assert_eq!(attributes.contains("#[ignore"), cited.get(2).is_some(), "{}", &cited[0]);
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&char| char.is_alphanumeric() || "-_".contains(char)).collect()
    };
    let pages = [files("README.md"), files("docs/*.md")].concat();
    assert!(pages.len() > 10);
    for (path, page) in pages {
        for found in link.captures_iter(&page) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            let Some(wanted) = found.get(2) else { continue };
            let text = fs::read_to_string(target).unwrap();
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(
                headings.any(|each| each == wanted.as_str()),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}
