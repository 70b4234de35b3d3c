//! The page in headless Chromium. Screenshots of each state are left in `target/tmp/page`.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::json;
use vllm_slo_exporter::core::report::Report;
use vllm_slo_exporter::render::runbooks;

use super::scene::{self, CALM, Fate, HOSTILE, TROUBLED};
use crate::support::browser::Browser;
use crate::support::exporter::Exporter;
use crate::support::server::{Reply, Server, Vllm};

const PREFIX: &str = "/tools/slo/";
const DESKTOP_AND_PHONE: [(u32, u32); 2] = [(1280, 800), (360, 640)];

/// Serves the page behind a path prefix, as a proxy would. Without a report it answers 502.
struct Site {
    server: Server,
    report: Arc<Mutex<Option<Report>>>,
}

impl Site {
    fn start() -> Self {
        let report: Arc<Mutex<Option<Report>>> = Arc::default();
        let shown = Arc::clone(&report);
        let server = Server::start(move |request| {
            let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
            match &*shown.lock().unwrap() {
                Some(report) if path == PREFIX => {
                    Reply::page(super::page(report, query)).header("Content-Type", "text/html")
                }
                Some(_) if path.strip_prefix(PREFIX) == Some("runbooks") => {
                    Reply::page(runbooks::html()).header("Content-Type", "text/html")
                }
                _ => Reply::status(502),
            }
        });
        Self { server, report }
    }

    fn show(&self, report: Option<&Report>) {
        *self.report.lock().unwrap() = report.cloned();
    }

    fn url(&self) -> String {
        self.server.url() + PREFIX
    }
}

fn keep_screenshot(browser: &mut Browser, name: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("page");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("{name}.png")), browser.screenshot()).unwrap();
}

