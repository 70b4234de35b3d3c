//! The status page: one HTML document that holds its own style, script and pictures.

mod backdrop;
mod chart;
mod latency;
mod paged;
mod query;
mod sort;
mod timeline;

use std::sync::{Arc, LazyLock};

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use strum::IntoEnumIterator;

pub use self::backdrop::Backdrop;
use self::chart::Chart;
use self::latency::LatencyChart;
use self::paged::Paged;
pub use self::query::PageQuery;
use self::sort::Sort;
pub use self::timeline::Range;
use self::timeline::{Timeline, percent_of};
use super::view::spans::{SlowRow, TierRow};
use super::view::words::{self, Estimate, census, visible};
use super::view::{
    FiguresView, LatencyRow, Overview, PoolView, Row, SloView, Tone, budget, probe, target,
};
use crate::core::report::{Bounded, PoolName, Report};
use crate::core::settings::Indicator;
use crate::core::time::latency_text;

// The page is fetched every few seconds, so its size must not grow with the fleet.
const MOST_CARDS: usize = 10;
const POOLS_PER_PAGE: usize = 100;
const TARGETS_PER_PAGE: usize = 50;
const POOLS_IN_SUMMARY: usize = 6;

const STYLE: &str =
    concat!(include_str!("../theme.css"), include_str!("page.css"), include_str!("chart.css"));
const SCRIPT: &str = concat!(include_str!("chart.js"), include_str!("page.js"));

/// Lets the browser run the page's own script and no other, and load nothing from elsewhere.
static SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash =
        BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, SCRIPT.as_bytes()));
    format!(
        "default-src 'none'; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; img-src data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'"
    )
});

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    overview: &'a Overview<'a>,
    query: &'a PageQuery,
    /// The place of the chosen figure window.
    window: usize,
    timeline: Timeline<'a>,
    backdrop: Option<Arc<Backdrop>>,
    /// The pools that need attention, whatever the query.
    troubled: Vec<&'a PoolView<'a>>,
    /// Whether each pool has a card. Otherwise it has a row.
    has_cards: bool,
    pools: Paged<&'a PoolView<'a>>,
    targets: Paged<Row<'a>>,
    probes: Vec<Row<'a>>,
}

/// One of a few links, among which the reader chooses.
struct Choice {
    label: String,
    link: String,
    is_current: bool,
}

/// `look_back` gives the history of the pools that have charts, if it can be had in time.
pub fn html(
    report: &Report,
    query: &PageQuery,
    look_back: impl FnOnce(Vec<PoolName>, Range) -> Option<Arc<Backdrop>>,
) -> String {
    let overview = Overview::new(report);
    let windows = report.pools.first().map_or(&[][..], |pool| &pool.figures);
    let window = windows
        .iter()
        .position(|each| each.window == query.window)
        .unwrap_or(windows.len().saturating_sub(1));
    let pools: Vec<&PoolView> =
        overview.pools.iter().filter(|pool| query.keeps_pool(pool)).collect();
    let mut targets = target::rows(&report.targets, window, report.timestamp_seconds);
    targets.retain(|row| query.keeps_row(row));
    query.sort.inspect(|sort| sort.apply(&mut targets));
    let has_cards = pools.len() <= MOST_CARDS;
    let names = || pools.iter().map(|pool| PoolName::clone(&pool.report.name)).collect();
    let page = Page {
        overview: &overview,
        query,
        window,
        timeline: Timeline::new(query.range, report.timestamp_seconds, &overview.dates),
        backdrop: (has_cards && !pools.is_empty())
            .then(|| look_back(names(), query.range))
            .flatten(),
        troubled: overview.pools.iter().filter(|pool| pool.tone.needs_attention()).collect(),
        has_cards,
        probes: overview.probes().into_iter().filter(|row| query.keeps_row(row)).collect(),
        pools: Paged::new(pools, POOLS_PER_PAGE, query.pool_page, |pool_page| {
            PageQuery { pool_page, ..query.clone() }.link("pools")
        }),
        targets: Paged::new(targets, TARGETS_PER_PAGE, query.target_page, |target_page| {
            PageQuery { target_page, ..query.clone() }.link("targets")
        }),
    };
    page.to_string()
}

