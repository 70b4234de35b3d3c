//! SLOs on spans have the same budgets, alerts, exclusions and history as the rest.

use fastrand::Rng;
use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::report::{PromptTier, SpanOutcome};
use vllm_slo_exporter::core::settings::{Indicator, Settings};
use vllm_slo_exporter::io::otlp::read_export;
use vllm_slo_exporter::render::history::suggestions;
use vllm_slo_exporter::render::text;
use vllm_slo_exporter::sim::{Metrics, Request, Tracer};

use super::rig::*;
use crate::support::otlp::request;

const GOODPUT: &str =
    "{name: good, indicator: goodput, limits: {ttft: 400ms, tpot: 60ms}, objective: 99%}";

fn receiving(slos: &str, more: &str) -> Settings {
    settings(&format!("otlp: {{listen_address: ':4317'}}\nslos: [{slos}]\n{more}"))
}

/// The target `a`, which is scraped and sends spans.
struct Traced {
    rig: Rig,
    server: Metrics,
    tracer: Tracer,
}

impl Traced {
    fn new(settings: Settings) -> Self {
        let (mut rig, server) = (Rig::new(settings, &["a"]), server());
        rig.page("a", &server.page());
        Self { rig, server, tracer: Tracer::new(&[("service.instance.id", "a")], 1) }
    }

    fn receive(&mut self, export: Vec<u8>) {
        for part in read_export(&export.into()).unwrap() {
            self.rig.fleet.apply(self.rig.now, Input::Spans(part.batch));
        }
    }

    /// One scrape interval, in which these finish and the first `traced` of them get a span.
    fn interval(&mut self, requests: &[Request], traced: usize) {
        requests.iter().for_each(|request| self.server.serve(&request.finished().unwrap()));
        self.rig.next(&self.server.page());
        let export = self.tracer.export(&requests[..traced]);
        self.receive(export);
    }

    /// Four requests every 5 s.
    fn minutes(&mut self, minutes: u32, ttft: f64, tpot: f64, traced: usize) {
        (0..minutes * 12).for_each(|_| self.interval(&[request(100, ttft, tpot); 4], traced));
    }
}

#[test]
fn goodput_pages_when_either_limit_is_missed_and_not_before() {
    for (ttft, tpot) in [(0.41, 0.01), (0.1, 0.061)] {
        let mut traced = Traced::new(receiving(GOODPUT, ""));
        traced.minutes(20, 0.39, 0.059, 4);
        assert!(!traced.rig.pages());
        traced.minutes(10, ttft, tpot, 4);
        assert!(traced.rig.slo("good").alert_active.page);
        let bad = traced.rig.slo("good").bad_events_total;
        assert_eq!([bad.lower, bad.upper], [480.0; 2]);
        traced.minutes(35, 0.1, 0.01, 4);
        assert!(!traced.rig.pages());
    }
}

#[test]
fn a_page_does_not_end_because_spans_stop() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.minutes(15, 1.0, 0.01, 4);
    assert!(traced.rig.pages());
    traced.minutes(40, 1.0, 0.01, 0);
    let slo = traced.rig.slo("good");
    assert!(slo.alert_active.page && slo.source_missing);
}

#[test]
fn a_replica_whose_spans_stop_is_named_and_its_page_goes_on() {
    let mut rig = Rig::new(receiving(GOODPUT, ""), &["a", "b"]);
    let mut replicas = ["a", "b"].map(|name| {
        (name, server(), Tracer::new(&[("service.name", name)], name.as_bytes()[0].into()))
    });
    // The healthy one has 60% of the requests, so coverage stays over a half.
    let mut minutes = |rig: &mut Rig, minutes: u32, ttft_of_b: f64, b_sends: bool| {
        for _ in 0..minutes * 12 {
            rig.wait(5.0);
            for (name, server, tracer) in &mut replicas {
                let requests = if *name == "a" {
                    vec![request(9, 0.1, 0.01); 3]
                } else {
                    vec![request(9, ttft_of_b, 0.01); 2]
                };
                requests.iter().for_each(|request| server.serve(&request.finished().unwrap()));
                rig.page(name, &server.page());
                let sent = if *name == "a" || b_sends { &requests[..] } else { &[] };
                let parts = read_export(&tracer.export(sent).into()).unwrap();
                parts
                    .into_iter()
                    .for_each(|part| rig.fleet.apply(rig.now, Input::Spans(part.batch)));
            }
        }
        let is_named =
            text::report(&rig.report()).contains("b finishes requests and sends no spans");
        (rig.slo("good").alert_active.page, is_named)
    };
    assert_eq!(minutes(&mut rig, 25, 2.0, true), (true, false));
    assert_eq!(minutes(&mut rig, 45, 2.0, false), (true, true));
    assert_eq!(minutes(&mut rig, 35, 0.1, true), (false, false));
}

