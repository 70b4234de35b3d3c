//! The status page: one HTML document that holds its own style, script and pictures.

mod chart;
mod query;

use std::sync::LazyLock;

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub use query::PageQuery;

use super::view::words::{self, census, visible};
use super::view::{FiguresView, LatencyRow, Overview, PoolView, Row, SloView, Tone, probe, target};
use crate::core::report::Report;
use chart::Chart;
use query::Paged;

// The page is fetched every few seconds, so its size must not grow with the fleet.
const POOLS_PER_PAGE: usize = 10;
const TARGETS_PER_PAGE: usize = 50;
const POOLS_IN_SUMMARY: usize = 6;

const STYLE: &str = concat!(include_str!("../theme.css"), include_str!("page.css"));
const SCRIPT: &str = include_str!("page.js");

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
    /// The pools that need attention, whatever the query.
    troubled: Vec<&'a PoolView<'a>>,
    pools: Paged<&'a PoolView<'a>>,
    targets: Paged<Row<'a>>,
    probes: Vec<Row<'a>>,
}

pub fn html(report: &Report, query: &PageQuery) -> String {
    let overview = Overview::new(report);
    let pools = overview.pools.iter().filter(|pool| query.keeps_pool(pool));
    let targets = (overview.targets.iter())
        .filter(|target| query.keeps_target(target))
        .flat_map(|each| target::rows(each, report.timestamp_seconds));
    let page = Page {
        overview: &overview,
        query,
        troubled: overview.pools.iter().filter(|pool| pool.tone.needs_attention()).collect(),
        probes: overview.probes().into_iter().filter(|row| query.keeps_probe(row)).collect(),
        pools: Paged::new(pools.collect(), POOLS_PER_PAGE, query.pool_page, |pool_page| {
            PageQuery { pool_page, ..query.clone() }.link() + "#pools"
        }),
        targets: Paged::new(
            targets.collect(),
            TARGETS_PER_PAGE,
            query.target_page,
            |target_page| PageQuery { target_page, ..query.clone() }.link() + "#targets",
        ),
    };
    page.to_string()
}

impl Page<'_> {
    fn security_policy(&self) -> &'static str {
        &SECURITY_POLICY
    }

    /// Each figure window, and whether it is the one shown.
    fn windows(&self) -> Vec<(&str, bool)> {
        let figures = self.overview.report.pools.first().map_or(&[][..], |pool| &pool.figures);
        let names = figures.iter().map(|figures| figures.window.as_str());
        let shown =
            names.clone().find(|name| *name == self.query.window).or(names.clone().next_back());
        names.map(|name| (name, Some(name) == shown)).collect()
    }

    /// The two charts of a pool, on one time axis, each with its title and figures.
    fn charts<'f>(
        &self,
        pool: &PoolView,
        figures: &'f FiguresView,
    ) -> [(&'static str, &'f LatencyRow, Option<Chart>); 2] {
        let simulated = self.overview.report.exporter.simulated_until_timestamp_seconds;
        let chart = |pick| Chart::new(&pool.report.trend, pick, simulated);
        [
            ("First-token latency", &figures.first_token, chart(|point| point.ttft_seconds)),
            ("Inter-output latency", &figures.inter_output, chart(|point| point.itl_seconds)),
        ]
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
