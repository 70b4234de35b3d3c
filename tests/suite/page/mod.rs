//! What the status page says. `browser` checks how it behaves.

mod browser;
pub mod scene;

use regex::Regex;
use vllm_slo_exporter::core::calendar::Calendar;
use vllm_slo_exporter::core::report::{Bounded, Report};
use vllm_slo_exporter::render::page::{Backdrop, PageQuery, html};
use vllm_slo_exporter::render::text;

use self::scene::{CALM, Fate, TROUBLED};

fn page(report: &Report, query: &str) -> String {
    html(report, &PageQuery::parse(query), |_, _| None)
}

/// What the pattern's group holds at each match.
fn found(page: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(page).map(|each| each[1].to_owned()).collect()
}

fn pools(page: &str) -> Vec<String> {
    found(page, r#"(?:<h3>|<th scope="row">)<a [^>]*>([^<]*)"#)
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
    assert_eq!(pools(&shown)[2..], ["b-overloaded", "c-half-dead", "a-healthy"]);
    assert_eq!(targets(&shown), ["gpu-4", "gpu-3", "gpu-5", "gpu-6", "gpu-0", "gpu-1", "gpu-2"]);
    assert!(verdict(&TROUBLED).ends_with(", and 4 more things need attention"));
    for words in [
        "gpu-3 refuses connections. The error is “connect: the connection was refused”.",
        "1 of 2 targets down",
        "Diagnosis: queue",
    ] {
        assert!(shown.contains(words), "{words}");
    }
}

#[test]
fn the_headline_goes_by_harm_and_not_by_name() {
    let headline = |servers: &[(&str, Fate)]| verdict(&scene::play(servers));
    let outages =
        headline(&[("a", Fate::Dead), ("b", Fate::Dead), ("b", Fate::Dead), ("c", Fate::Hung)]);
    assert_eq!(outages, "critical: b is down, and 2 more things need attention");
    assert_eq!(
        headline(&[("a", Fate::Overloaded), ("b", Fate::Hung)]),
        "critical: b seems to have hung, and 1 more thing needs attention"
    );
    assert_eq!(headline(&[("a", Fate::Overloaded)]), "critical: a is overloaded");
}

#[test]
fn an_overspent_budget_needs_attention_and_a_paging_pool_has_nothing_green() {
    let spending = |burn: f64, coverage: f64| {
        let mut report = CALM.clone();
        let slo = report.pools[1].slos.iter_mut().find(|slo| slo.name == "chat-ttft").unwrap();
        let period = slo.windows.last_mut().unwrap();
        (period.events, period.coverage_ratio, period.burn_rate) =
            (1_000.0, coverage, Some(Bounded::exact(burn)));
        (slo.objective_ratio, slo.error_budget_remaining_ratio) =
            (0.99, Some(Bounded::exact(1.0 - burn)));
        report
    };
    // At 99%, 1,000 events in a whole period allow 10 bad ones, and in a tenth of it 100.
    assert_eq!(
        verdict(&spending(1.5, 1.0)),
        "warning: llama-70b has overspent its chat-ttft budget"
    );
    assert_eq!(
        verdict(&spending(1.5, 0.1)),
        "warning: llama-70b is missing its chat-ttft objective so far"
    );
    assert!(
        page(&spending(1.5, 0.1), "").contains("spent 15 of the 100 bad events allowed in 30 days")
    );
    assert_eq!(verdict(&spending(0.9, 1.0)), "good: Nothing needs attention");

    let card = |pool: &str| {
        found(&page(&TROUBLED, &format!("pool={pool}")), "(?s)<article(.*)</article>").concat()
    };
    assert!(card("a-healthy").contains("good\"") && !card("b-overloaded").contains("good\""));
    assert_eq!(found(&card("e-dead"), r"(\d,\d{3}%)"), [""; 0]);
}

#[test]
fn a_server_that_refuses_every_request_is_said_to_fail_them() {
    let mut report = TROUBLED.clone();
    let pool = report.pools.iter_mut().find(|pool| &*pool.name.pool == "d-hung").unwrap();
    let errors = pool.slos.iter_mut().find(|slo| slo.name == "errors").unwrap();
    (errors.alert_active.page, errors.windows[0].burn_rate) = (true, Some(Bounded::exact(1e3)));
    let findings = found(&page(&report, "pool=d-hung"), "(?s)Page: errors(.*?)</li>").concat();
    for words in ["Requests end in errors.", "logs for the first error", "http://gpu-4:8000"] {
        assert!(findings.contains(words), "{findings}");
    }
}

#[test]
fn every_finding_leads_to_a_runbook_and_a_servers_to_its_url() {
    let servers = [
        ("a", Fate::Dead),
        ("b", Fate::Hung),
        ("c", Fate::Overloaded),
        ("d", Fate::Unread),
        ("e", Fate::Healthy),
        ("e", Fate::Slow),
        ("f", Fate::Unreachable),
    ];
    let mut report = scene::play(&servers);
    report.discovery.push(scene::failing_source("pods", "403"));
    report.probes.push(scene::failing_probe("chat", "502"));
    let findings = found(&page(&report, ""), r#"(?s)<li class="(?:critical|warning)"(.*?)</li>"#);
    assert!(
        findings.len() > 15 && findings.iter().all(|each| each.contains("href=\"runbooks#")),
        "{findings:#?}"
    );
    for (server, words) in [
        (0, "Check that the server is running"),
        (1, "restart it"),
        (3, "renew"),
        (5, "far slower than its peers"),
        (6, "Check that the server is running"),
    ] {
        let url = format!("<code>http://gpu-{server}:8000/metrics</code>");
        assert!(findings.iter().any(|each| each.contains(&url) && each.contains(words)), "{url}");
    }
}

#[test]
fn figures_say_how_sure_they_are_and_times_have_one_zone() {
    let mut report = TROUBLED.clone();
    report.exporter.calendar = Calendar(jiff::tz::TimeZone::get("Asia/Tokyo").unwrap());
    let slo = report.pools[1].slos.iter_mut().find(|slo| slo.name == "chat-ttft").unwrap();
    slo.windows[0].burn_rate = Some(Bounded { lower: 10.0, estimate: 20.0, upper: 30.0 });
    let shown = page(&report, "pool=b-overloaded");
    // 1,000 s are watched: all of five minutes, and 28% of an hour.
    let burns = found(&shown, r#"data-label="Burn (?:5m|1h)">(.*?)</td>"#);
    assert_eq!(burns[0], "≈20.0×<small>10.0× to 30.0×</small>");
    assert!(burns[1].ends_with("<small>27.8% watched</small>"), "{burns:?}");
    assert!(burns.contains(&"0×<small>exact</small>".to_owned()), "{burns:?}");
    assert!(shown.contains("<time>2027-01-15 17:16:40 JST</time>") && !shown.contains(" UTC"));
}

#[test]
fn the_targets_follow_the_window_and_sort_and_the_filter_takes_words() {
    let report = scene::play(&[
        ("m", Fate::Healthy),
        ("m", Fate::Slow),
        ("m", Fate::Dead),
        ("n", Fate::Overloaded),
    ]);
    let order = |query: &str| targets(&page(&report, query)).join(" ").replace("gpu-", "");
    assert_eq!(order("sort=-name"), "3 2 1 0");
    assert_eq!(order("sort=waiting")[..1], *"3");
    assert_eq!(
        [&order("sort=waiting")[6..], &order("sort=-waiting")[6..]],
        ["2"; 2],
        "the unknown comes last"
    );
    assert_eq!(order("sort=nonsense&range=9y&target_page=x&window=%00"), order(""));
    assert_eq!(
        [order("q=slow+GPU"), order("q=connections+refuses"), order("q=slow+refuses")],
        ["1", "2", ""]
    );
    assert_eq!(pools(&page(&report, "q=diagnosis+page")), ["n"]);

    // A pool of one server has that server's mean, up to the edges of the slots.
    for figures in &report.pools[1].figures {
        let shown = page(&report, &format!("pool=n&window={}", figures.window));
        let mean: f64 = found(&shown, r#"data-label="First token">([\d.]+) s"#)[0].parse().unwrap();
        assert!(
            (mean / figures.ttft_seconds.mean.unwrap() - 1.0).abs() < 0.1,
            "{mean} over {}",
            figures.window
        );
    }
}

#[test]
fn a_burn_down_falls_by_what_an_incident_cost_and_marks_it() {
    let (report, store) = scene::play_and_store(&[("m", Fate::Dead)]);
    for range in ["1h", "1d", "7d", "30d"] {
        let shown = html(&report, &PageQuery::parse(&format!("range={range}")), |pools, range| {
            let past = store.past().unwrap().retrospect(
                &pools,
                range.length_and_step(),
                &scene::settings(),
            );
            Some(Backdrop::new(past.unwrap(), &report).into())
        });
        let readings =
            found(&shown, r#"aria-label="availability over[^>]*data-readings="([^"]*)"#).concat();
        // 99.9% of 30 days leave 43.2 minutes, and the server has been down for nearly 5.
        assert!(
            readings.ends_with("08:16: ≈38 min left, incident (page)")
                || readings.ends_with("08:16: ≈39 min left, incident (page)"),
            "{readings}"
        );
        assert_eq!(readings.contains("08:05: ≈43 min left\n"), range == "1h", "{readings}");
        assert!(
            shown.contains("<rect class=\"incident\"") && shown.contains("chat-ttft threshold 2 s")
        );
        assert!(shown.contains(" by request, ") && shown.contains(" by token"), "{range}");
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
    assert!(!shown.contains("class=\"line"));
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
    assert_eq!(pools(&page(&report, "pool_page=2"))[0], "model-099");
    assert_eq!(targets(&page(&report, "q=REFUSED")), ["gpu-9999"]);
    let one = page(&report, "pool=model-007");
    assert_eq!((pools(&one), targets(&one).len()), (vec!["model-007".to_owned()], 20));
    assert!(one.contains("<h1>model-499 is down"), "a filter must not hide the overall answer");
}

#[test]
fn outside_text_stays_text() {
    let report = scene::hostile();
    let shown = page(&report, &format!("window={}", scene::HOSTILE));
    assert_eq!((shown.matches("<script").count(), shown.matches("<img").count()), (1, 0));
    assert!(!page(&report, "").contains('\u{202e}') && !text::report(&report).contains('\u{202e}'));
}
