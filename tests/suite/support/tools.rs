//! Outside programs, which `.ci/tools` installs: finding, running and stopping them.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// How long a server may take to start on a busy machine.
const START_LIMIT: Duration = Duration::from_secs(180);

/// A file under the tools folder, such as `forky/usr/bin/promtool`. Panics if it is missing.
pub fn find(relative: &str) -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let folder = variable("VLLM_SLO_TOOLS").map(PathBuf::from).unwrap_or_else(|| {
        let home = || Path::new(&variable("HOME").unwrap_or_default()).join(".cache");
        variable("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("vllm-slo-exporter-tools")
    });
    let path = folder.join(relative);
    assert!(path.exists(), "{} is missing: run .ci/tools", path.display());
    path
}

pub fn command(relative: &str) -> Command {
    Command::new(find(relative))
}

/// Runs a command to its end. Gives its stdout, or all that it printed if it failed.
pub fn try_run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(format!("{}\n{stdout}{stderr}", output.status))
}

/// Runs a command that must succeed, and gives its stdout.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    match try_run(command) {
        Ok(stdout) => stdout,
        Err(output) => panic!("{command:?}: {output}"),
    }
}

/// A program in the background. It is killed on drop, and shows its last lines if the test failed.
pub struct Service {
    child: Child,
    log: PathBuf,
}

impl Service {
    /// Starts `command` with its output appended to `<program>.log` in `folder`.
    pub fn start(command: &mut Command, folder: &Path) -> Self {
        let program = Path::new(command.get_program()).file_name().unwrap_or(OsStr::new("tool"));
        let log = folder.join(program).with_extension("log");
        let file = OpenOptions::new().create(true).append(true).open(&log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, log }
    }

    /// Polls until `is_ready`. Panics if the program exits first or takes too long.
    #[track_caller]
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) {
        let began = Instant::now();
        while !is_ready() {
            let exit = self.child.try_wait().unwrap();
            assert!(exit.is_none(), "the program behind {} ended: {exit:?}", self.log.display());
            assert!(began.elapsed() < START_LIMIT, "never ready: see {}", self.log.display());
            std::thread::sleep(Duration::from_millis(250));
        }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let output = self.output();
            let lines: Vec<&str> = output.lines().collect();
            let tail = lines[lines.len().saturating_sub(20)..].join("\n");
            eprintln!("--- the end of {}\n{tail}", self.log.display());
        }
    }
}
