//! The same traffic gives the same counts and sums, however it is cut up.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::settings::Indicator;
use vllm_slo_exporter::sim::{Finished, Metrics, Shape};

use super::rig::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

/// A request, the target and engine that serve it, and what happens to that target next.
fn step() -> impl Strategy<Value = (Finished, usize, usize, u8)> {
    let request = (0.001..8.0, prop_oneof![Just(1u32), 2u32..40], 0.001..0.3)
        .prop_map(|(ttft, tokens, per_token)| Finished::steady(ttft, tokens, per_token));
    (request, 0..NAMES.len(), 0..4usize, 0..12u8)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_cut_into_scrapes_targets_and_engines_gives_the_same_totals(
        steps in vec(step(), 1..50), targets in 1..=NAMES.len(), engines in 1..=4usize,
    ) {
        let slos = [slo(Indicator::Ttft, 2.5), slo(Indicator::Tpot, 0.1), slo(Indicator::Itl, 0.05)];
        let mut rig = Rig::new(with_slos(slos), &NAMES[..targets]);
        let mut servers = vec![Metrics::new(Shape { engines, ..Shape::new("m") }); targets];
        let scrape_all = |rig: &mut Rig, servers: &[Metrics]| {
            servers.iter().zip(NAMES).for_each(|(server, name)| rig.page(name, &server.page()));
        };
        scrape_all(&mut rig, &servers);
        rig.save();
        for (request, target, engine, action) in &steps {
            let (server, name) = (&mut servers[target % targets], NAMES[target % targets]);
            server.engine(engine % engines).whole_request(request);
            rig.wait(2.0);
            match action {
                0..=3 => rig.page(name, &server.page()),
                4 => rig.fail(name, Reason::Timeout),
                5 => rig.save(),
                6 => rig.crash(3.0),
                7 => {
                    rig.page(name, &server.page());
                    rig.save();
                    server.restart(rig.now.seconds());
                }
                _ => {}
            }
        }
        rig.wait(1.0);
        scrape_all(&mut rig, &servers);

        let requests: Vec<Finished> = steps.iter().map(|step| step.0).collect();
        let sum = |each: &dyn Fn(&Finished) -> f64| requests.iter().map(each).sum::<f64>();
        let gaps = |request: &Finished| f64::from(request.output_tokens - 1);
        let over = |value: Option<f64>, limit: f64| f64::from(value.is_some_and(|value| value > limit));
        let counts = |rig: &Rig, slo: &str| (rig.window(slo, "30d").events, rig.window(slo, "30d").bad_events);
        let rig = rig.settled();
        let answers = sum(&|request| over(request.tpot(), 0.0));
        prop_assert_eq!(counts(rig, "ttft"), (requests.len() as f64, sum(&|r| over(Some(r.ttft()), 2.5))));
        prop_assert_eq!(counts(rig, "tpot"), (answers, sum(&|r| over(r.tpot(), 0.1))));
        prop_assert_eq!(counts(rig, "itl"), (sum(&gaps), sum(&|r| gaps(r) * over(r.tpot(), 0.05))));
        let figures = rig.figures();
        assert_close(figures.ttft_seconds.mean, sum(&Finished::ttft) / requests.len() as f64, 1e-9);
        if answers > 0.0 {
            let decode = figures.decode_seconds_per_token;
            assert_close(decode.request, sum(&|r| r.tpot().unwrap_or(0.0)) / answers, 1e-9);
            assert_close(decode.token, sum(&|r| r.decode) / sum(&gaps), 1e-9);
            assert_close(decode.token_finished, sum(&|r| r.decode) / sum(&gaps), 1e-9);
        }
    }
}