#[test]
fn a_pool_that_samples_all_along_still_recovers() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.minutes(15, 1.0, 0.01, 1);
    assert!(traced.rig.pages());
    traced.minutes(35, 0.1, 0.01, 1);
    assert!(!traced.rig.pages());
}

#[test]
fn an_idle_pool_lacks_its_source_only_if_it_has_never_had_a_span() {
    for has_had_spans in [false, true] {
        let mut traced = Traced::new(receiving(GOODPUT, ""));
        traced.interval(&[request(100, 0.1, 0.01)], has_had_spans.into());
        traced.rig.go_on(900.0);
        traced.interval(&[request(100, 0.1, 0.01)], 0);
        traced.rig.go_on(320.0);
        assert_eq!(traced.rig.slo("good").source_missing, !has_had_spans);
    }
}

#[test]
fn the_source_is_missing_under_half_coverage_and_never_while_idle() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.rig.go_on(600.0);
    assert!(!traced.rig.slo("good").source_missing);
    for (of_four, is_missing) in [(4, false), (3, false), (1, true), (0, true), (4, false)] {
        traced.minutes(9, 0.1, 0.01, of_four);
        let coverage = traced.rig.pool().spans.unwrap().figures[1].coverage_ratio;
        assert_close(coverage, of_four as f64 / 4.0, 0.04);
        assert_eq!(traced.rig.slo("good").source_missing, is_missing, "{of_four}");
        assert!(!traced.rig.slo("errors").source_missing);
    }
    traced.rig.go_on(600.0);
    assert!(!traced.rig.slo("good").source_missing);
    assert_close(traced.rig.history("slo=good").slos[0].span_coverage_ratio, 12.0 / 20.0, 0.01);
}

#[test]
fn a_loss_in_a_busy_hour_is_not_held_against_the_idle_one_after_it() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.interval(&[request(100, 1.0, 0.01); 12], 0);
    traced.minutes(15, 1.0, 0.01, 4);
    // The last spans come before their finishes are scraped.
    let last = [request(100, 1.0, 0.01); 4];
    let export = traced.tracer.export(&last);
    traced.receive(export);
    traced.interval(&last, 0);
    assert!(traced.rig.pages());
    for _ in 0..240 {
        traced.rig.go_on(10.0);
        assert!(!traced.rig.slo("good").source_missing);
    }
    assert!(!traced.rig.pages());
}

#[test]
fn a_resend_counts_once_and_a_stranger_makes_no_pool() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    let requests = [request(100, 0.1, 0.01); 3];
    let export = traced.tracer.export(&requests);
    traced.receive(export.clone());
    traced.rig.go_on(10.0);
    traced.receive(export);
    traced.receive(Tracer::new(&[("model_name", "other")], 2).export(&requests[..1]));
    assert_eq!(traced.rig.slo("good").events_total, 3.0);
    let totals = traced.rig.report().spans.unwrap().spans_total;
    let outcomes = [SpanOutcome::Counted, SpanOutcome::Duplicate, SpanOutcome::Unattributed];
    assert_eq!(outcomes.map(|outcome| totals[&outcome]), [3, 3, 1]);
}

#[test]
fn an_exclusion_spares_the_budget_and_a_restart_keeps_it() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.minutes(10, 0.1, 0.01, 4);
    traced.minutes(1, 1.0, 0.01, 4);
    traced.rig.save();
    traced.rig.crash(20.0);
    traced.rig.page("a", &traced.server.page());
    let period = traced.rig.window("good", "30d");
    assert_eq!([period.events, period.bad_events], [528.0, 48.0]);

    let always = "exclusions: [{from: 2020-01-01, to: 2040-01-01, reason: a trial}]";
    traced.rig.reload(receiving(GOODPUT, always));
    let slo = traced.rig.history("slo=good").slos.remove(0);
    assert_eq!(
        [slo.result.events, slo.excluded.events, slo.excluded.bad_events.upper],
        [0.0, 528.0, 48.0]
    );
}

