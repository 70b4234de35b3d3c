//! What the status page says. `browser` checks how it behaves.

mod browser;
mod scene;

use regex::Regex;
use vllm_slo_exporter::core::report::Report;
use vllm_slo_exporter::render::page::{PageQuery, html};
use vllm_slo_exporter::render::text;

use self::scene::{CALM, Fate, TROUBLED};

fn page(report: &Report, query: &str) -> String {
    let address = format!("/?{query}").parse().unwrap();
    html(report, &axum::extract::Query::<PageQuery>::try_from_uri(&address).unwrap())
}

/// What the pattern's group holds at each match.
fn found(page: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(page).map(|each| each[1].to_owned()).collect()
}

fn pools(page: &str) -> Vec<String> {
    found(page, "<h3><a [^>]*>([^<]*)")
}

fn targets(page: &str) -> Vec<String> {
    found(page, r#"<th scope="row"><span title=[^>]*>([^<]*)"#)
}

/// The colour and words of the overall answer, which the text report must share.
#[track_caller]
fn verdict(report: &Report) -> String {
    let page = page(report, "");
    let headline = found(&page, "<h1>([^<]*)").concat();
    assert_eq!(text::report(report).lines().next().unwrap(), format!("{headline}."));
    format!("{}: {headline}", found(&page, r#"class="summary (\w+)""#).concat())
}

#[test]
fn the_worst_comes_first() {
    let shown = page(&TROUBLED, "");
    assert_eq!(pools(&shown), ["d-hung", "e-dead", "b-overloaded", "c-half-dead", "a-healthy"]);
    assert_eq!(targets(&shown), ["gpu-4", "gpu-3", "gpu-5", "gpu-6", "gpu-0", "gpu-1", "gpu-2"]);
    assert_eq!(
        verdict(&TROUBLED),
        "critical: d-hung is suspected to be stalled, and 4 more things need attention"
    );
    for words in
        ["gpu-3: connect: the connection was refused", "1 of 2 targets down", "Diagnosis: queue"]
    {
        assert!(shown.contains(words), "{words}");
    }
}

#[test]
fn what_is_unknown_or_unreachable_is_never_green() {
    assert_eq!(verdict(&CALM), "good: Nothing needs attention");
    assert_eq!(verdict(&Report::default()), "unknown: There are no targets to watch");
    let of = |fates: &[Fate]| {
        verdict(&scene::play(&fates.iter().map(|fate| ("m", *fate)).collect::<Vec<_>>()))
    };
    assert_eq!(of(&[Fate::Untried]), "unknown: Not known yet: waiting for the first scrapes");
    assert_eq!(of(&[Fate::Unreachable; 2]), "critical: All 2 targets are down");
    assert_eq!(of(&[Fate::Idle, Fate::Unreachable]), "warning: Target gpu-1 is down");
}

#[test]
fn trouble_outside_the_pools_reaches_the_headline() {
    let after = |change: fn(&mut Report)| {
        let mut report = CALM.clone();
        change(&mut report);
        verdict(&report)
    };
    let verdicts = [
        after(|report| report.discovery.push(scene::failing_source("pods", "403"))),
        after(|report| report.probes.push(scene::failing_probe("chat", "502"))),
        after(|report| report.exporter.store_healthy = Some(false)),
        after(|report| report.exporter.config_last_reload_successful = false),
    ];
    let expected = [
        "warning: Discovery pods is failing",
        "warning: Probe chat is failing",
        "warning: The exporter cannot save its history",
        "warning: The configuration failed to reload",
    ];
    assert_eq!(verdicts, expected);
}

#[test]
fn an_idle_pool_shows_no_latency_rather_than_zero() {
    let shown = page(&CALM, "pool=embedder");
    assert_eq!(found(&shown, r#"class="big">([^<]*)"#), ["–"; 4]);
    assert!(!shown.contains("class=\"line\""));
}

#[test]
fn simulated_history_is_marked() {
    let mut report = CALM.clone();
    assert!(!page(&report, "").contains("is simulated"));
    report.exporter.simulated_until_timestamp_seconds = Some(report.timestamp_seconds - 60.0);
    for shown in [page(&report, ""), text::report(&report)] {
        assert!(shown.contains("is simulated"));
    }
    assert!(page(&report, "").contains("<rect class=\"simulated\""));
}

#[test]
fn a_large_fleet_is_paged_and_filtered_on_a_small_page() {
    let report = scene::large(500, 10_000);
    let first = page(&report, "");
    assert!(first.len() < 150_000, "{} bytes", first.len());
    assert_eq!((&*pools(&first)[0], &*targets(&first)[0]), ("model-499", "gpu-9999"));
    assert_eq!(targets(&page(&report, "target_page=999")).last().unwrap(), "gpu-9998");
    assert_eq!(pools(&page(&report, "pool_page=2"))[0], "model-009");
    assert_eq!(targets(&page(&report, "q=REFUSED")), ["gpu-9999"]);
    let one = page(&report, "pool=model-007");
    assert_eq!((pools(&one), targets(&one).len()), (vec!["model-007".to_owned()], 20));
    assert!(one.contains("<h1>model-499 is down"), "a filter must not hide the overall answer");
}

#[test]
fn outside_text_stays_text() {
    let report = scene::hostile();
    let query = PageQuery { window: scene::HOSTILE.to_owned(), ..PageQuery::default() };
    let shown = html(&report, &query);
    assert_eq!((shown.matches("<script").count(), shown.matches("<img").count()), (1, 0));
    assert!(!page(&report, "").contains('\u{202e}') && !text::report(&report).contains('\u{202e}'));
}
