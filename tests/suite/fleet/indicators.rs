//! For every indicator, the truth is within the bounds: with requests in flight, several choices,
//! torn pages and failed scrapes.

use std::collections::BTreeMap;

use fastrand::Rng;
use strum::IntoEnumIterator;
use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::probe::ProbeResult;
use vllm_slo_exporter::core::report::{Bounded, Measurement};
use vllm_slo_exporter::core::settings::Indicator::{self, *};
use vllm_slo_exporter::core::settings::{ProbeIdentity, Settings, Slo};
use vllm_slo_exporter::sim::{FinishReason, Finished, Metrics};

use super::rig::*;

const STORIES: u64 = 150;
/// Between bucket bounds.
const THRESHOLD: f64 = 0.45;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Finishes,
    FailsInTheStream,
    Disconnects,
    TimesOut,
    IsRefused,
}

struct Request {
    fate: Fate,
    choices: u32,
    times: Finished,
    pages_left: u32,
}

/// Events and bad ones.
#[derive(Default)]
struct Truth(BTreeMap<Indicator, [f64; 2]>);

impl Truth {
    fn add(&mut self, indicator: Indicator, events: u32, is_bad: bool) {
        let [all, bad] = self.0.entry(indicator).or_default();
        *all += f64::from(events);
        *bad += if is_bad { f64::from(events) } else { 0.0 };
    }

    fn time(&mut self, indicator: Indicator, events: u32, seconds: f64) {
        self.add(indicator, events, seconds > THRESHOLD);
    }

    fn begin(
        &mut self,
        rng: &mut Rng,
        server: &mut Metrics,
        mishaps: u8,
        has_choices: bool,
    ) -> Request {
        let fates = [Fate::FailsInTheStream, Fate::Disconnects, Fate::TimesOut, Fate::IsRefused];
        let fate = if rng.u8(..100) < mishaps { fates[rng.usize(..4)] } else { Fate::Finishes };
        let choices = if has_choices && rng.bool() { rng.u32(2..9) } else { 1 };
        let times =
            Finished { queue: rng.f64(), ..Finished::steady(rng.f64() / 4.0, 3, rng.f64()) };
        if !matches!(fate, Fate::TimesOut | Fate::IsRefused) {
            (0..choices).for_each(|_| server.engine(0).first_token(times.ttft(), 10, 0));
            self.time(Ttft, choices, times.ttft());
        }
        Request { fate, choices, times, pages_left: rng.u32(..4) }
    }

    fn end(&mut self, server: &mut Metrics, Request { fate, choices, times, .. }: Request) {
        if matches!(fate, Fate::Finishes | Fate::FailsInTheStream) {
            let reason =
                if fate == Fate::Finishes { FinishReason::Stop } else { FinishReason::Error };
            let (per_token, gaps) = (times.tpot().unwrap(), 2 * choices);
            server.engine(0).gaps(per_token, gaps.into(), gaps.into());
            server.engine(0).finish_choices(&Finished { reason, ..times }, choices);
            self.time(Itl, gaps, per_token);
            self.time(Tpot, choices, per_token);
            self.time(E2e, choices, times.e2e());
            self.time(Queue, choices, times.queue);
        }
        server.respond(if fate == Fate::IsRefused { 503 } else { 200 });
        self.add(Errors, 1, matches!(fate, Fate::FailsInTheStream | Fate::IsRefused));
        if fate != Fate::IsRefused {
            self.add(Unanswered, 1, fate == Fate::TimesOut);
            self.add(Incomplete, 1, fate != Fate::Finishes);
        }
    }

    fn probe(&mut self, rng: &mut Rng) -> Input {
        let (ok, first, gap) = (rng.u8(..9) > 0, rng.f64(), rng.f64());
        self.add(ProbeSuccess, 1, !ok);
        self.time(ProbeFirstOutput, 1, first);
        self.time(ProbeChunkGap, 1, gap);
        let (first_output_seconds, max_chunk_gap_seconds) = (Some(first), Some(gap));
        let measurement =
            Measurement { ok, first_output_seconds, max_chunk_gap_seconds, ..Default::default() };
        Input::Probe(ProbeResult { probe: "p".into(), model: None, measurement })
    }
}

