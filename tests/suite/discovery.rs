//! Discovery against real files and a DNS server on loopback.

use std::sync::Arc;
use std::time::Duration;

use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::io::discovery::{Discovery, Listing};

use crate::support::dns::{Answer, DnsServer};

fn start(config: &str) -> Discovery {
    let config = Config::parse(config).unwrap();
    Discovery::start(config.targets, config.discovery)
}

fn reload(discovery: &mut Discovery, config: &str) {
    let config = Config::parse(config).unwrap();
    discovery.reconfigure(config.targets, config.discovery);
}

/// A configuration with a DNS entry for each of these sets of keys.
fn asking(server: &DnsServer, entries: &[&str]) -> String {
    let common = format!("nameservers: ['{}'], refresh_interval: 100ms", server.address);
    let entries: Vec<_> = entries.iter().map(|keys| format!("{{{keys}, {common}}}")).collect();
    format!("discovery: {{dns: [{}]}}\n", entries.join(", "))
}

fn names(listing: &Listing) -> Vec<&str> {
    listing.endpoints.iter().map(|endpoint| &*endpoint.target.name).collect()
}

fn is_working(listing: &Listing) -> bool {
    listing.sources.iter().all(|source| source.answered && source.error.is_none())
}

async fn until(discovery: &mut Discovery, mut wanted: impl FnMut(&Listing) -> bool) -> Listing {
    let mut last = None;
    loop {
        let next = tokio::time::timeout(Duration::from_secs(60), discovery.next()).await;
        let listing = next.unwrap_or_else(|_| panic!("nothing came after {last:#?}"));
        if wanted(&listing) {
            return listing;
        }
        last = Some(listing);
    }
}

#[tokio::test]
async fn a_aaaa_and_srv_records_become_targets() {
    let server = DnsServer::start().await;
    server.set("vllm.test", Answer::Addresses(&["127.0.0.2", "127.0.0.1", "::1"]));
    server.set("_http._tcp.vllm.test", Answer::Services(&[("gpu-1.test", 8300), (".", 1)]));
    let mut discovery = start(&asking(
        &server,
        &[
            "names: [vllm.test], type: A, port: 8100, labels: {role: decode}",
            "names: [vllm.test], type: AAAA, port: 8200, scheme: https, path: /v1/metrics",
            "names: [_http._tcp.vllm.test], type: SRV, name: services",
        ],
    ));
    let listing = until(&mut discovery, is_working).await;
    let targets: Vec<_> = listing.endpoints.iter().map(|endpoint| &endpoint.target).collect();
    assert_eq!(
        targets.iter().map(|target| &*target.id).collect::<Vec<_>>(),
        [
            "http://127.0.0.1:8100/metrics",
            "http://127.0.0.2:8100/metrics",
            "https://[::1]:8200/v1/metrics",
            "http://gpu-1.test:8300/metrics"
        ]
    );
    assert_eq!(targets[0].labels["role"], "decode");
    assert_eq!(targets[3].source.as_deref(), Some("services"));
}

#[tokio::test]
async fn a_failing_server_keeps_the_targets_and_no_records_removes_them() {
    let server = DnsServer::start().await;
    let mut discovery = start(&asking(&server, &["names: [vllm.test], port: 1"]));
    for (answer, left, fails) in [
        (Answer::ServerFailure, 1, true),
        (Answer::Silence, 1, true),
        (Answer::NoSuchName, 0, false),
        (Answer::Addresses(&[]), 0, false),
    ] {
        server.set("vllm.test", Answer::Addresses(&["127.0.0.1"]));
        until(&mut discovery, |listing| is_working(listing) && listing.endpoints.len() == 1).await;
        server.set("vllm.test", answer);
        let listing = until(&mut discovery, |_| true).await;
        assert_eq!((listing.endpoints.len(), listing.sources[0].error.is_some()), (left, fails));
    }
}

#[tokio::test]
async fn a_server_found_twice_counts_once() {
    let server = DnsServer::start().await;
    server.set("vllm.test", Answer::Addresses(&["127.0.0.1"]));
    let entries = [
        "names: [vllm.test], port: 1",
        "names: [vllm.test], port: 2",
        "names: [vllm.test], port: 3, name: plain",
        "names: [vllm.test], port: 3, name: again",
        "names: [vllm.test], port: 3, name: tls, scheme: https",
    ];
    let targets = "targets: [{url: '127.0.0.1:1/v1', name: first}, 'localhost:2']";
    let mut discovery = start(&(asking(&server, &entries) + targets));
    let expected = ["first", "localhost:2", "127.0.0.1:3", "127.0.0.1:3@tls"];
    let listing =
        until(&mut discovery, |listing| is_working(listing) && names(listing) == expected).await;
    assert_eq!(listing.endpoints[2].target.source.as_deref(), Some("plain"));
}

