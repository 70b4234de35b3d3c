//! The page in headless Chromium. Screenshots of each state are left in `target/tmp/page`.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::json;
use vllm_slo_exporter::core::report::Report;

use super::scene::{self, CALM, Fate, HOSTILE, TROUBLED};
use crate::support::browser::Browser;
use crate::support::exporter::Exporter;
use crate::support::server::{Reply, Server, Vllm};

const PREFIX: &str = "/tools/slo/";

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
        ("large", scene::large(300, 1_000)),
        ("hostile", scene::hostile()),
    ];
    for (state, report) in &states {
        site.show(Some(report));
        browser.open(&site.url());
        let mut backgrounds = Vec::new();
        for (width, scheme) in [(1280, "light"), (980, "dark"), (360, "light")] {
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
        "document.querySelector('[data-key$=a-healthy] summary').click();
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
fn any_of_a_thousand_targets_can_be_found() {
    let (site, mut browser) = (Site::start(), Browser::start());
    site.show(Some(&scene::large(300, 1_000)));
    browser.open(&site.url());
    let first_target = "#targets tbody th";
    assert!(
        browser.text(first_target).starts_with("gpu-0999\nconnect: the connection was refused")
    );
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
    drop(server);
    browser.wait_until("document.querySelector('h1').innerText == '<b>llama</b> is down'");
    drop(exporter);
    browser.wait_until("document.body.innerText.includes('The exporter is not answering')");
    assert_eq!(browser.complaints, [""; 0]);
}
