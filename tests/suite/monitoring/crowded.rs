//! The dashboard's queries on a large fleet, and once its exporter is gone.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::demo::with_variables;
use super::stack::Program;
use super::{RELEASES, dashboard, items, text};
use crate::support::server::{Reply, Server};
use crate::support::wait;

/// Of 40 pools, 7 are down and paging. The longest queues are on other servers at each scrape.
fn page(scrape: usize) -> String {
    let pool = |number: usize| {
        let (labels, is_down) = (format!("pool=\"m{number:02}\""), u8::from(number < 7));
        let state = ["serving", "down"][usize::from(is_down)];
        format!(
            "vllm_slo_pool_state{{{labels},state=\"{state}\"}} 1
vllm_slo_target_state{{{labels},target=\"t{number}\",state=\"{state}\"}} 1
vllm_slo_alert_active{{{labels},slo=\"s\",severity=\"page\"}} {is_down}
vllm_slo_diagnosis{{{labels},cause=\"queue\"}} 0
vllm_slo_error_budget_spent_events{{{labels},slo=\"s\"}} {number}
vllm_slo_error_budget_allowed_events{{{labels},slo=\"s\"}} 100
vllm_slo_target_requests_waiting{{{labels},target=\"t{number}\"}} {}
",
            (number + 10 * scrape) % 40
        )
    };
    (0..40).map(pool).collect::<String>() + "vllm_slo_build_info 1\nvllm_slo_store_healthy 1\n"
}

#[test]
#[ignore = "needs Prometheus"]
fn tiles_stay_few_and_never_go_blank_and_a_ranking_has_ten_lines() {
    let scrapes = AtomicUsize::new(0);
    let exporter = Server::start(move |_| {
        Reply::page(page(scrapes.fetch_add(1, Ordering::Relaxed)))
            .header("Content-Type", "text/plain")
    });
    let (prometheus, dashboard) =
        (Program::prometheus(RELEASES[1], &[exporter.address()], &[]), dashboard());
    prometheus.wait_for_data("count_over_time(vllm_slo_build_info[1m]) > 3");
    let query = |title: &str| {
        let panel = items(&dashboard["panels"]).find(|panel| panel["title"] == title).expect(title);
        with_variables(text(&panel["targets"][0]["expr"]), &dashboard)
    };
    let tiles = |title: &str| -> Vec<String> {
        let tile = |series: &Value| {
            let (labels, level) = (&series["metric"], text(&series["value"][1]));
            format!("{level} {}: {}", text(&labels["who"]), text(&labels["what"]))
        };
        prometheus.query(&query(title)).iter().map(tile).collect()
    };

    for (title, what, calm) in [
        ("Pool state", "down", "33 pools: no trouble"),
        ("SLO verdict", "page", "33 pools: no alert"),
        ("Servers in trouble", "down", "33 servers: no trouble"),
    ] {
        let shown = tiles(title);
        assert!(
            shown[..4].iter().all(|tile| tile.starts_with("3 ") && tile.ends_with(what)),
            "{shown:?}"
        );
        assert_eq!(shown[4..], ["2 3 more: in trouble".to_owned(), format!("1 {calm}")]);
    }
    assert_eq!(tiles("Diagnosis"), ["1 40 pools: no cause found"]);
    assert_eq!(prometheus.query(&query("Error budget left")).len(), 10);

    let now: f64 = text(&prometheus.query("vector(time())")[0]["value"][1]).parse().unwrap();
    let lines = |expr: &str| {
        let encoded: String = url::form_urlencoded::byte_serialize(expr.as_bytes()).collect();
        let reply = prometheus.get(&format!(
            "/api/v1/query_range?query={encoded}&start={}&end={now}&step=1",
            now - 30.0
        ));
        items(&reply["data"]["result"]).count()
    };
    assert_eq!(lines("topk(10, vllm_slo_target_requests_waiting)"), 40);
    assert_eq!(lines(&query("Waiting requests by replica")), 10);

    drop(exporter);
    wait::until("the exporter's series to end", || {
        prometheus.query("vllm_slo_build_info").is_empty().then_some(())
    });
    for title in ["Pool state", "SLO verdict", "Diagnosis", "Servers in trouble"] {
        assert_eq!(tiles(title), ["3 No data: is the exporter down?"], "{title}");
    }
}
