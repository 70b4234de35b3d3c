//! A report, rendered as `/metrics`.

mod reference;
pub mod sample;

use std::collections::BTreeSet;

use vllm_slo_exporter::core::report::{Figures, Report, TargetReport};
use vllm_slo_exporter::render::metrics::{self, Kind, PREFIX};

fn page(report: &Report) -> String {
    let mut page = Vec::new();
    metrics::write(report, &mut page).unwrap();
    String::from_utf8(page).unwrap()
}

fn series(page: &str) -> Vec<&str> {
    let samples = page.lines().filter(|line| !line.starts_with('#'));
    samples.map(|line| line.rsplit_once(' ').unwrap().0).collect()
}

#[test]
fn a_full_report_gives_every_family_once() {
    let page = page(&sample::report("llama"));
    let types: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")).collect();
    let declared: Vec<_> = metrics::groups()
        .flat_map(|group| group.families)
        .map(|family| format!("{PREFIX}{} {}", family.name, <&str>::from(family.kind)))
        .collect();
    assert_eq!(types, declared);
    assert_eq!(BTreeSet::from_iter(&types).len(), types.len());
}

#[test]
fn samples_carry_the_values_of_the_report() {
    let page = page(&sample::report("m"));
    let expected = r#"
        targets{POOL,state="up"} 1
        targets{POOL,state="draining"} 0
        diagnosis{POOL,cause="queue"} 1
        diagnosis{POOL,cause="output_length"} 0
        decode_seconds_per_token{POOL,window="5m",weighting="token_finished"} 0.025
        decode_tokens_per_second{POOL,window="5m",weighting="request"} 20
        ttft_seconds{POOL,window="5m",stat="mean"} 10
        itl_seconds{POOL,window="5m",stat="p95"} 23
        tpot_bound_seconds{POOL,window="5m",stat="p99",bound="lower"} 30
        e2e_bound_seconds{POOL,window="5m",stat="p50",bound="upper"} 49
        bad_events_total{POOL,slo="chat"} 21.5
        bad_events_bound_total{POOL,slo="chat",bound="lower"} 16
        error_budget_remaining_ratio{POOL,slo="chat"} -1
        target_outlier{POOL,target="gpu-1:8000",indicator="ttft"} 1
        target_outlier_ratio{POOL,target="gpu-1:8000",indicator="ttft"} 4
        burn_rate_bound{POOL,slo="chat",window="1h",bound="upper"} 30
        info{POOL,slo="chat",team="chat",indicator="ttft"} 1
        alert_active{POOL,slo="chat",team="chat",severity="page",indicator="ttft"} 1
        alert_active{POOL,slo="chat",team="chat",severity="undecided",indicator="ttft"} 0
        target_scrape_failures_total{POOL,target="gpu-1:8000",reason="connect"} 0
        target_scrape_failures_total{POOL,target="gpu-1:8000",reason="timeout"} 3
        target_last_progress_timestamp_seconds{POOL,target="gpu-1:8000",engine="0"} 1799999999.25
        probe_ok{POOL,probe="tools"} 0
        probe_first_output_seconds{POOL,probe="tools",prompt_tier="short"} 0.379
        probe_chunk_gap_seconds_bucket{POOL,probe="tools",prompt_tier="short",le="0.25"} 1
        probe_chunk_gap_seconds_bucket{POOL,probe="tools",prompt_tier="short",le="10"} 2
        probe_chunk_gap_seconds_bucket{POOL,probe="tools",prompt_tier="short",le="+Inf"} 3
        probe_chunk_gap_seconds_sum{POOL,probe="tools",prompt_tier="short"} 20.75
        discovery_targets{source="pods",state="down"} 0
        slo_matched_pools{slo="chat"} 1
        unmatched_info{key="expect",entry="typo",nearest_pool="m/decode"} 1
        config_last_reload_successful 1"#;
    for line in expected.trim().lines() {
        let line = line.trim().replace("POOL", r#"model_name="m",role="decode",pool="m/decode""#);
        assert!(page.contains(&format!("\n{PREFIX}{line}\n")), "{line} in:\n{page}");
    }
}

#[test]
fn what_is_unknown_is_absent() {
    let mut report = sample::report("llama");
    report.pools[0].spans = Some(Default::default());
    report.pools[0].figures[0] = Figures {
        window: "5m".to_owned(),
        decode_weighting_ratio: Some(f64::NAN),
        requests_per_second: Some(f64::INFINITY),
        ..Figures::default()
    };
    let page = page(&report);
    let figures: Vec<_> = page.lines().filter(|line| line.contains(r#"window="5m""#)).collect();
    assert!(matches!(figures[..], [only] if only.contains("covered_seconds")), "{figures:?}");
    assert!(!page.contains("vllm_slo_itl_seconds"));
}

#[test]
fn a_model_name_cannot_break_out_of_its_label() {
    let page = page(&sample::report("a\"} 1\nup{b=\"\\"));
    assert!(page.contains(r#"{model_name="a\"} 1\nup{b=\"\\",role="decode","#));
    assert!(series(&page).iter().all(|series| series.starts_with(PREFIX)));
}

#[test]
fn no_series_or_label_is_given_twice() {
    let mut report = sample::report("llama");
    let url = "https://gpu-1:8000/metrics".into();
    report.targets.push(TargetReport { url, ..report.targets[0].clone() });
    report.pools[0].slos[0].labels = sample::labels(&[("role", "other")]);
    let page = page(&report);
    let series = series(&page);
    assert_eq!(BTreeSet::from_iter(&series).len(), series.len());
    assert!(page.contains(r#"target="https://gpu-1:8000/metrics"} 1"#));
    assert!(series.iter().all(|series| series.matches("role=").count() <= 1));
}

#[test]
fn a_target_has_few_series_and_a_switch_drops_its_details() {
    let mut report = sample::report("llama");
    report.targets[0].scrape_failures_total.clear();
    report.targets[0].pools[0].outliers.clear();
    let count = |report: &Report| page(report).matches("target=\"").count();
    assert_eq!(count(&report), 18);
    report.exporter.target_details = false;
    assert_eq!(count(&report), 9);
}

#[test]
fn a_pool_label_gives_way_to_one_of_ours_that_is_not_reserved() {
    let mut report = sample::report("llama");
    let name = std::sync::Arc::make_mut(&mut report.targets[0].pools[0].name);
    name.labels.insert("condition".to_owned(), "new".to_owned());
    let page = page(&report);
    let line = page.lines().find(|line| line.starts_with("vllm_slo_target_condition")).unwrap();
    assert!(
        line.contains("{exported_condition=\"new\",") && line.contains(",condition=\"serving\""),
        "{line}"
    );
}

#[test]
fn a_target_in_no_pool_is_still_exported() {
    let mut report = sample::report("llama");
    report.targets[0].pools.clear();
    report.targets[0].up = Some(false);
    assert!(page(&report).contains("\nvllm_slo_target_up{target=\"gpu-1:8000\"} 0\n"));
}

#[test]
fn a_failed_write_is_reported() {
    let mut too_small = [0; 100];
    assert!(metrics::write(&sample::report("llama"), &mut &mut too_small[..]).is_err());
}

#[test]
fn the_catalogue_follows_the_naming_rules() {
    for family in metrics::groups().flat_map(|group| group.families) {
        let name = family.name;
        assert_eq!(name.ends_with("_total"), family.kind == Kind::Counter, "{name}");
        assert!(!family.help.contains(['\\', '\n', '|']), "{name}");
    }
}