#[test]
fn a_changed_goodput_limit_starts_afresh_and_says_so() {
    let mut traced = Traced::new(receiving(GOODPUT, ""));
    traced.minutes(2, 0.1, 0.01, 4);
    let mut events_under = |slo: &str| {
        traced.rig.save();
        traced.rig.log();
        traced.rig.reload(receiving(slo, ""));
        traced.rig.save();
        (traced.rig.window("good", "30d").events, traced.rig.log())
    };
    let (events, log) = events_under(&GOODPUT.replace("60ms", "50ms"));
    assert!(events == 0.0 && log.contains("afresh"), "{events}: {log}");
    assert_eq!(events_under(GOODPUT).0, 96.0);
}

/// Two days in which long prompts wait ten times as long as short ones.
fn two_days(slos: &str) -> (Traced, Vec<Request>) {
    let mut traced = Traced::new(receiving(slos, "scrape: {interval: 30m}"));
    let (mut rng, mut all) = (Rng::with_seed(1), Vec::new());
    for _ in 0..96 {
        let one = |index: usize| {
            let (tokens, median) = [(300, 0.2), (20_000, 2.0)][index % 2];
            request(tokens, median * 4f64.powf(rng.f64() - rng.f64()), 0.02)
        };
        let requests: Vec<_> = (0..60).map(one).collect();
        traced.interval(&requests, requests.len());
        traced.rig.save();
        all.extend(requests);
    }
    (traced, all)
}

fn over(requests: &[Request], tier: Option<PromptTier>, threshold: f64) -> f64 {
    let is_of_tier = |it: &&Request| {
        tier.is_none_or(|tier| (tier == PromptTier::Long) == (it.prompt_tokens > 9_999))
    };
    requests.iter().filter(is_of_tier).filter(|it| it.ttft().unwrap() > threshold).count() as f64
}

#[test]
fn a_new_threshold_on_a_tier_judges_the_past() {
    let (mut traced, requests) = two_days("");
    for (terms, tier, threshold) in [
        ("prompt_tier: long", Some(PromptTier::Long), 4.321),
        ("prompt_tier: short", Some(PromptTier::Short), 0.5),
        ("source: spans", None, 0.777),
    ] {
        let slo = format!(
            "{{name: new, indicator: ttft, {terms}, threshold: {threshold}s, objective: 99%}}"
        );
        traced.rig.reload(receiving(&slo, "scrape: {interval: 30m}"));
        traced.rig.save();
        let (period, bad) = (traced.rig.window("new", "30d"), over(&requests, tier, threshold));
        assert_eq!(period.events, over(&requests, tier, 0.0), "{terms}");
        let found = period.burn_rate.unwrap().map(|burn| burn * 0.01 * period.events);
        assert!(
            found.lower <= bad + 1e-6 && bad <= found.upper + 1e-6,
            "{terms}: {bad}, {found:?}"
        );
        assert!((found.estimate / bad - 1.0).abs() < 0.05, "{terms}: {bad}, {found:?}");
    }
}

#[test]
fn each_tier_gets_a_suggestion_that_can_be_pasted() {
    let (mut traced, requests) = two_days("");
    let found = traced.rig.suggestions("", 0.99);
    let text = suggestions(&found);
    assert!(text.contains("too little history to trust those from spans"), "{text}");
    let pasted = settings(&text[text.find("slos:").unwrap()..]).slos;
    for tier in [PromptTier::Short, PromptTier::Long].map(Some) {
        let slo = pasted
            .iter()
            .find(|it| it.indicator == Indicator::Ttft && it.terms.prompt_tier == tier);
        let threshold = slo.unwrap_or_else(|| panic!("{text}")).threshold.unwrap();
        let allowed = 0.01 * over(&requests, tier, 0.0);
        assert!(over(&requests, tier, threshold) <= allowed, "{text}");
        assert!(over(&requests, tier, threshold / 2.0) > allowed, "{text}");
    }
}
