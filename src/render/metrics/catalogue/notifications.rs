//! What the alert rules put into notifications. These series exist only while something is wrong.

use std::cell::LazyCell;

use super::slos::slos;
use super::targets::{replicas, targets};
use crate::core::report::{Outlier, Report, Verdict};
use crate::render::metrics::Kind::Gauge;
use crate::render::metrics::family::{Derived, Section, family};
use crate::render::metrics::page::LabelText;
use crate::render::view::dates::Dates;
use crate::render::view::{Members, Story, Trouble, budget, slo};

pub const ALERTS: Derived<[String; 7]> = Section {
    title: "Why an SLO alerts",
    labels: "The pool labels and `slo`. The wording may change in any release.",
    rows: alert_rows,
    families: &[family(
        Gauge,
        "alert_info",
        &["summary", "server", "since", "advice", "runbook", "promise", "period"],
        "Always 1. Present while the SLO alerts. Says what is wrong, where, since when, and what to do.",
        |words, out| out.with(&words.each_ref().map(String::as_str), true),
    )],
};

pub const TROUBLES: Derived<[String; 4]> = Section {
    title: "What is wrong with a target",
    labels: "`target`, and the pool labels where they are known. The wording may change in any release.",
    rows: trouble_rows,
    families: &[family(
        Gauge,
        "target_trouble_info",
        &["summary", "server", "since", "advice"],
        "Always 1. Present while the target is stalled, down, unreadable or far slower than its peers.",
        |words, out| out.with(&words.each_ref().map(String::as_str), true),
    )],
};

pub const OUTLIERS: Section<Vec<Outlier>> = Section {
    title: "Slow replicas",
    labels: "`target` and the pool labels. `indicator` is `ttft` or `tpot`.",
    rows: |report| {
        let slow = replicas(report).filter(|(_, replica)| !replica.outliers.is_empty());
        slow.map(|(labels, replica)| (labels, &replica.outliers)).collect()
    },
    families: &[
        family(
            Gauge,
            "target_outlier",
            &["indicator"],
            "1 for a replica that is proven to be over twice as slow as the rest of its pool. Absent for any other.",
            |outliers, out| out.each(outliers.iter().map(|each| (each.indicator.into(), true))),
        ),
        family(
            Gauge,
            "target_outlier_ratio",
            &["indicator"],
            "Such a replica's latest mean over that of its peers.",
            |outliers, out| {
                out.each(outliers.iter().map(|each| {
                    (each.indicator.into(), each.mean_seconds / each.peers_mean_seconds)
                }))
            },
        ),
    ],
};

fn alert_rows(report: &Report) -> Vec<(LabelText, [String; 7])> {
    let (members, dates) = (LazyCell::new(|| Members::by_pool(report)), Dates::of_report(report));
    let alerting = slos(report).filter(|(.., slo)| slo.alert_active != Verdict::default());
    let rows = alerting.map(|(labels, pool, slo)| {
        let troubles = members.get(&*pool.name).map_or(&[][..], |members| &members.troubles);
        let story = Story::of_alert(pool, slo, troubles);
        let words = [
            story.summary(),
            story.server.map(|server| server.url).unwrap_or_default(),
            slo.alert_since_timestamp_seconds.map(|since| dates.recent(since)).unwrap_or_default(),
            story.advice.to_owned(),
            story.runbook.link(),
            slo::promise(slo.indicator, slo.threshold_seconds, &slo.terms, slo.objective_ratio),
            budget::period(slo),
        ];
        (labels, words)
    });
    rows.collect()
}

fn trouble_rows(report: &Report) -> Vec<(LabelText, [String; 4])> {
    let dates = Dates::of_report(report);
    let rows = targets(report).filter_map(|(labels, target, replica)| {
        let Trouble { clause, url, since, advice, .. } =
            Trouble::of(target, replica, report.timestamp_seconds)?;
        let since = since.map(|since| dates.recent(since)).unwrap_or_default();
        Some((labels, [clause, url, since, advice.to_owned()]))
    });
    rows.collect()
}
