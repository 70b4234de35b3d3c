//! The programs that are compared: finding, starting and questioning them.

mod exporter;
pub mod floor;
mod peers;
mod prometheus;
mod vmagent;

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use regex::Regex;
use reqwest::{Client, RequestBuilder};

use crate::fleet::{Fleet, Layout};
use crate::process::Process;

const START_LIMIT: Duration = Duration::from_secs(120);
/// The certificates to trust, in the run's folder.
const AUTHORITIES: &str = "authorities.pem";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Exporter,
    Floor,
    Vmagent,
    Prometheus,
}

impl Kind {
    /// A peer is looked for where `.ci/tools` puts it, then on the `PATH`.
    pub fn program(self) -> Result<PathBuf> {
        match self {
            Self::Exporter => return Ok(env!("CARGO_BIN_EXE_vllm-slo-exporter").into()),
            Self::Floor => return Ok(std::env::current_exe()?),
            Self::Vmagent | Self::Prometheus => {}
        }
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let cache = variable("XDG_CACHE_HOME")
            .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"), PathBuf::from);
        let tools = variable("VLLM_SLO_TOOLS")
            .map_or_else(|| cache.join("vllm-slo-exporter-tools"), PathBuf::from);
        let path = variable("PATH").unwrap_or_default();
        let folders = [tools.join("forky/usr/bin")].into_iter().chain(std::env::split_paths(&path));
        folders
            .map(|folder| folder.join(self.to_string()))
            .find(|file| file.is_file())
            .with_context(|| {
                format!("{self} is not installed: run .ci/tools, or leave it out with --watchers")
            })
    }

    pub fn version(self) -> Result<String> {
        let output = Command::new(self.program()?).arg("--version").output()?;
        let text = String::from_utf8([output.stdout, output.stderr].concat())?;
        let version = Regex::new(r"\d+\.\d+\.\d+")?.find(&text);
        Ok(version.map_or("", |found| found.as_str()).to_owned())
    }
}

pub struct Watcher {
    pub kind: Kind,
    pub process: Process,
    pub ready_after: Duration,
    address: SocketAddr,
    client: Client,
}

impl Watcher {
    /// Its log and the folder of its data, in the run's folder.
    pub const LOG: &str = "log";
    pub const DATA: &str = "data";

    /// Returns once it says that it is ready.
    pub async fn start(kind: Kind, fleet: &Fleet, folder: &Path, days: u32) -> Result<Self> {
        std::fs::write(folder.join(AUTHORITIES), &fleet.authorities)?;
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let arguments = match kind {
            Kind::Exporter => exporter::prepare(fleet, folder, address, days)?,
            Kind::Floor => floor::prepare(fleet, folder, address)?,
            Kind::Vmagent => vmagent::prepare(fleet, folder, address).await?,
            Kind::Prometheus => prometheus::prepare(fleet, folder, address)?,
        };
        let log = File::create(folder.join(Self::LOG))?;
        forget_cached(&kind.program()?)?;
        let mut command = Command::new(kind.program()?);
        command.args(arguments).current_dir(folder);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);

        let client =
            Client::builder().no_proxy().tls_certs_only([]).timeout(START_LIMIT).build()?;
        let (began, process) = (Instant::now(), Process::start(&mut command)?);
        let mut watcher = Self { kind, process, ready_after: Duration::ZERO, address, client };
        while watcher.text("/-/ready").await.is_err() {
            watcher.process.usage()?;
            ensure!(began.elapsed() < START_LIMIT, "it never became ready");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        watcher.ready_after = began.elapsed();
        Ok(watcher)
    }

    /// Checks that it did the work that it is measured for, and gives its count of failed scrapes.
    pub async fn audit(&self, layout: Layout) -> Result<u64> {
        let failed = match self.kind {
            Kind::Exporter => exporter::audit(&self.text("/metrics").await?, layout)?,
            Kind::Floor => self.text("/").await?.parse()?,
            Kind::Vmagent => vmagent::audit(&self.text("/metrics").await?)?,
            Kind::Prometheus => prometheus::audit(self, layout).await?,
        };
        Ok(failed as u64)
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("http://{}{path}", self.address))
    }

    async fn text(&self, path: &str) -> Result<String> {
        Ok(self.get(path).send().await?.error_for_status()?.text().await?)
    }
}

/// A file that has just been written is cached in large pieces, and Linux then counts the whole of
/// a piece as resident once a byte of it is used. So every program starts from disk.
fn forget_cached(program: &Path) -> Result<()> {
    let file = File::open(program)?;
    file.sync_all()?;
    Ok(rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?)
}

/// The values of a family on a page of metrics.
fn values(page: &str, family: &str) -> impl Iterator<Item = f64> {
    let samples = page.lines().filter_map(move |line| line.strip_prefix(family));
    let samples = samples.filter(|rest| rest.starts_with(['{', ' ']));
    samples.filter_map(|rest| rest.rsplit(' ').next()?.parse().ok())
}

/// Writes a config into the run's folder, and gives back its name.
fn write_yaml(
    folder: &Path,
    name: &'static str,
    config: &serde_json::Value,
) -> Result<&'static str> {
    serde_saphyr::to_io_writer(&mut File::create(folder.join(name))?, config)?;
    Ok(name)
}
