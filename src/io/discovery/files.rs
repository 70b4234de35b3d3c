//! Targets from the files that glob patterns match.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::findings::{Reading, Reporter};
use super::target_file;
use crate::config::{DiscoveryEntry, text, wildcards};
use crate::io::limits::MAX_TARGET_FILE_BYTES;

const REFRESH_INTERVAL: Duration = Duration::from_secs(5);

pub async fn follow(entry: DiscoveryEntry, patterns: Vec<PathBuf>, reporter: Reporter) {
    let mut files = Files::new(entry, patterns);
    while let Ok((same, readings)) = tokio::task::spawn_blocking(move || files.read()).await {
        files = same;
        reporter.report_all(readings);
        tokio::time::sleep(REFRESH_INTERVAL).await;
    }
}

struct Files {
    entry: DiscoveryEntry,
    /// Each pattern, with the files that it last matched.
    patterns: Vec<(PathBuf, Vec<PathBuf>)>,
    /// The hash of each file's text and what is wrong with it, so that only a change is parsed.
    parsed: BTreeMap<PathBuf, (u64, Option<String>)>,
}

impl Files {
    fn new(entry: DiscoveryEntry, patterns: Vec<PathBuf>) -> Self {
        let patterns = patterns.into_iter().map(|pattern| (pattern, Vec::new())).collect();
        Self { entry, patterns, parsed: BTreeMap::new() }
    }

    fn read(mut self) -> (Self, BTreeMap<String, Reading>) {
        let mut readings = BTreeMap::new();
        for (pattern, matched) in &mut self.patterns {
            match expand(pattern) {
                Ok(paths) => *matched = paths,
                Err(error) => drop(readings.insert(key(pattern), Err(error).into())),
            }
        }
        let mut before = std::mem::take(&mut self.parsed);
        for path in self.patterns.iter().flat_map(|(_, matched)| matched) {
            readings.entry(key(path)).or_insert_with(|| {
                let text = match text::read(path, MAX_TARGET_FILE_BYTES) {
                    Ok(text) => text,
                    Err(error) => return Err(error.0).into(),
                };
                let mut hasher = DefaultHasher::new();
                text.hash(&mut hasher);
                let reading = match before.remove(path) {
                    Some((hash, error)) if hash == hasher.finish() => {
                        Reading { endpoints: None, error }
                    }
                    _ => target_file::parse(&text, &key(path), &self.entry).map_err(|e| e.0).into(),
                };
                self.parsed.insert(path.clone(), (hasher.finish(), reading.error.clone()));
                reading
            });
        }
        (self, readings)
    }
}

fn key(path: &Path) -> String {
    path.display().to_string()
}

/// A wildcard may match nothing, but what stands before it must exist: a missing folder is a typing
/// mistake or a lost mount, not a fleet scaled to zero.
fn expand(pattern: &Path) -> Result<Vec<PathBuf>, String> {
    let is_literal = |part: &std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let base: PathBuf = pattern.iter().take_while(|part| is_literal(part)).collect();
    let cannot_read =
        |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", key(&base));
    if !base.as_os_str().is_empty() {
        let metadata = base.metadata().map_err(|error| cannot_read(&error))?;
        if base == pattern && !metadata.is_file() {
            return Err(cannot_read(&"it is not a file; for a folder's files, add /*.json"));
        }
    }
    // As in a shell, a wildcard skips hidden files, which editors and atomic writers leave about.
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let mut paths = Vec::new();
    let found = wildcards::search(&pattern.to_string_lossy(), glob::MatchOptions::new());
    for path in found.map_err(|error| cannot_read(&error))? {
        let path = path.map_err(|error| error.to_string())?;
        if path.is_file() && (is_hidden(pattern) || !is_hidden(&path)) {
            paths.push(path);
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::config::Config;

    /// A folder, and an entry that follows `pattern` in it one refresh at a time.
    struct Rig {
        folder: tempfile::TempDir,
        files: Option<Files>,
        reporter: Reporter,
    }

    impl Rig {
        fn new(pattern: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let entry =
                Config::parse("discovery: {files: {files: x}}").unwrap().discovery.remove(0);
            let files = Some(Files::new(entry, vec![folder.path().join(pattern)]));
            Self {
                folder,
                files,
                reporter: Reporter::new("files".into(), None, Default::default()),
            }
        }

        fn write(&self, name: &str, text: &str) {
            let path = self.folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        #[track_caller]
        fn expect(&mut self, names: &[&str], error: Option<&str>) -> bool {
            let (files, readings) = self.files.take().unwrap().read();
            self.files = Some(files);
            self.reporter.report_all(readings);
            let mut endpoints = Vec::new();
            let source = self.reporter.read_into(&mut endpoints);
            assert_eq!(endpoints.iter().map(|each| &*each.target.name).collect::<Vec<_>>(), names);
            match (&source.error, error) {
                (Some(found), Some(wanted)) => assert!(found.contains(wanted), "{found}"),
                (found, wanted) => assert_eq!(found.as_deref(), wanted),
            }
            source.answered
        }
    }

    #[test]
    fn a_broken_or_empty_file_keeps_its_targets_and_an_empty_list_does_not() {
        let mut rig = Rig::new("*.json");
        assert!(rig.expect(&[], None));
        rig.write("a.json", r#"[{"targets": ["a:1"]}]"#);
        rig.write(".a.json", "an editor's scratch file");
        rig.expect(&["a:1"], None);
        rig.write("a.json", r#"[{"targets": ["a:1", "#);
        rig.write("b.json", r#"[{"targets": ["b:1"]}]"#);
        rig.expect(&["a:1", "b:1"], Some("a.json"));
        rig.expect(&["a:1", "b:1"], Some("a.json"));
        rig.write("a.json", "\n");
        rig.expect(&["a:1", "b:1"], Some("a.json is empty"));
        rig.write("a.json", "[]");
        rig.expect(&["b:1"], None);
        fs::remove_file(rig.folder.path().join("b.json")).unwrap();
        rig.expect(&[], None);
    }

    #[test]
    fn a_missing_folder_or_named_file_is_a_failure() {
        for pattern in ["sd/*.yaml", "sd/a.yaml"] {
            let mut rig = Rig::new(pattern);
            assert!(!rig.expect(&[], Some("cannot read")));
            rig.write("sd/a.yaml", "- targets: [a:1]");
            assert!(rig.expect(&["a:1"], None));
            fs::remove_dir_all(rig.folder.path().join("sd")).unwrap();
            rig.expect(&["a:1"], Some("cannot read"));
            rig.write("sd/a.yaml", "- targets: [a:1]");
            rig.expect(&["a:1"], None);
        }
    }

    #[test]
    fn links_that_lead_round_and_round_are_a_failure() {
        let mut rig = Rig::new("sd/**/*.yaml");
        rig.write("sd/team/a.yaml", "- targets: [a:1]");
        rig.expect(&["a:1"], None);
        for link in ["sd/x", "sd/y"] {
            std::os::unix::fs::symlink(".", rig.folder.path().join(link)).unwrap();
        }
        rig.expect(&["a:1"], Some("links that form a loop"));
    }

    #[test]
    fn a_file_that_was_never_good_does_not_hold_the_others_back() {
        let mut rig = Rig::new("*");
        rig.write("a", "{");
        assert!(!rig.expect(&[], Some("not valid")));
        rig.write("b", "- targets: [b:1]");
        assert!(rig.expect(&["b:1"], Some("not valid")));
    }
}