/// Goodput comes from spans alone, and has no bounds.
fn indicators() -> impl Iterator<Item = Indicator> {
    Indicator::iter().filter(|each| *each != Goodput)
}

fn settings() -> Settings {
    let slo = |each: Indicator| {
        Slo::new(each.into(), each, each.needs_threshold().then_some(THRESHOLD), 0.99)
    };
    let probe =
        ProbeIdentity { name: "p".into(), model: Some("m".into()), labels: Default::default() };
    Settings { probes: vec![probe], ..with_slos(indicators().map(slo)) }
}

#[test]
fn the_truth_of_every_indicator_is_within_its_bounds() {
    let mut proven: BTreeMap<Indicator, [f64; 2]> = BTreeMap::new();
    for seed in 0..STORIES {
        let (mut rng, mut rig, mut server) =
            (Rng::with_seed(seed), Rig::new(settings(), &["a"]), server());
        let (mishaps, has_choices, most) =
            ([0, 5, 60][rng.usize(..3)], rng.bool(), [3, 30][rng.usize(..2)]);
        let (mut truth, mut in_flight, mut is_down) = (Truth::default(), Vec::new(), false);
        serve(&mut server, 1, 0.1);
        for page in 0..40 {
            let arrivals = if page < 34 { rng.u32(..=most) } else { 0 };
            in_flight.extend(
                (0..arrivals).map(|_| truth.begin(&mut rng, &mut server, mishaps, has_choices)),
            );
            in_flight
                .iter_mut()
                .for_each(|request| request.pages_left = request.pages_left.wrapping_sub(1));
            let mut ending: Vec<Request> =
                in_flight.extract_if(.., |it| it.pages_left == u32::MAX).collect();
            // The last may end while the page is written: after the engine's lines, and before the responses'.
            let tearing = ending.pop_if(|_| page > 0 && rng.u8(..3) == 0);
            ending.into_iter().for_each(|request| truth.end(&mut server, request));
            server.engine(0).running =
                in_flight.iter().chain(&tearing).map(|it| it.choices as usize).sum();
            server.engine(0).kv_cache_usage = rng.f64();
            let engine_lines = without(&server.page(), &["http_"]);
            tearing.into_iter().for_each(|request| truth.end(&mut server, request));
            let text = engine_lines + &without(&server.page(), &["vllm:", "process_"]);
            if page == 0 {
                rig.page("a", &text);
                truth = Truth::default();
                continue;
            }
            rig.wait(5.0);
            truth.add(Availability, 5, is_down);
            rig.fleet.apply(rig.now, truth.probe(&mut rng));
            is_down = page < 36 && rng.u8(..10) == 0;
            if is_down { rig.fail("a", Reason::Timeout) } else { rig.page("a", &text) }
        }
        for slo in rig.settled().pool().slos {
            let [events, bad] = truth.0.get(&slo.indicator).copied().unwrap_or_default();
            let Bounded { lower, estimate, upper } = slo.bad_events_total;
            let story = format!(
                "seed {seed}, {}: {bad} bad of {events}, {:?}",
                slo.name, slo.bad_events_total
            );
            assert_eq!(slo.events_total, events, "{story}");
            assert!(
                [lower, bad, upper].is_sorted() && [lower, estimate, upper].is_sorted(),
                "{story}"
            );
            let sums = proven.entry(slo.indicator).or_default();
            *sums = [sums[0] + lower, sums[1] + bad];
        }
    }
    for indicator in indicators() {
        let [lower, bad] = proven[&indicator];
        assert!(lower > bad / 3.0, "{indicator}: only {lower} of {bad} are proven");
    }
}
