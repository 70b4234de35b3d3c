//! The real binary, running in a folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use prometheus_parse::{Scrape, Value};
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::TempDir;

use super::http::{self, Response};
use super::wait;

pub const BINARY: &str = env!("CARGO_BIN_EXE_vllm-slo-exporter");
const CONFIG: &str = "config.yaml";
const LOG: &str = "output.log";

/// A way to start the exporter. Starting it again finds the same folder, and so the same store.
#[derive(Clone)]
pub struct Launch {
    folder: Arc<TempDir>,
    args: Vec<String>,
    env: Vec<(String, String)>,
    wrapper: Vec<String>,
}

impl Launch {
    /// With these arguments and a free port, in an empty working directory. The store is `data`.
    pub fn with_args(args: &[&str]) -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        Self { folder, args: Vec::new(), env: Vec::new(), wrapper: Vec::new() }.args(args)
    }

    pub fn with_config(config: &str) -> Self {
        Self::with_args(&["--config.file", CONFIG]).file(CONFIG, config)
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(ToString::to_string));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Under a limit as the shell's `ulimit` takes it, such as `-n 64`.
    pub fn ulimit(self, limit: &str) -> Self {
        self.through(&["sh", "-c", &format!("ulimit {limit} && exec \"$0\" \"$@\"")])
    }

    /// By way of a command that takes the exporter's command line, and becomes the exporter.
    pub fn through(mut self, wrapper: &[&str]) -> Self {
        self.wrapper.extend(wrapper.iter().map(ToString::to_string));
        self
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    /// Replaces a file in one step, so that the exporter never reads half of it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let (draft, path) = (self.path(".draft"), self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Starts it, and waits until it listens.
    pub fn start(&self) -> Exporter {
        let mut exporter = self.spawn();
        exporter.address = wait::until("the exporter to listen", || {
            let has_ended = exporter.child.try_wait().unwrap().is_some();
            let address = listen_address(&exporter.log());
            assert!(address.is_some() || !has_ended, "the exporter did not start");
            address
        });
        exporter
    }

    /// Runs it until it ends by itself, and gives its exit code and output.
    pub fn run_to_end(&self) -> (Option<i32>, String) {
        let mut exporter = self.spawn();
        (exporter.wait_for_exit().code(), exporter.log())
    }

    /// Starts it, and waits for nothing.
    pub fn spawn(&self) -> Exporter {
        let mut words = self.wrapper.iter().map(String::as_str).chain([BINARY]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        command.args(&self.args).current_dir(self.folder.path());
        command.env("VLLM_SLO_LISTEN_ADDRESS", "127.0.0.1:0");
        for name in ["STATE_DIRECTORY", "NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"] {
            command.env_remove(name);
        }
        let log = tempfile::Builder::new().suffix(LOG).tempfile().unwrap();
        let output = || File::options().append(true).open(log.path()).unwrap();
        command.envs(self.env.clone()).stdin(Stdio::null()).stdout(output()).stderr(output());
        let child = command.spawn().unwrap();
        Exporter { launch: self.clone(), child, log: log.into_temp_path(), address: String::new() }
    }
}

fn listen_address(log: &str) -> Option<String> {
    let (_, url) = log.split_once("listening on ")?;
    let (address, _) = url.split_once("://")?.1.split_once(['\n', '"', ' ', '/'])?;
    Some(address.to_owned())
}

/// Killed when it is dropped. A failing test prints its log.
pub struct Exporter {
    pub launch: Launch,
    /// `host:port`
    pub address: String,
    child: Child,
    log: tempfile::TempPath,
}

impl Exporter {
    pub fn start(config: &str) -> Self {
        Launch::with_config(config).start()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    #[cfg(target_os = "linux")]
    pub fn process(&self) -> procfs::process::Process {
        procfs::process::Process::new(self.pid().cast_signed()).unwrap()
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Response {
        http::request(&self.address, method, path, headers).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.request("GET", path, &[])
    }

    pub fn report(&self) -> serde_json::Value {
        self.get("/api/v1/report").json()
    }

    pub fn metrics(&self) -> Metrics {
        let response = self.get("/metrics");
        assert_eq!(response.status, 200, "{}", response.text());
        Metrics::parse(&response.text())
    }

    /// The first page of metrics that passes `check`.
    #[track_caller]
    pub fn wait_for(&self, what: &str, check: impl Fn(&Metrics) -> bool) -> Metrics {
        wait::patiently(|| Some(self.metrics()).filter(&check))
            .unwrap_or_else(|| panic!("waited in vain for {what} in:\n{}", self.metrics().text))
    }

    /// Waits until the series that [`Metrics::sum`] selects add up to `value`.
    #[track_caller]
    pub fn wait_for_value(&self, name: &str, labels: &[(&str, &str)], value: f64) -> Metrics {
        let what = format!("{name}{labels:?} = {value}");
        self.wait_for(&what, |metrics| metrics.sum(name, labels) == Some(value))
    }

    /// Both stdout and stderr, so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait::until(&format!("{text:?} in the log"), || self.log().contains(text).then_some(()));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Rewrites the config file, sends SIGHUP, and tells whether the file was accepted.
    pub fn reload(&self, config: &str) -> bool {
        let seen = self.log().len();
        self.launch.write(CONFIG, config);
        self.signal(Signal::HUP);
        wait::until("the reload", || {
            let news = self.log().split_off(seen);
            let accepted = news.contains("reloaded the configuration");
            (accepted || news.contains("keeping the running configuration")).then_some(accepted)
        })
    }

    /// Sends the signal, and waits for the process to end.
    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.wait_for_exit()
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait::until("the exporter to end", || self.child.try_wait().unwrap())
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("The exporter's log:\n{}", self.log());
        }
    }
}

/// A page of metrics, as read by a parser that is not ours. Names may leave out `vllm_slo_`.
pub struct Metrics {
    pub text: String,
}

impl Metrics {
    pub fn parse(text: &str) -> Self {
        Self { text: text.to_owned() }
    }

    /// The values of the series that have this name and at least these labels.
    pub fn values(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        // That parser is slow, so it gets only this name's lines. With no `# TYPE` among them, a
        // histogram's lines stay plain samples.
        let is_named =
            |line: &str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(['{', ' ']));
        let lines = self
            .text
            .lines()
            .filter(|line| is_named(line) || line.strip_prefix("vllm_slo_").is_some_and(is_named));
        let samples = Scrape::parse(lines.map(|line| Ok(line.to_owned()))).unwrap().samples;
        let selected = samples.iter().filter(|sample| {
            labels.iter().all(|(label, value)| sample.labels.get(label) == Some(value))
        });
        let value = |sample: &prometheus_parse::Sample| match sample.value {
            Value::Untyped(value) => value,
            _ => unreachable!("no type is declared"),
        };
        selected.map(value).collect()
    }

    /// Their sum, unless there are none.
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        self.values(name, labels).into_iter().reduce(|sum, value| sum + value)
    }
}
