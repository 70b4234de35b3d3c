//! Successive pages of one target, with a NUL between them, from the scanner to every rendering.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use vllm_slo_exporter::core::engine::{PageReader, Snapshot};
use vllm_slo_exporter::core::exposition::Scanner;
use vllm_slo_exporter::core::failure::Failure;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::report::{Bounded, Report};
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::core::target::{Phase, Target};
use vllm_slo_exporter::core::time::Time;
use vllm_slo_exporter::io::store::Database;
use vllm_slo_exporter::render::{metrics, page, text};

/// As a scrape does: in pieces, and by the outline of an earlier page.
pub fn read_after(earlier: &[u8], page: &[u8]) -> Result<Snapshot, Failure> {
    let model = |page| {
        let snapshot = PageReader::read(page).ok();
        snapshot
            .and_then(|it| it.engines().find_map(|engine| engine.model.clone()))
            .unwrap_or_default()
    };
    let mut learner = PageReader::with(Scanner::learning(model(earlier)));
    let _ = learner.feed(earlier);
    let outline = Arc::new(learner.take_outline().unwrap());
    let read = |piece_bytes: usize| {
        let mut reader = PageReader::with(Scanner::following(Arc::clone(&outline), model(page)));
        page.chunks(piece_bytes).try_for_each(|piece| reader.feed(piece))?;
        reader.finish()
    };
    // Only a line that is whole in its piece is read by the outline.
    let whole = read(1 + page.len());
    for piece_bytes in [1 + page.len() % 61, 200 + page.len() % 499] {
        assert_eq!(format!("{:?}", read(piece_bytes)), format!("{whole:?}"));
    }
    whole
}

pub fn check(input: &[u8]) {
    let slo = |indicator: Indicator| Slo::new(indicator.into(), indicator, Some(0.45), 0.99);
    let slos = [Indicator::Ttft, Indicator::Tpot, Indicator::Itl].map(slo).into();
    let settings = Settings { slos, ..Settings::default() };
    let mut now = Time::from_seconds(1.8e9);
    let mut fleet = Fleet::new(settings.clone(), now);
    let labels = Default::default();
    let target =
        Target { id: "a".into(), name: "a".into(), labels, source: None, phase: Phase::Running };
    fleet.apply(now, Input::Targets { targets: vec![target], sources: Vec::new() });
    let mut earlier = &input[..0];
    for page in input.split(|&byte| byte == 0).take(12) {
        let outcome = PageReader::read(page);
        assert_eq!(format!("{outcome:?}"), format!("{:?}", read_after(earlier, page)));
        earlier = page;
        now = now + Duration::from_secs(if page.len() % 7 == 0 { 100 } else { 5 });
        fleet.apply(now, Input::Tick { wall: now });
        fleet.apply(now, Input::Scrape { target: "a".into(), outcome, took: None });
    }
    fleet.settle(now);
    check_report(&fleet.report(now));
    let mut store = Database::in_memory().unwrap();
    store.save(now, fleet.take_save(Extent::Last)).unwrap();
    let events = |fleet: &Fleet| -> Vec<f64> {
        let slos = fleet.report(now).pools.into_iter().flat_map(|pool| pool.slos);
        slos.filter_map(|slo| slo.windows.last().map(|period| period.events)).collect()
    };
    let restored = Fleet::restore(settings, now, store.stored().unwrap());
    for (before, after) in events(&fleet).into_iter().zip(events(&restored)) {
        assert!((before - after).abs() <= 1e-9 * before, "{before} events came back as {after}");
    }
}

fn check_report(report: &Report) {
    for pool in &report.pools {
        for slo in &pool.slos {
            let Bounded { lower, estimate, upper } = slo.bad_events_total;
            assert!(0.0 <= lower && lower <= estimate && estimate <= upper, "{slo:?}");
            assert!(upper <= slo.events_total, "{slo:?}");
        }
        let distributions =
            pool.figures.iter().flat_map(|each| [&each.ttft_seconds, &each.itl_seconds]);
        for quantile in distributions.flat_map(|each| each.quantiles()).filter_map(|each| each.1) {
            let upper = quantile.upper.unwrap_or(f64::INFINITY);
            assert!((quantile.lower..=upper).contains(&quantile.estimate), "{quantile:?}");
        }
    }
    let mut exported = Vec::new();
    metrics::write(report, &mut exported).unwrap();
    let exported = String::from_utf8(exported).unwrap();
    let mut seen = HashSet::new();
    for line in exported.split_terminator('\n').filter(|line| !line.starts_with('#')) {
        let (series, value) = line.rsplit_once(' ').unwrap();
        assert!(value.parse::<f64>().unwrap().is_finite() && seen.insert(series), "{line}");
    }
    assert!(!text::report(report).contains('\x1b'));
    assert!(!page::html(report, &Default::default(), |_, _| None).contains("<fuzz"));
}
