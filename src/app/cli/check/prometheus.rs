//! What Prometheus has of the engines: which servers, since when, and what their series lack.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use strum::IntoEnumIterator;

use super::pools::{self, Pools};
use super::{offers, thresholds};
use crate::app::Error;
use crate::app::cli::past::patiently;
use crate::config::PrometheusConfig;
use crate::core::engine::{Catalogue, Family, Snapshot};
use crate::core::failure::Failure;
use crate::core::series::{STEP, What};
use crate::core::settings::Settings;
use crate::core::target::Target;
use crate::core::time::{DAY, HOUR, Time};
use crate::core::window::TimeRange;
use crate::io::clock::wall_clock;
use crate::io::prometheus::{Database, Reader};
use crate::render::text::Table;
use crate::render::view::words::{counted, instant, sentence, span, visible};

/// From here on, a threshold between two buckets has clearly wider bounds than the exporter's own scrapes give.
const LONG_INTERVAL: Duration = Duration::from_secs(30);

struct Server {
    target: Target,
    /// Its last scrape, and its last page.
    last: (Time, Option<Failure>),
    page: Option<Snapshot>,
}

/// The lines to print, and whether anything can be watched. Its servers' pools are added to `found`.
pub fn describe(
    config: &PrometheusConfig,
    settings: &Settings,
    found: &mut Pools,
) -> Result<(Vec<String>, bool), Error> {
    let (now, mut database) = (wall_clock(), Database::new(config).map_err(Error::failed)?);
    let newest = patiently(false, || database.newest_hour(now))?
        .ok_or_else(|| Error::failed(database.no_series()))?;
    let oldest =
        patiently(true, || database.outermost_hour(TimeRange::trailing(now, 400 * DAY), false))?
            .unwrap_or(newest);
    let mut natives = patiently(true, || database.names(Catalogue::histograms(), newest))?;
    natives.retain(|name| database.catalogue.get(&format!("{name}_bucket")).is_some());
    let prefixes = database
        .catalogue
        .prefixes()
        .map(|prefix| match prefix {
            "" => "without a prefix".to_owned(),
            _ => format!("under `{prefix}`"),
        })
        .collect::<Vec<_>>()
        .join(" and ");

    let until = newest.to.min(now);
    let mut reader = Reader::new(database, if until == now { now - STEP } else { until - HOUR });
    let (mut listed, mut servers) = (Vec::new(), BTreeMap::<_, Server>::new());
    while reader.position < until {
        for event in patiently(true, || reader.read(until, now))? {
            match event.what {
                What::Listed(targets) => listed = targets,
                What::Scraped { target, outcome, .. } => {
                    let Some(target) = listed.iter().find(|each| each.id == target) else {
                        continue;
                    };
                    let page = outcome.clone().ok().or_else(|| servers.remove(&target.id)?.page);
                    servers.insert(
                        target.id.clone(),
                        Server { target: target.clone(), last: (event.at, outcome.err()), page },
                    );
                }
                What::HasAnswered(_) | What::Lapsed(_) => {}
            }
        }
    }

    let (since, length) =
        (instant(oldest.from.seconds()), span(until.since(oldest.from).as_secs_f64()));
    let mut lines = vec![format!("Series: {prefixes}, since about {since} (at most {length})")];
    if servers.is_empty() {
        lines.push("No server is scraped just now.".to_owned());
        return Ok((lines, true));
    }
    lines.extend(
        [format!("{}:", counted(servers.len(), "server"))]
            .into_iter()
            .chain(list(&servers, &reader, now)),
    );
    if let Some(interval) = reader.interval().filter(|interval| *interval >= LONG_INTERVAL) {
        lines.push(format!(
            "With a scrape every {}, pages come that much later, and a threshold between two buckets has wider bounds.",
            span(interval.as_secs_f64())
        ));
    }
    // Servers that are alike are described once.
    let mut alike = BTreeMap::<Vec<String>, Vec<&str>>::new();
    for Server { target, page, .. } in servers.values() {
        found.extend(pools::of_server(page.as_ref(), Some(target), settings));
        let Some(page) = page else { continue };
        let all = [
            vec![format!("Looks like: {}", page.looks_like())],
            offers::describe(page, Some(target)),
            lost_buckets(page, &natives),
            thresholds::describe(page, Some(target), settings),
        ];
        alike.entry(all.concat()).or_default().push(&target.name);
    }
    let is_usable = !alike.is_empty()
        || servers.values().any(|server| server.last.1.as_ref().is_some_and(Failure::is_silence));
    for (description, names) in alike {
        lines.extend(
            [String::new(), format!("== {} ==", title(&names))].into_iter().chain(description),
        );
    }
    Ok((lines, is_usable))
}

fn title(names: &[&str]) -> String {
    let (shown, rest) = names.split_at(names.len().min(3));
    let more = (!rest.is_empty()).then(|| format!(" and {}", counted(rest.len(), "more server")));
    visible(&shown.join(", ")) + &more.unwrap_or_default()
}

fn list(
    servers: &BTreeMap<std::sync::Arc<str>, Server>,
    reader: &Reader,
    now: Time,
) -> Vec<String> {
    let mut table = Table::default();
    for (id, Server { target, last: (at, failure), page }) in servers {
        let models: BTreeSet<&str> = page
            .iter()
            .flat_map(Snapshot::engines)
            .filter_map(|engine| engine.model.as_deref())
            .collect();
        let intervals = reader.roster.intervals_of(id);
        let every = intervals
            .iter()
            .min()
            .map(|interval| format!("every {}", span(interval.as_secs_f64())));
        let twice = (intervals.len() > 1)
            .then(|| format!("{} times over, and counted once", intervals.len()));
        let last = format!("last {} ago", span(now.since(*at).as_secs_f64()));
        let scraped =
            [every, twice, Some(last)].into_iter().flatten().collect::<Vec<_>>().join(", ");
        table.row([
            visible(&target.name),
            visible(&Vec::from_iter(models).join(", ")),
            format!("scraped {scraped}"),
        ]);
        failure
            .iter()
            .for_each(|failure| table.remark(format!("Problem: {}", sentence(&failure.detail))));
    }
    table.lines()
}

/// `natives` are the names of histograms that are stored whole, as one series.
fn lost_buckets(page: &Snapshot, natives: &[String]) -> Vec<String> {
    let latencies = Family::iter().filter_map(|family| Some((family, family.indicator()?)));
    let is_bare = |family: Family| {
        page.engines().any(|engine| {
            engine.counts.histogram(family).is_some_and(|it| it.layout().bounds().is_empty())
        })
    };
    let bare: Vec<&str> = latencies
        .clone()
        .filter(|(family, _)| is_bare(*family))
        .map(|(_, indicator)| indicator.into())
        .collect();
    let is_absent = |(family, indicator): (Family, _)| {
        !page.kind.never_gives(indicator)
            && page.engines().any(|engine| engine.counts.histogram(family).is_none())
    };
    let dropped = (!bare.is_empty()).then(|| {
        format!("Problem: Prometheus has no buckets of {}, so no threshold can be judged. Make relabelling keep the _bucket series.", bare.join(", "))
    });
    let native = natives.first().filter(|_| latencies.clone().any(is_absent)).map(|name| {
        format!(
            "Problem: Prometheus has {name} as a native histogram, which is not read. \
             Set always_scrape_classic_histograms: true for this job, or turn convert_classic_histograms_to_nhcb off."
        )
    });
    dropped.into_iter().chain(native).collect()
}
