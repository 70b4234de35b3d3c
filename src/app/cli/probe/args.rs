//! The flags of `probe`, and the requests that they describe.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{ValueEnum, value_parser};

use crate::app::Error;
use crate::config::address::parse_url;
use crate::config::{Access, Credentials, Secret, TlsConfig, request_file, value};
use crate::core::probe::{Prompt, PromptTier};
use crate::core::time::HOUR;
use crate::io::net;
use crate::io::probe::Plan;

const KEY_VARIABLE: &str = "VLLM_API_KEY";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A vLLM server or a gateway, such as http://gpu-1:8000
    url: String,

    /// A Chat Completions body to send; repeat it to compare several
    #[arg(long = "request-file", value_name = "FILE")]
    request_files: Vec<PathBuf>,

    /// Built-in prompts to send: short, medium or long [default: short, without a request file]
    #[arg(long = "prompt-tiers", alias = "prompt-tier", value_name = "TIERS")]
    #[arg(value_delimiter = ',', value_parser = value::choice::<PromptTier>)]
    prompt_tiers: Vec<PromptTier>,

    /// The model to ask [default: the request file's, else the first under /v1/models]
    #[arg(long, value_name = "NAME", value_parser = value::name)]
    model: Option<String>,

    /// The most tokens in an answer [default: the request file's; 64 for a built-in prompt]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,

    /// How many requests to send of each file and tier; ends with a table [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    pub count: Option<u32>,

    /// How many of those requests are in flight at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=512))]
    pub concurrency: u16,

    /// The time allowed for one request, to the end of its stream
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = timeout)]
    timeout: Duration,

    /// A file that holds the API key [default: the key in $VLLM_API_KEY]
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,

    /// The certificates to trust instead of the system's, in PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// Accept any certificate
    #[arg(long, conflicts_with = "ca_file")]
    insecure_skip_verify: bool,

    /// `json` prints one object for each request, one to a line
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

fn timeout(text: &str) -> Result<Duration, String> {
    value::duration_within(text, Duration::from_millis(100)..=HOUR)
}

impl Args {
    /// Each with the title of its column.
    pub fn prompts(&self) -> Result<Vec<(String, Prompt)>, Error> {
        let built_in = |tier: &PromptTier| ("built-in".to_owned(), Prompt::BuiltIn(*tier));
        let mut prompts: Vec<_> = self.prompt_tiers.iter().map(built_in).collect();
        for path in &self.request_files {
            let namesakes =
                self.request_files.iter().filter(|other| other.file_name() == path.file_name());
            let name = path.file_name().filter(|_| namesakes.count() == 1);
            let title = name.unwrap_or(path.as_os_str()).display().to_string();
            prompts.push((title, Prompt::File(request_file::read(path)?)));
        }
        if prompts.is_empty() {
            prompts.push(built_in(&PromptTier::Short));
        }
        Ok(prompts)
    }

    pub fn plan(&self) -> Result<Plan, Error> {
        let (url, login) = parse_url(&self.url)?;
        let bearer =
            |credentials| Credentials::Authorization { scheme: "Bearer".to_owned(), credentials };
        let from_file = self.api_key_file.clone().map(Secret::File).map(bearer);
        let variable = std::env::var(KEY_VARIABLE).ok().filter(|key| !key.trim().is_empty());
        let access = Access {
            credentials: from_file.or(login).or(variable.map(Secret::Inline).map(bearer)),
            tls: TlsConfig {
                ca: self.ca_file.clone().map(Secret::File),
                insecure_skip_verify: self.insecure_skip_verify,
                ..TlsConfig::default()
            },
        };
        // A file that cannot be used is bad usage, not a failed request.
        if let Some(credentials) = &access.credentials {
            net::authorization_header(credentials)
                .map_err(|failure| Error::usage(format!("the API key: {}", failure.detail)))?;
        }
        if self.ca_file.is_some() {
            net::tls_client_config(&access.tls).map_err(|failure| Error::usage(failure.detail))?;
        }
        Ok(Plan {
            url,
            access: Arc::new(access),
            model: self.model.clone(),
            max_tokens: self.max_tokens,
            timeout: self.timeout,
        })
    }
}
