//! The routes that read the past.

use super::site;

#[test]
fn every_format_comes_from_the_requests_that_were_served() {
    let (vllm, _server, launch) = site();
    let exporter = launch.start();
    exporter.wait_for_value("target_up", &[], 1.0);
    vllm.finish(1_990, 10);
    exporter.wait_for_value("events_total", &[("slo", "ttft")], 2_000.0);

    let get = |path: &str| {
        crate::support::wait::until(path, || {
            Some(exporter.get(path)).filter(|it| it.text().contains("2000"))
        })
    };
    let report = get("/api/v1/history?pool=org%2Fm&slo=ttft&last=1h").json();
    let [slo] = &report["slos"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        (&slo["pool"], &slo["labels"]["role"], &slo["verdict"]),
        (&"org/m/decode".into(), &"decode".into(), &"met".into())
    );
    assert_eq!(
        (&slo["attainment_ratio"]["lower"], &slo["error_budget_remaining_ratio"]["upper"]),
        (&0.995.into(), &0.5.into())
    );
    assert_eq!(
        get("/api/v1/history?format=csv").header("content-type"),
        Some("text/csv; charset=utf-8")
    );
    assert_eq!(
        get("/api/v1/suggestions?slo=ttft").json()["suggestions"][0]["threshold_seconds"],
        0.5
    );

    let (page, file) = (
        exporter.get("/report?slo=ttft").text(),
        exporter.get("/api/v1/history?slo=ttft&format=html").text(),
    );
    assert!(
        [&page, &file]
            .iter()
            .all(|html| html.contains("10 bad of 2,000 events; the objective allows 20."))
    );
    assert!(
        page.contains("api/v1/history?format=csv&#38;slo=ttft") && !file.contains("<nav"),
        "{page}"
    );
}

#[test]
fn a_bad_question_gets_400_and_its_cause() {
    let exporter = site().2.start();
    for (query, cause) in [
        ("month=2026-13", "`2026-13` is not a month"),
        ("from=2026-11-03&to=2026-11-01", "is not after `from`"),
        ("pool=nobody", "no pool `nobody`"),
        ("slo=tft", "did you mean `ttft`"),
        ("mnth=2026-11", "did you mean `month`"),
        ("last=1d&last=2d", "`last` is given twice"),
    ] {
        for route in ["/api/v1/history", "/api/v1/suggestions", "/report"] {
            let answer = exporter.get(&format!("{route}?{query}"));
            assert!(
                answer.status == 400 && answer.text().contains(cause),
                "{route}?{query}: {}",
                answer.text()
            );
        }
    }
}
