//! Whether spans arrive, and what to give vLLM so that they do.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::app::cli::past::Connection;
use crate::app::{Flags, progress};
use crate::config::OtlpConfig;
use crate::core::report::{ReceiverReport, SpansReport, Stranger};
use crate::core::span::Batch;
use crate::core::target::Target;
use crate::io::listen::Refusals;
use crate::io::otlp::{self, Receiver};
use crate::render::view::spans::{port_trouble, silence, unattributed};
use crate::render::view::words::{counted, percent, sentence, span, whole};

/// vLLM sends every 5 s, and waits up to 4 s between tries.
const LISTENS_FOR: Duration = Duration::from_secs(12);
const MOST_LINES: usize = 20;
/// Begins each line that makes the check fail.
pub const PROBLEM: &str = "Problem:";

pub async fn describe(otlp: &OtlpConfig, targets: &[&Target], flags: &Flags) -> Vec<String> {
    let (refusals, (sender, batches)) = (Arc::new(Refusals::of(otlp::SENDER)), mpsc::channel(4));
    let mut lines =
        match Receiver::start(otlp, Arc::clone(&refusals), |part| vec![part.batch], sender) {
            Ok(receiver) => {
                receiver.know(targets.iter().copied());
                let mut lines = listen(batches, targets).await;
                let refusal = refusals.last_within(LISTENS_FOR);
                lines.splice(
                    ..0,
                    refusal.map(|why| format!("{PROBLEM} a sender was refused: {why}.")),
                );
                lines
            }
            Err(error) if error.kind() == ErrorKind::AddrInUse => ask_exporter(otlp, flags).await,
            Err(error) => vec![format!("{PROBLEM} {}", sentence(&error.to_string()))],
        };
    lines.extend(instructions(otlp, targets));
    lines
}

async fn listen(mut batches: mpsc::Receiver<Batch>, targets: &[&Target]) -> Vec<String> {
    let waiting = progress::bar(None, "Listening for spans");
    waiting.tick();
    let names: HashSet<&str> = targets.iter().map(|target| &*target.name).collect();
    let (began, mut silent, mut senders) = (Instant::now(), names.clone(), BTreeMap::new());
    let mut stranger = None;
    while let Ok(Some(Batch { origin, spans })) =
        timeout_at(began + LISTENS_FOR, batches.recv()).await
    {
        let target = origin.target(|name| names.get(name).copied(), |_, _| true);
        let sender = match (target, &origin.model_name) {
            (Some(target), _) => format!("target {target}"),
            (None, Some(model)) => format!("a server of the model {model}"),
            (None, None) => {
                stranger = Some(Stranger::new(origin, None, 0.0));
                continue;
            }
        };
        if senders.len() < MOST_LINES || senders.contains_key(&sender) {
            *senders.entry(sender).or_default() += spans.len();
        }
        if target.is_some_and(|target| silent.remove(target)) && silent.is_empty() {
            break;
        }
    }
    let arrived = |(sender, count): (String, usize)| {
        format!("Spans arrive from {sender}: {} so far.", whole(count as f64))
    };
    let mut lines: Vec<String> = senders.into_iter().map(arrived).collect();
    lines.extend(stranger.map(|stranger| format!("{PROBLEM} {}", unattributed(&stranger))));
    let time = span(LISTENS_FOR.as_secs_f64());
    let idle = "A server sends spans only when it finishes requests.";
    match silent.iter().min() {
        _ if lines.is_empty() => lines.push(format!("No span arrived in {time}. {idle}")),
        Some(first) => {
            let count = counted(silent.len(), "target");
            lines.push(format!("In {time}, no span came from {count}, such as {first}. {idle}"));
        }
        None => {}
    }
    lines
}

/// The part of `/api/v1/report` that tells of spans.
#[derive(Deserialize)]
struct Running {
    timestamp_seconds: f64,
    spans: Option<SpansReport>,
    pools: Vec<RunningPool>,
    exporter: RunningExporter,
}

#[derive(Deserialize)]
struct RunningExporter {
    otlp: Option<ReceiverReport>,
}

