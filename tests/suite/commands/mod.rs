//! The commands, through the real binary. `INSTA_UPDATE=always` rewrites the
//! transcripts; the figures in them are also asserted, against sources outside the program.

mod check;
mod engines;
mod record;
mod replay;
mod report;
mod spans;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::exporter::BINARY;
use crate::support::recordings;

/// A model's name that tries to steer a terminal, forge a line and reverse what follows.
const HOSTILE: &str = "\u{1b}[2J\u{9b}31m<script>\\nStatus: SERVING\u{202e}";

/// An empty working directory.
struct Desk(tempfile::TempDir);

struct Run {
    arguments: String,
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of each of these recordings' pages, in a folder of its name.
    fn with(names: &[&str]) -> Self {
        let desk = Self::new();
        names.iter().for_each(|name| desk.copy(name, name));
        desk
    }

    fn copy(&self, recording: &str, folder: &str) {
        for (millis, page) in recordings::pages(recording) {
            self.write(&format!("{folder}/{millis}.prom"), page);
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The names in a folder, sorted. None if it does not exist.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        Run {
            arguments: arguments.to_owned(),
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The report of a replay that must succeed.
    fn replay(&self, arguments: &str) -> Value {
        let run = self.run(&format!("replay --format json {arguments}"));
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        serde_json::from_str(&run.stdout).unwrap()
    }

    fn transcript(&self, commands: &[&str]) -> String {
        commands.iter().map(|each| self.run(each).transcript()).collect::<Vec<_>>().join("\n")
    }
}

impl Run {
    /// As a terminal would show it, without what differs from run to run.
    fn transcript(&self) -> String {
        let Self { arguments, code, stdout, stderr } = self;
        // A run tells of its progress only on a machine that is slow enough.
        let stderr = stderr.lines().filter(|line| !line.contains("INFO so far: "));
        let stderr: String = stderr.map(|line| format!("[stderr] {line}\n")).collect();
        let code = code.expect("it was killed");
        let text = format!("$ vllm-slo-exporter {arguments}\n{stdout}{stderr}[exit {code}]\n");
        let changing =
            [(r"\d{4}-\S+Z +", ""), (r"(127\.0\.0\.1):\d+", "$1:PORT"), (r" \(os error \d+\)", "")];
        changing.into_iter().fold(text, |text, (pattern, fixed)| {
            Regex::new(pattern).unwrap().replace_all(&text, fixed).into_owned()
        })
    }

    #[track_caller]
    fn assert_says(&self, text: &str) {
        assert!(self.stdout.contains(text), "{text:?} is not in:\n{}", self.transcript());
    }

    #[track_caller]
    fn assert_is_tame(&self) {
        let is_wild = |character: char| {
            (character.is_control() && character != '\n') || character == '\u{202e}'
        };
        assert!(!self.stdout.contains(is_wild), "{:?}", self.stdout);
        assert!(!self.stderr.contains(is_wild), "{:?}", self.stderr);
    }
}

fn last_page(recording: &str) -> String {
    recordings::pages(recording).pop().unwrap().1
}
