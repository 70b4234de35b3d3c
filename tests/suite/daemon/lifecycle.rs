//! Stopping, being paused, and what systemd hears.

use std::os::unix::net::UnixDatagram;
use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::support::exporter::{Launch, Signal};
use crate::support::server::Reply;
use crate::support::wait::PATIENCE;

#[test]
fn a_clean_stop_writes_what_was_counted() {
    for signal in [Signal::TERM, Signal::INT] {
        let (vllm, server, mut exporter) = watched_server();
        vllm.finish(7, 2);
        wait_for_counts(&exporter, "llama", 7, 2);
        assert_eq!(exporter.stop(signal).code(), Some(0));
        // With the server gone, nothing can be caught up: the counts come from the store.
        drop(server);
        let restarted = exporter.launch.start();
        restarted.wait_for_value("window_events", &[("slo", "ttft"), ("window", "30d")], 9.0);
    }
}

#[test]
fn a_scrape_in_flight_does_not_hold_up_a_stop() {
    let silent = Server::start(|_| Reply::Silence);
    let config = format!("scrape: {{interval: 1h, timeout: 1h}}\ntargets: [{}]", silent.address());
    let mut exporter = Exporter::start(&config);
    crate::support::wait::until("a scrape", || silent.requests().pop());
    assert_eq!(exporter.stop(Signal::TERM).code(), Some(0));
}

#[test]
fn a_pause_fails_no_scrape_and_loses_no_request() {
    let vllm = Vllm::new("llama");
    let (hold, held) = mpsc::channel::<mpsc::Sender<()>>();
    let (page, held) = (vllm.clone(), std::sync::Mutex::new(held));
    let server = Server::start(move |_| match held.lock().unwrap().try_recv() {
        Ok(arrived) => {
            arrived.send(()).unwrap();
            Reply::Silence
        }
        Err(_) => Reply::page(page.page()),
    });
    let exporter = Exporter::start(&format!(
        "scrape: {{interval: 1s}}\ntargets: [{}]",
        named("good", &server)
    ));
    wait_until_up(&exporter, "good");

    // Paused with a scrape in flight that will never be answered.
    let (arrived, arrival) = mpsc::channel();
    hold.send(arrived).unwrap();
    arrival.recv_timeout(PATIENCE).unwrap();
    exporter.signal(Signal::STOP);
    vllm.finish(40, 2);
    std::thread::sleep(Duration::from_millis(3_500));
    exporter.signal(Signal::CONT);

    let metrics = wait_for_counts(&exporter, "llama", 40, 2);
    exporter.wait_for_log("stood still");
    assert_eq!(metrics.sum("target_scrape_failures_total", &[]).unwrap_or(0.0), 0.0);
    assert_eq!(metrics.sum("bad_events_total", &[("slo", "availability")]), Some(0.0));
}

#[test]
fn systemd_hears_of_ready_reloading_and_stopping_and_its_watchdog_is_fed() {
    let launch = Launch::with_config("");
    let path = launch.path("notify");
    let systemd = UnixDatagram::bind(&path).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let next = || {
        let mut message = [0; 256];
        let length = systemd.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim_end().to_owned()
    };
    let next_state =
        || std::iter::repeat_with(next).find(|message| message != "WATCHDOG=1").unwrap();
    let launch = launch.env("NOTIFY_SOCKET", path.to_str().unwrap()).env("WATCHDOG_USEC", "400000");
    let mut exporter = launch.start();

    assert_eq!([next(), next(), next()], ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]);
    for config in ["windows: [1m]", "windows: [never]"] {
        launch.write("config.yaml", config);
        exporter.signal(Signal::HUP);
        assert!(next_state().starts_with("RELOADING=1\nMONOTONIC_USEC="));
        assert_eq!(next_state(), "READY=1");
    }
    exporter.signal(Signal::TERM);
    assert_eq!(next_state(), "STOPPING=1");
    assert_eq!(exporter.wait_for_exit().code(), Some(0));
}

#[test]
fn the_store_goes_where_systemd_says() {
    let launch = Launch::with_config("").env("STATE_DIRECTORY", "state:other");
    launch.start().stop(Signal::TERM);
    assert!(launch.path("state").is_dir() && !launch.path("data").exists());
}