/// The lower bound, estimate and upper bound of what is left of a budget, in percent of its bar.
fn bar(left: &Bounded) -> [f64; 3] {
    [left.lower, left.estimate, left.upper].map(percent_of)
}

/// A list's columns, each with its place.
fn headings<'a>(noun: &'a str, figures: &[&'a str]) -> Vec<(usize, &'a str)> {
    [noun, "State", "Pool"].iter().chain(figures).copied().enumerate().collect()
}

/// The latencies that have a chart of one line.
fn charted(figures: &FiguresView) -> [(&'static str, Indicator, &LatencyRow); 2] {
    [
        ("First-token latency", Indicator::Ttft, &figures.first_token),
        ("Inter-output latency", Indicator::Itl, &figures.inter_output),
    ]
}

impl Page<'_> {
    fn security_policy(&self) -> &'static str {
        &SECURITY_POLICY
    }

    fn windows(&self) -> Vec<Choice> {
        let figures = self.overview.report.pools.iter().take(1).flat_map(|pool| &pool.figures);
        let choice = |(place, label): (usize, String)| Choice {
            link: PageQuery { window: label.clone(), ..self.query.clone() }.link("pools"),
            is_current: place == self.window,
            label,
        };
        figures.map(|each| each.window.clone()).enumerate().map(choice).collect()
    }

    fn ranges(&self) -> Vec<Choice> {
        let choice = |range: Range| Choice {
            label: range.to_string(),
            link: PageQuery { range, ..self.query.clone() }.link("pools"),
            is_current: range == self.query.range,
        };
        Range::iter().map(choice).collect()
    }

    /// The link that sorts the targets by a column, and how they are sorted by it now.
    fn sorting(&self, column: &usize) -> (String, &'static str) {
        let current = self.query.sort.filter(|sort| sort.column == *column);
        let sort =
            Sort { column: *column, is_reversed: current.is_some_and(|sort| !sort.is_reversed) };
        let order = current
            .map_or("none", |sort| if sort.is_descending() { "descending" } else { "ascending" });
        (
            PageQuery { sort: Some(sort), target_page: 0, ..self.query.clone() }.link("targets"),
            order,
        )
    }

    fn latency(&self, pool: &PoolView, indicator: Indicator) -> LatencyChart {
        let trend = match (self.query.range, &self.backdrop) {
            (Range::Hour, _) => &pool.report.trend,
            (_, Some(backdrop)) => backdrop.trend(&pool.report.name),
            (_, None) => &[][..],
        };
        let simulated = self.overview.report.exporter.simulated_until_timestamp_seconds;
        LatencyChart::new(indicator, trend, &pool.report.slos, &self.timeline, simulated)
    }

    /// A pool's figures in the compact list.
    fn row_of(&self, pool: &PoolView) -> [String; 5] {
        let figures = pool.report.figures.get(self.window);
        [
            words::whole(pool.report.targets.up.into()),
            words::known(pool.report.requests_waiting, words::whole),
            words::known(figures.and_then(|each| each.ttft_seconds.mean), latency_text),
            words::known(
                figures.and_then(|each| each.decode_seconds_per_token.token),
                words::token_time,
            ),
            Estimate::of(pool.fastest_burn(), words::times).marked(),
        ]
    }

    /// Why a chart is missing.
    fn blank(&self) -> &'static str {
        if self.query.range == Range::Hour || self.backdrop.is_some() {
            "No samples"
        } else {
            "The history has not been read yet"
        }
    }

    /// Each with its SLO's name and its unit.
    fn burn_downs(&self, pool: &PoolView) -> Vec<(String, &'static str, Chart)> {
        let charts = pool.report.slos.iter().filter_map(|slo| {
            let chart = self.backdrop.as_ref()?.burn_down(pool.report, slo, &self.timeline)?;
            Some((visible(&slo.name), budget::unit(slo.indicator).trim_start_matches("of "), chart))
        });
        charts.collect()
    }

    /// The colour of the tab's icon, without its `#`.
    fn icon_color(&self) -> &'static str {
        match self.overview.tone {
            Tone::Critical => "d92d20",
            Tone::Warning => "e19409",
            Tone::Good => "1a9a5c",
            Tone::Unknown | Tone::Quiet => "8a93a0",
        }
    }
}
