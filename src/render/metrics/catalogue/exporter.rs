//! Discovery, the configuration, and the exporter's own condition.

use super::by_state;
use crate::core::report::{ExporterReport, Report, SourceReport};
use crate::render::metrics::Kind::{Counter, Gauge};
use crate::render::metrics::family::{Section, family};
use crate::render::metrics::page::LabelText;

pub const DISCOVERY: Section<SourceReport> = Section {
    title: "Discovery",
    labels: "`source`: the name of the discovery entry.",
    rows: |report| {
        let sources = report.discovery.iter();
        sources.map(|each| (LabelText::default().with("source", &each.source), each)).collect()
    },
    families: &[
        family(
            Gauge,
            "discovery_healthy",
            &[],
            "1 when the last refresh succeeded. While it is 0, the last good targets are kept.",
            |source, out| out.put(source.healthy),
        ),
        family(
            Gauge,
            "discovery_targets",
            &["state"],
            "The targets that the entry found, in each state.",
            |source, out| out.each(by_state(source.targets)),
        ),
    ],
};

pub const CONFIGURATION: Section<Report> = Section {
    title: "The configuration",
    labels: "None.",
    rows: |report| vec![(LabelText::default(), report)],
    families: &[
        family(
            Gauge,
            "slo_matched_pools",
            &["slo"],
            "The pools that a configured SLO applies to. Absent until every target has been tried and one is in a pool.",
            |report, out| out.each(report.slos.iter().map(|it| (&*it.slo, it.matched_pools))),
        ),
        family(
            Gauge,
            "unmatched_info",
            &["key", "entry", "nearest_pool"],
            "Always 1. Names an entry under slos, expect, exclusions or congestion that matches nothing, and the pool that is most like it.",
            |report, out| {
                for each in &report.unmatched {
                    out.with(&[each.key.into(), &each.entry, &each.nearest.pool], true);
                }
            },
        ),
    ],
};

pub const ITSELF: Section<ExporterReport> = Section {
    title: "The exporter",
    labels: "None.",
    rows: |report| vec![(LabelText::default(), &report.exporter)],
    families: &[
        family(
            Gauge,
            "build_info",
            &["version"],
            "Always 1. Names the exporter's version.",
            |exporter, out| out.with(&[exporter.version], true),
        ),
        family(
            Gauge,
            "external_url_info",
            &["url"],
            "Always 1. Present when external_url is set. The links in notifications start here.",
            |exporter, out| exporter.external_url.iter().for_each(|url| out.with(&[url], true)),
        ),
        family(
            Gauge,
            "config_last_reload_successful",
            &[],
            "0 when the last reload was refused, so that an older configuration is in force.",
            |exporter, out| out.put(exporter.config_last_reload_successful),
        ),
        family(
            Gauge,
            "config_last_reload_success_timestamp_seconds",
            &[],
            "When the configuration in force was loaded.",
            |exporter, out| out.put(exporter.config_last_reload_success_timestamp_seconds),
        ),
        family(
            Gauge,
            "store_healthy",
            &[],
            "0 while writes to the store fail, and otherwise 1, also where nothing is stored.",
            |exporter, out| out.put(exporter.store_healthy != Some(false)),
        ),
        family(
            Gauge,
            "store_last_write_timestamp_seconds",
            &[],
            "When the store was last written. Absent where nothing is stored.",
            |exporter, out| out.put(exporter.store_last_write_timestamp_seconds),
        ),
        family(
            Gauge,
            "prometheus_healthy",
            &[],
            "0 while the Prometheus that the exporter reads fails, is behind or has no engine's series. Absent without one.",
            |exporter, out| exporter.prometheus.iter().for_each(|source| out.put(source.healthy)),
        ),
        family(
            Gauge,
            "backfill_progress_ratio",
            &[],
            "How much of the missing history has been read from Prometheus. 1 when nothing is left to read.",
            |exporter, out| {
                out.put(exporter.prometheus.as_ref().map(|source| source.backfill_progress_ratio))
            },
        ),
        family(
            Counter,
            "scrapes_missed_total",
            &[],
            "Scrapes that were not started because the exporter was behind.",
            |exporter, out| out.put(exporter.scrapes_missed_total),
        ),
        family(
            Counter,
            "web_refused_total",
            &[],
            "Connections and requests to the exporter that were refused at a limit.",
            |exporter, out| out.put(exporter.web_refused_total),
        ),
        family(
            Counter,
            "otlp_refused_total",
            &[],
            "Connections and exports that the port for spans has refused. Absent without that port.",
            |exporter, out| exporter.otlp.iter().for_each(|port| out.put(port.refused_total)),
        ),
        family(
            Counter,
            "log_lines_dropped_total",
            &[],
            "Log lines that were dropped because whatever reads the log was too slow, or gone.",
            |exporter, out| out.put(exporter.log_lines_dropped_total),
        ),
        family(
            Gauge,
            "simulated_until_timestamp_seconds",
            &[],
            "Only in the demo: history before this time is simulated, not scraped.",
            |exporter, out| out.put(exporter.simulated_until_timestamp_seconds),
        ),
    ],
};