#[test]
#[ignore = "needs chromium"]
fn every_state_fits_each_screen_and_loads_nothing_from_elsewhere() {
    let (site, mut browser) = (Site::start(), Browser::start());
    let states = [
        ("calm", CALM.clone()),
        ("troubled", TROUBLED.clone()),
        ("untried", scene::play(&[("m", Fate::Untried)])),
        (
            "uneven",
            scene::play(&[("m", Fate::Healthy), ("m", Fate::Slow), ("unread", Fate::Unread)]),
        ),
        ("large", scene::large(300, 1_000)),
        ("hostile", scene::hostile()),
    ];
    for (state, report) in &states {
        site.show(Some(report));
        browser.open(&site.url());
        let mut backgrounds = Vec::new();
        for (width, scheme) in [(1280, "light"), (980, "dark"), (360, "light"), (360, "dark")] {
            browser.emulate(width, 800, scheme);
            keep_screenshot(&mut browser, &format!("{state}-{width}-{scheme}"));
            browser.evaluate("document.querySelector('summary')?.click()");
            let page_width = browser.evaluate("document.documentElement.scrollWidth");
            assert!(
                page_width.as_u64().unwrap() <= width.into(),
                "{state}: {page_width} > {width}"
            );
            let squeezed = "[...document.querySelectorAll('td.figure')]
                .some(cell => cell.checkVisibility() && cell.offsetWidth < 35)";
            assert_eq!(browser.evaluate(squeezed), false, "{state} at {width}");
            backgrounds.push(browser.evaluate("getComputedStyle(document.body).backgroundColor"));
        }
        assert_ne!(backgrounds[0], backgrounds[1]);
        let links = "[...document.links].every(link => link.href.startsWith(location.href))";
        assert_eq!(browser.evaluate(links), true, "{state}");
    }
    let is_own = |url: &String| url.starts_with(&site.url()) || url.starts_with("data:");
    assert!(browser.requests.iter().all(is_own), "{:?}", browser.requests);
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn it_refreshes_in_place_and_says_when_the_exporter_is_gone() {
    let (site, mut browser) = (Site::start(), Browser::start());
    let mut report = TROUBLED.clone();
    site.show(Some(&report));
    browser.emulate(1280, 600, "light");
    browser.open(&site.url());
    browser.evaluate(
        "document.querySelector('article[data-key=a-healthy] summary').click();
         document.querySelector('input').focus(); document.activeElement.value = 'half typed';
         scrollTo(0, 250)",
    );
    // The healthy pool worsens, so its card moves up.
    report.pools[0].slos[0].alert_active.page = true;
    site.show(Some(&report));
    browser.wait_until("document.querySelector('h1').innerText.includes('5 more things')");
    let kept = "[document.activeElement.value, ...[...document.querySelectorAll('details[open]')]
        .map(open => open.closest('article').querySelector('h3').innerText)]";
    assert_eq!(browser.evaluate(kept), json!(["half typed", "a-healthy"]));
    assert!(browser.evaluate("scrollY").as_f64().unwrap() >= 250.0);

    site.show(None);
    browser.wait_until("document.body.innerText.includes('not answering (HTTP 502)')");
    keep_screenshot(&mut browser, "offline");

    // This name arrives by a refresh, not with the page.
    site.show(Some(&scene::hostile()));
    browser.wait_until("document.getElementById('offline').hidden");
    assert_eq!(browser.text("h3"), HOSTILE.replace('\u{202e}', r"\u{202e}"));
    let injected = "[window.injected, document.images.length, document.scripts.length]";
    assert_eq!(browser.evaluate(injected), json!([null, 0, 1]));

    drop(site);
    browser.wait_until("document.title.startsWith('Not answering')");
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn a_pool_that_moves_takes_the_readers_place_and_focus_with_it() {
    let (site, mut browser) = (Site::start(), Browser::start());
    let order =
        "[...document.querySelectorAll('h3')].map(name => name.innerText).indexOf('a-healthy')";
    let link = "document.querySelector('article[data-key=a-healthy] h3 a')";
    for (width, height) in DESKTOP_AND_PHONE {
        let mut report = TROUBLED.clone();
        site.show(Some(&report));
        browser.emulate(width, height, "light");
        browser.open(&site.url());
        browser.evaluate(&format!("{link}.focus(); {link}.scrollIntoView({{block: 'center'}})"));
        let top = format!("{link}.getBoundingClientRect().top");
        let before = browser.evaluate(&top).as_f64().unwrap();
        assert_eq!(browser.evaluate(order), 4);

        report.pools[0].slos[0].alert_active.page = true;
        site.show(Some(&report));
        browser.wait_until(&format!("{order} == 3"));
        let after = browser.evaluate(&top).as_f64().unwrap();
        assert!((after - before).abs() < 1.5, "it slid from {before} to {after} at {width}");
        browser.press("Enter", 13);
        browser.wait_until("location.search == '?pool=a-healthy'");
    }
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn a_value_can_be_read_off_a_chart_by_keyboard_mouse_and_touch() {
    let (site, mut browser) = (Site::start(), Browser::start());
    for (width, height) in DESKTOP_AND_PHONE {
        let mut report = scene::play(&[("m", Fate::Healthy)]);
        // A point for each minute up to 08:16.
        let trend = &mut report.pools[0].trend;
        trend
            .iter_mut()
            .rev()
            .zip(1..)
            .for_each(|(point, age)| point.ttft_seconds = Some(0.1 * f64::from(age)));
        site.show(Some(&report));
        browser.emulate(width, height, "light");
        browser.open(&site.url());
        browser.evaluate("document.querySelector('h3 a').focus()");
        for (key, code, reading) in [
            ("Tab", 9, "08:16: 100 ms"),
            ("ArrowLeft", 37, "08:15: 200 ms"),
            ("Home", 36, "08:00: 1.70 s"),
            ("ArrowRight", 39, "08:01: 1.60 s"),
        ] {
            browser.press(key, code);
            assert_eq!(browser.text("output"), format!("{reading} mean"), "{key} at {width}");
        }
        report.pools[0].trend[1].ttft_seconds = Some(0.5);
        site.show(Some(&report));
        browser.wait_until("document.querySelector('output').innerText == '08:01: 500 ms mean'");

        // Six minutes from the right edge of an hour.
        let point = browser.evaluate("(box => ({x: box.right - box.width / 10, y: box.top + 9}))(document.activeElement.getBoundingClientRect())");
        browser.point(&point, width < 600);
        browser.wait_until("document.querySelector('output').innerText == '08:10: 700 ms mean'");
    }
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn the_headline_leads_to_its_pool_and_on_to_a_runbook() {
    let (site, mut browser) = (Site::start(), Browser::start());
    site.show(Some(&scene::play(&[
        ("a", Fate::Overloaded),
        ("b", Fate::Dead),
        ("c", Fate::Unread),
        ("d", Fate::Unreachable),
    ])));
    let is_at_the_top = |selector: &str| {
        format!(
            "document.readyState == 'complete' && (top => top > -1 && top < innerHeight / 2)(document.querySelector('{selector}')?.getBoundingClientRect().top)"
        )
    };
    for (width, height) in DESKTOP_AND_PHONE {
        browser.emulate(width, height, "dark");
        browser.open(&site.url());
        assert!(browser.text("h1").starts_with("b is down"));
        browser.evaluate("document.querySelector('#summary .claim').click()");
        browser.wait_until(&format!(
            "location.search == '?pool=b' && {}",
            is_at_the_top("article h3")
        ));
        browser.evaluate("document.querySelector('article .runbook').click()");
        browser.wait_until(&is_at_the_top("h2:target"));
        assert_eq!(browser.text("h2:target"), "A pool is down");
        assert!(
            browser.evaluate("document.documentElement.scrollWidth").as_u64().unwrap()
                <= width.into()
        );
        keep_screenshot(&mut browser, &format!("runbooks-{width}"));
    }
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn any_of_a_thousand_targets_can_be_found() {
    let (site, mut browser) = (Site::start(), Browser::start());
    site.show(Some(&scene::large(300, 1_000)));
    browser.open(&site.url());
    let first_target = "#targets tbody th";
    assert!(browser.text(first_target).starts_with("gpu-0999\ngpu-0999 refuses connections."));
    assert!(browser.evaluate("document.querySelectorAll('*').length").as_u64().unwrap() < 4_000);
    let next = browser.evaluate("document.querySelector('#targets .pager a').href");
    browser.open(next.as_str().unwrap());
    assert_eq!(browser.text(first_target), "gpu-0049");
    browser.evaluate("document.forms[0].q.value = 'GPU-0777'; document.forms[0].requestSubmit()");
    browser
        .wait_until(&format!("document.querySelector('{first_target}')?.innerText == 'gpu-0777'"));
}

#[test]
#[ignore = "needs chromium"]
fn the_running_exporter_serves_a_page_that_follows_its_targets() {
    let server = Vllm::new("<b>llama</b>").serve();
    let exporter =
        Exporter::start(&format!("scrape: {{interval: 1s}}\ntargets: ['{}']", server.url()));
    exporter.wait_for_value("target_up", &[], 1.0);
    let mut browser = Browser::start();
    browser.open(&format!("http://{}/", exporter.address));
    assert_eq!(browser.text("h3"), "<b>llama</b>");
    assert_eq!(exporter.get("/runbooks").text(), runbooks::html());
    drop(server);
    browser.wait_until("document.querySelector('h1').innerText == '<b>llama</b> is down'");
    drop(exporter);
    browser.wait_until("document.body.innerText.includes('The exporter is not answering')");
    assert_eq!(browser.complaints, [""; 0]);
}
