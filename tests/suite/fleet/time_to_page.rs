//! Measures the table in `docs/health.md`: how long each kind of incident takes to page.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::Verdict;
use vllm_slo_exporter::core::settings::Indicator;
use vllm_slo_exporter::sim::{Scenario, Simulator};

use super::rig::*;

/// Begins an incident, and says how scrapes fail from then on.
type Begin = fn(&mut Simulator) -> Option<Reason>;

const INCIDENTS: [(&str, &str, Begin); 7] = [
    ("Every server refuses connections", "availability", |_| Some(Reason::Connect)),
    ("The engine hangs with requests running", "availability", |server| {
        server.metrics.engine(0).running = 1;
        server.hang();
        None
    }),
    ("The engine hangs while idle, and clients give up after 30 s", "availability", |server| {
        (server.metrics.engine(0).running, server.metrics.engine(0).waiting) = (0, 0);
        server.hang();
        None
    }),
    ("Half of the requests get a 500", "errors", |server| {
        server.workload.server_error_share = 0.5;
        None
    }),
    ("One in twenty gets a 500", "errors", |server| {
        server.workload.server_error_share = 0.05;
        None
    }),
    ("Every first token is late, against an objective of 99%", "ttft", |server| {
        server.speeds.step = 3.0;
        server.speeds.max_sequences = 1_000;
        None
    }),
    ("Overload, in which most clients give up in the queue", "unanswered", |server| {
        (server.speeds.max_sequences, server.workload.requests_per_second) = (1, 10.0);
        None
    }),
];

/// Seconds until the SLO alerts, and whether that is a page.
fn measure(slo_name: &str, begin: Begin) -> (u32, bool) {
    let mut rig = Rig::new(with_slos([slo(Indicator::Ttft, 2.5)]), &["a"]);
    let mut server = Simulator::new(Scenario { keep_truth: false, ..Scenario::new("m", 1) });
    (server.workload.patience, server.workload.output_tokens.median) = (30.0, 10.0);
    rig.page("a", &server.page());
    // One long gap stands for the healthy hour before.
    server.advance_to(3_600.0);
    rig.wait(3_600.0);
    rig.page("a", &server.page());
    let step = |rig: &mut Rig, server: &mut Simulator, failure: Option<Reason>| {
        server.advance_to(server.now() + 5.0);
        rig.wait(5.0);
        match failure {
            Some(reason) => rig.fail("a", reason),
            None => rig.page("a", &server.page()),
        }
        rig.slo(slo_name).alert_active
    };
    (0..61).for_each(|_| assert_eq!(step(&mut rig, &mut server, None), Verdict::default()));
    let failure = begin(&mut server);
    let mut verdicts = (1..400).map(|number| (5 * number, step(&mut rig, &mut server, failure)));
    let (seconds, verdict) =
        verdicts.find(|(_, verdict)| verdict.page || verdict.ticket).expect(slo_name);
    (seconds, verdict.page)
}

#[test]
fn the_times_to_a_page_are_those_in_the_docs() {
    let row = |(incident, slo, begin): (&str, &str, Begin)| {
        let ((seconds, pages), time) =
            (measure(slo, begin), |all: u32| format!("{}:{:02}", all / 60, all % 60));
        format!(
            "| {incident} | `{slo}`{} | {} |\n",
            if pages { "" } else { ", as a ticket" },
            time(seconds)
        )
    };
    let table = INCIDENTS.map(row).concat();
    assert!(include_str!("../../../docs/health.md").contains(&table), "it should hold:\n{table}");
}
