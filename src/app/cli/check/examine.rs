//! Reads one server or file, and says what it finds.

use super::pools::{self, Pools};
use super::subjects::Subject;
use super::{mistakes, offers, thresholds};
use crate::config::{Config, Endpoint, ScrapeLimits};
use crate::core::engine::{KINDS, PageReader, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::io::recording::read_page;
use crate::io::scrape::fetch;
use crate::render::view::Remedy;
use crate::render::view::words::sentence;

/// A balancer that picks one of two servers at random escapes this many fetches once in 512 checks.
const FETCHES: usize = 10;

pub struct Findings {
    pub title: String,
    pub lines: Vec<String>,
    pub is_usable: bool,
    pub pools: Pools,
}

pub async fn examine(subject: &Subject, config: &Config) -> Findings {
    let (outcome, target, is_configured) = match subject {
        Subject::File(path) => {
            let page = read_page(path, config.scrape.max_body_bytes);
            (page.and_then(|page| PageReader::read(&page)), None, false)
        }
        Subject::Server { endpoint, is_configured } => (
            fetch_steady_page(endpoint, config.scrape).await,
            Some(&endpoint.target),
            *is_configured,
        ),
    };
    let (mut lines, configured) = (Vec::new(), target.filter(|_| is_configured));
    match &outcome {
        Ok(snapshot) => {
            lines.push(format!("Looks like: {}", snapshot.looks_like()));
            lines.extend(pools::wrong_label(snapshot, configured));
            lines.extend(offers::describe(snapshot, target));
            lines.extend(thresholds::describe(snapshot, configured, &config.settings));
        }
        Err(failure) => {
            lines.push(format!("Problem: {}", sentence(&failure.to_string())));
            lines.extend(advice(failure, matches!(subject, Subject::File(_))));
        }
    }
    let pools = pools::of_server(outcome.as_ref().ok(), configured, &config.settings);
    Findings { title: subject.title(), lines, is_usable: outcome.is_ok(), pools }
}

fn advice(failure: &Failure, is_of_a_file: bool) -> Vec<String> {
    let first = match failure.reason {
        _ if failure.is_an_empty_reply() => return vec![Remedy::of(failure).advice.to_owned()],
        Reason::NotMetrics | Reason::Truncated | Reason::Malformed if is_of_a_file => {
            return vec![
                "Save the server's reply unchanged, as with `curl -o FILE URL`.".to_owned(),
            ];
        }
        _ => Remedy::of(failure).advice,
    };
    let may_be_off = matches!(failure.reason, Reason::HttpStatus | Reason::NotMetrics);
    let setups = KINDS.iter().filter(|_| may_be_off && !failure.is_silence());
    [first.to_owned()].into_iter().chain(setups.map(|kind| format!("  {}", kind.setup))).collect()
}

/// The last of several pages, each on a new connection, if they all come from one process.
async fn fetch_steady_page(endpoint: &Endpoint, limits: ScrapeLimits) -> Result<Snapshot, Failure> {
    let mut earlier = fetch_page(endpoint, limits).await?;
    for number in 2..=FETCHES {
        let later = fetch_page(endpoint, limits).await.map_err(|failure| {
            let detail = format!(
                "it answered at first, but fetch {number} failed (is it a load balancer?): {}",
                failure.detail
            );
            Failure::new(failure.reason, detail)
        })?;
        if let Some(failure) = mistakes::load_balancer(&earlier, &later) {
            return Err(failure);
        }
        earlier = later;
    }
    Ok(earlier)
}

async fn fetch_page(endpoint: &Endpoint, limits: ScrapeLimits) -> Result<Snapshot, Failure> {
    let mut reader = PageReader::new();
    fetch(endpoint, limits, |piece| reader.feed(piece)).await?;
    match (reader.finish(), endpoint.target.labelled_kind()) {
        (Err(failure), Some(kind)) => kind.excuse(failure),
        (page, _) => page,
    }
}
