//! A real server's pages against what `vllm bench serve` measured as its client.

use vllm_slo_exporter::core::time::{MINUTE, Time};

use super::watched::Watcher;
use crate::support::recordings;

#[test]
fn p99_is_nearer_the_clients_than_interpolation_is() {
    let pages = recordings::pages("v035_bench");
    let mut watcher = Watcher::new(&[], &[5 * MINUTE]);
    let mut before = Time::from_millis(pages[0].0);
    for (millis, page) in &pages {
        let now = Time::from_millis(*millis);
        watcher.scrape(now.since(std::mem::replace(&mut before, now)), Ok(page));
    }
    watcher.settle();
    let figures = watcher.pool().figures.remove(0);
    for (ours, client, interpolated) in
        [(figures.ttft_seconds, 0.281, 0.450), (figures.tpot_seconds, 0.106, 0.143)]
    {
        let p99 = ours.p99.unwrap();
        println!("client {client}, interpolated {interpolated}, ours {p99:?}");
        assert!((p99.estimate - client).abs() < (interpolated - client) / 4.0, "{p99:?}");
    }
}
