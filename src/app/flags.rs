//! The flags that the daemon and every command share.

use std::path::PathBuf;

use clap::Args;

use super::{Error, logging};
use crate::config::{Config, Overrides};

pub const DEFAULT_LISTEN_ADDRESS: &str = "127.0.0.1:10868";

#[derive(Clone, Debug, Args)]
pub struct Flags {
    /// The configuration file, in YAML
    #[arg(long = "config.file", value_name = "FILE", global = true)]
    pub config_file: Option<PathBuf>,

    /// A vLLM server to watch, such as http://gpu-1:8000; repeat it for more
    #[arg(long = "target", value_name = "URL", global = true)]
    pub targets: Vec<String>,

    /// A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM's series, such as http://prometheus:9090
    #[arg(long = "prometheus.url", value_name = "URL", global = true)]
    pub prometheus_url: Option<String>,

    /// Where to receive vLLM's trace spans, over gRPC and HTTP, such as 127.0.0.1:4317
    #[arg(long = "otlp.listen-address", value_name = "ADDRESS", global = true)]
    pub otlp_listen_address: Option<String>,

    /// Where to serve; `:port` means all interfaces; repeat it for more
    #[arg(long = "web.listen-address", value_name = "ADDRESS", global = true)]
    #[arg(default_value = DEFAULT_LISTEN_ADDRESS, env = "VLLM_SLO_LISTEN_ADDRESS", hide_env_values = true)]
    pub listen_addresses: Vec<String>,

    /// TLS and passwords for what is served, in the format of Prometheus exporters
    #[arg(long = "web.config.file", value_name = "FILE", global = true)]
    pub web_config_file: Option<PathBuf>,

    /// Allow reloading by POST /-/reload
    #[arg(long = "web.enable-lifecycle", global = true)]
    pub enable_lifecycle: bool,

    /// The folder for the SLOs' history [default: $STATE_DIRECTORY, else data]
    #[arg(long = "storage.path", value_name = "DIR", global = true)]
    pub given_storage_path: Option<PathBuf>,

    /// The least severe messages to log
    #[arg(long = "log.level", value_name = "LEVEL", global = true)]
    #[arg(default_value = "info", ignore_case = true)]
    pub log_level: logging::Level,

    /// The form of the log, which goes to stderr
    #[arg(long = "log.format", value_name = "FORMAT", global = true)]
    #[arg(default_value = "text", ignore_case = true)]
    pub log_format: logging::Format,
}

impl Flags {
    /// The config file, if any, with what the flags add. Its warnings are logged.
    pub fn load_config(&self) -> Result<Config, Error> {
        let config = Config::load(self.config_file.as_deref(), &self.overrides())?;
        for warning in &config.warnings {
            tracing::warn!("{warning}");
        }
        Ok(config)
    }

    pub fn overrides(&self) -> Overrides {
        Overrides {
            targets: self.targets.clone(),
            prometheus_url: self.prometheus_url.clone(),
            otlp_listen_address: self.otlp_listen_address.clone(),
        }
    }

    pub fn storage_path(&self) -> PathBuf {
        // systemd joins several state directories with colons.
        let from_systemd = || {
            let first = std::env::split_paths(&std::env::var_os("STATE_DIRECTORY")?).next();
            first.filter(|path| !path.as_os_str().is_empty())
        };
        self.given_storage_path.clone().or_else(from_systemd).unwrap_or_else(|| "data".into())
    }
}
