//! `demo`: the real daemon, watching simulated servers over HTTP.

mod cast;
mod config;
mod history;
mod month;
mod spans;

use std::convert::Infallible;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use tracing::warn;

use self::cast::{HISTORY, POOLS, Replica};
use self::month::Month;
use crate::app::daemon::{Service, SpanPort};
use crate::app::{DEFAULT_LISTEN_ADDRESS, Error, Flags, block_on};
use crate::core::time::SECOND;
use crate::io::clock::wall_clock;
use crate::io::store::Store;
use crate::io::web::{Server, StartError};
use crate::sim::HttpServer;

const ANY_FREE_PORT: &str = "127.0.0.1:0";

pub fn run(flags: &Flags) -> Result<(), Error> {
    if flags.config_file.is_some() || !flags.targets.is_empty() || flags.prometheus_url.is_some() {
        return Err(Error::usage(
            "the demo brings its own servers and configuration; \
             leave out `demo` to use --target, --prometheus.url or --config.file",
        ));
    }
    let server = bind(flags)?;

    let month = Month::until(wall_clock() - Duration::from_secs_f64(HISTORY));
    let (mut simulators, mut pasts) = (Vec::new(), Vec::new());
    for (seed, (name, model, role)) in (1..).zip(cast::members()) {
        let (simulator, pages) = history::live_through(&name, role, model, seed, &month);
        pasts.push(pages);
        simulators.push((name, role, simulator));
    }
    // Their clocks only start now, so that the first real page follows the last simulated one.
    let replicas = simulators.into_iter().map(|(name, role, simulator)| {
        Ok(Replica { name, role, server: HttpServer::start(simulator)? })
    });
    let replicas = replicas.collect::<io::Result<Vec<_>>>()?;
    let history_ends = wall_clock();
    let newcomer = HttpServer::start(cast::newcomer(history_ends.seconds()))?;

    let url = address(&server);
    let config = config::config(
        &replicas,
        &newcomer,
        &month,
        &url,
        flags.otlp_listen_address.as_deref().unwrap_or(ANY_FREE_PORT),
    )?;
    let span_port = SpanPort::open(config.otlp.as_ref())?;
    let span_address = span_port.report().unwrap_or_default().listen_address;
    let targets = config.targets.iter().map(|endpoint| endpoint.target.clone());
    let (fleet, database) =
        history::watch(&config.settings, targets.zip(pasts).collect(), &month, history_ends)?;

    let guide = guide(&url, &replicas);
    let unchanging = config.clone();
    let service = Service {
        config,
        load_config: Arc::new(move || Ok(unchanging.clone())),
        fleet,
        now: wall_clock().max(history_ends),
        store: Store::in_memory(database)?,
        server,
        span_port,
        enable_lifecycle: flags.enable_lifecycle,
        simulated_history: true,
    };
    let tracers = replicas.iter().map(|each| (&each.server, spans::named(&each.name)));
    let tracers = tracers.chain([(&newcomer, spans::of_model(POOLS[0].model))]).collect();
    let client =
        reqwest::Client::builder().no_proxy().tls_certs_only([]).build().map_err(Error::failed)?;
    io::stdout().write_all(guide.as_bytes())?;
    block_on(async {
        tokio::select! {
            outcome = service.serve() => outcome,
            never = spans::send(client, &span_address, tracers) => match never {},
            never = direct(&replicas) => match never {},
        }
    })
}

fn bind(flags: &Flags) -> Result<Server, StartError> {
    let web_config = flags.web_config_file.as_deref();
    match Server::bind(&flags.listen_addresses, web_config) {
        Err(StartError::Listen { .. }) if flags.listen_addresses == [DEFAULT_LISTEN_ADDRESS] => {
            warn!("{DEFAULT_LISTEN_ADDRESS} is taken, so the demo uses a free port");
            Server::bind(&[ANY_FREE_PORT.to_owned()], web_config)
        }
        bound => bound,
    }
}

/// Keeps the story going.
async fn direct(replicas: &[Replica]) -> Infallible {
    loop {
        tokio::time::sleep(SECOND).await;
        for Replica { role, server, .. } in replicas {
            server.with(|simulator| role.direct(simulator));
        }
    }
}

fn address(server: &Server) -> String {
    let url = server.urls().into_iter().next().unwrap_or_default();
    // A browser cannot open the address that means all interfaces.
    url.replace("//[::]:", "//localhost:").replace("//0.0.0.0:", "//localhost:")
}

/// Where to look, and what to look for.
fn guide(url: &str, replicas: &[Replica]) -> String {
    let stories = POOLS.map(|pool| format!("  {:<10} {}\n", pool.model, pool.story)).concat();
    let vllm = replicas.first().map(|replica| replica.server.url()).unwrap_or_default();
    format!(
        "\
The exporter is watching simulated vLLM servers. The month of history that it starts
with is simulated too, and nothing is stored. Ctrl-C stops it.

  Status page  {url}/
  The month    {url}/?pool=chat&range=30d
  Spans        {url}/?pool=summarize
  SLO report   {url}/report
  Metrics      {url}/metrics
  JSON         {url}/api/v1/report
  Gate         {url}/api/v1/gate?model=summarize

{stories}
To try the other commands on one of the servers:

  vllm-slo-exporter check {vllm}
  vllm-slo-exporter probe {vllm}

"
    )
}