#[tokio::test]
async fn a_reload_keeps_targets_until_their_entry_answers_anew() {
    let server = DnsServer::start().await;
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("names: [{name}.test], port: 1"));
    server.set("a.test", Answer::Addresses(&["127.0.0.1"]));
    server.set("b.test", Answer::Addresses(&["127.0.0.2"]));
    server.set("c.test", Answer::ServerFailure);
    let mut discovery = start(&asking(&server, &[&a, &b]));
    until(&mut discovery, is_working).await;

    reload(&mut discovery, &asking(&server, &[&a, &c]));
    until(&mut discovery, |listing| {
        assert_eq!(names(listing), ["127.0.0.1:1", "127.0.0.2:1"]);
        assert!(listing.sources.iter().all(|source| source.answered));
        listing.sources[1].error.is_some()
    })
    .await;
    server.set("c.test", Answer::Addresses(&["127.0.0.3"]));
    assert_eq!(names(&until(&mut discovery, is_working).await), ["127.0.0.1:1", "127.0.0.3:1"]);

    // Without the first entry, the second takes its default name.
    server.set("c.test", Answer::Silence);
    reload(&mut discovery, &asking(&server, &[&c]));
    let listing = until(&mut discovery, |listing| listing.sources.len() == 1).await;
    assert_eq!(names(&listing), ["127.0.0.3:1"]);
    assert_eq!(listing.endpoints[0].target.source.as_deref(), Some("dns"));
}

#[tokio::test]
async fn a_file_that_appears_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let pattern = folder.path().join("*.json");
    let mut discovery = start(&format!("discovery: {{files: [{{files: [{pattern:?}]}}]}}"));
    assert!(until(&mut discovery, is_working).await.endpoints.is_empty());
    std::fs::write(folder.path().join("a.json"), r#"[{"targets": ["127.0.0.1:1"]}]"#).unwrap();
    assert_eq!(names(&until(&mut discovery, is_working).await), ["127.0.0.1:1"]);
}

#[tokio::test]
async fn with_nothing_to_find_there_is_still_a_first_listing() {
    assert_eq!(until(&mut start(""), |_| true).await, Listing::default());
}

#[tokio::test]
async fn a_referral_is_a_failure_and_no_scale_to_zero() {
    let server = DnsServer::start().await;
    server.set("vllm.test", Answer::Addresses(&["127.0.0.1"]));
    let mut discovery = start(&asking(&server, &["names: [vllm.test], port: 1"]));
    until(&mut discovery, is_working).await;
    server.set("vllm.test", Answer::Referral);
    let has_changed = |listing: &Listing| !is_working(listing) || listing.endpoints.is_empty();
    let listing = until(&mut discovery, has_changed).await;
    assert_eq!(names(&listing), ["127.0.0.1:1"]);
    assert!(listing.sources[0].error.as_ref().unwrap().contains("only names other servers"));
}

#[tokio::test]
async fn the_targets_of_a_group_share_one_copy_of_its_labels() {
    let folder = tempfile::tempdir().unwrap();
    let labels: Vec<_> = (0..64).map(|n| format!("l{n:0>100}: v{n:0>250}")).collect();
    let targets: Vec<_> = (0..50_000).map(|n| format!("gpu-{n}.test")).collect();
    let group = format!("- targets: [{}]\n  labels: {{{}}}", targets.join(", "), labels.join(", "));
    std::fs::write(folder.path().join("a.yaml"), group).unwrap();
    std::fs::write(folder.path().join("b.yaml"), "- ".repeat(15 << 19)).unwrap();
    let pattern = folder.path().join("*.yaml");
    let mut discovery = start(&format!("discovery: {{files: [{{files: [{pattern:?}]}}]}}"));
    let Listing { endpoints, sources } = until(&mut discovery, |it| it.sources[0].answered).await;
    let first = &endpoints[0].target.labels;
    assert_eq!((endpoints.len(), first.len()), (50_000, 64));
    assert!(endpoints.iter().all(|each| Arc::ptr_eq(&each.target.labels, first)));
    assert!(sources[0].error.as_ref().unwrap().contains("b.yaml, line 1: values are nested"));
}