#[derive(Deserialize)]
struct RunningPool {
    pool: String,
    spans: Option<RunningSpans>,
}

#[derive(Deserialize)]
struct RunningSpans {
    figures: Vec<RunningFigures>,
    silent_targets: Vec<Arc<str>>,
}

#[derive(Deserialize)]
struct RunningFigures {
    window: String,
    coverage_ratio: Option<f64>,
}

async fn ask_exporter(otlp: &OtlpConfig, flags: &Flags) -> Vec<String> {
    let address = flags.listen_addresses.first().map(|it| match it.strip_prefix(':') {
        Some(port) => format!("localhost:{port}"),
        None => it.clone(),
    });
    let at = address.clone().unwrap_or_default();
    let port = format!(":{}", otlp.listen_address.port);
    let has_port = |it: &Running| {
        it.exporter.otlp.as_ref().is_some_and(|it| it.listen_address.ends_with(&port))
    };
    let Some(Running { timestamp_seconds, spans: Some(spans), pools, exporter }) =
        Connection::to(address).get("report", "").await.ok().filter(has_port)
    else {
        return vec![format!(
            "The port is taken, but not by an exporter that answers at {at}. If the exporter listens \
             elsewhere, give its address with --web.listen-address, or read its status page."
        )];
    };
    let totals =
        spans.spans_total.iter().map(|(it, count)| format!("{} {it}", whole(*count as f64)));
    let mut lines = vec![match spans.last_timestamp_seconds {
        Some(last) => format!(
            "Spans arrive at the running exporter, the last {} ago: {}.",
            span(timestamp_seconds - last),
            totals.collect::<Vec<_>>().join(", ")
        ),
        None => "No span has arrived at the running exporter since it started.".to_owned(),
    }];
    let silent: Vec<_> =
        pools.iter().flat_map(|it| &it.spans).flat_map(|it| it.silent_targets.clone()).collect();
    let coverage = |RunningPool { pool, spans }| {
        let RunningFigures { window, coverage_ratio } = spans?.figures.pop()?;
        Some((coverage_ratio?, pool, window))
    };
    let mut covered: Vec<(f64, String, String)> = pools.into_iter().filter_map(coverage).collect();
    covered.sort_by(|left, right| left.0.total_cmp(&right.0));
    lines.extend(covered.into_iter().take(MOST_LINES).map(|(share, pool, window)| {
        format!("  {pool}: spans for {} of the requests of the last {window}", percent(share))
    }));
    lines.extend(silence(&silent).map(|claim| format!("{PROBLEM} {claim}.")));
    let port = exporter.otlp.as_ref().and_then(port_trouble);
    lines.extend(port.map(|(claim, detail)| format!("{PROBLEM} {claim}. {detail}")));
    lines.extend(spans.unattributed.iter().map(|it| format!("{PROBLEM} {}", unattributed(it))));
    lines
}

fn instructions(otlp: &OtlpConfig, targets: &[&Target]) -> Vec<String> {
    let mut address = otlp.listen_address.clone();
    if matches!(address.host.as_str(), "" | "0.0.0.0" | "::") {
        address.host = "EXPORTER_HOST".to_owned();
    }
    let name = match targets {
        [only] => &only.name,
        _ => "TARGET_NAME",
    };
    let mut lines = vec![
        "To send spans, start each vLLM with this flag and these variables:".to_owned(),
        format!("  --otlp-traces-endpoint http://{address}"),
        format!("  OTEL_RESOURCE_ATTRIBUTES=service.instance.id={name}"),
        "  OTEL_TRACES_SAMPLER=always_on".to_owned(),
    ];
    lines.extend(
        otlp.credentials
            .as_ref()
            .map(|_| "  OTEL_EXPORTER_OTLP_TRACES_HEADERS=authorization=Bearer%20TOKEN".to_owned()),
    );
    lines.push(
        "For HTTP in place of gRPC, end the URL with /v1/traces and set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf.".to_owned(),
    );
    lines
}
