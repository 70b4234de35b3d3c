//! One pool of several engines, as during a migration.

use vllm_slo_exporter::sim::Finished;

use super::*;
use crate::support::pages;

/// vLLM has answered ten requests after 0.45 s, and each other engine ten after 0.3 s.
fn pool(settings: Settings) -> Rig {
    let mut rig = Rig::new(settings, &[]);
    let names = ["vllm", "sglang", "dynamo", "trtllm", "llamacpp"];
    rig.list(names.map(|name| pod(name, &[("model_name", "m")])).into());
    for answers in [2, 12] {
        let mut vllm = server();
        serve(&mut vllm, answers, 0.45);
        rig.wait(5.0);
        let pages = [
            vllm.page(),
            pages::sglang(answers),
            pages::dynamo("m", answers, 0.3).to_string(),
            pages::trtllm(answers),
            pages::llamacpp(answers, answers, 0),
        ];
        names.iter().zip(pages).for_each(|(name, page)| rig.page(name, &page));
    }
    rig.settled();
    assert!(rig.report().targets.iter().all(|each| each.engine_kind == Some(&each.name)));
    rig
}

#[test]
fn each_server_is_judged_by_its_own_buckets_before_adding() {
    let rig = pool(settings(
        "slos:
          - {name: a, indicator: ttft, threshold: 400ms, objective: 99%}
          - {name: b, indicator: ttft, threshold: 500ms, objective: 99%}",
    ));
    // Only SGLang has a bound at 400 ms, which clears its ten. At 500 ms every engine's bucket does.
    let [a, b] = ["a", "b"].map(|name| rig.slo(name));
    assert_eq!([a.events_total, b.events_total, b.bad_events_total.upper], [40.0, 40.0, 0.0]);
    let bad = a.bad_events_total;
    assert!(bad.lower <= 10.0 && (10.0..=30.0).contains(&bad.upper), "{bad:?}");
    assert!(a.source_missing, "llama.cpp's requests are not in it");
    assert_close(rig.figures().ttft_seconds.mean, (0.45 + 3.0 * 0.3) / 4.0, 1e-9);
    assert_close(rig.figures().output_tokens_per_second, 5.0 * 110.0 / 5.0, 1e-9);
}

#[test]
fn the_weighting_ratio_is_of_the_servers_that_give_both_weightings() {
    let mut rig = Rig::new(every_slo(), &["a", "b"]);
    for answers in [2, 12] {
        let mut vllm = server();
        let slow = Finished::steady(0.3, 11, 0.08);
        (0..answers).for_each(|_| vllm.serve(&slow));
        rig.next(&vllm.page());
        rig.page("b", &pages::sglang(answers));
    }
    assert_close(rig.figures().decode_seconds_per_token.request, 0.05, 1e-9);
    assert_close(rig.figures().decode_weighting_ratio, 1.0, 1e-9);
}

#[test]
fn another_engine_at_the_same_address_is_a_restart() {
    let (mut rig, mut vllm) = (Rig::new(every_slo(), &["a"]), server());
    for _ in 0..3 {
        serve(&mut vllm, 5, 0.3);
        rig.next(&vllm.page());
    }
    (1..=6).for_each(|answers| rig.next(&pages::sglang(answers)));
    let target = rig.target();
    assert_eq!((target.engine_kind, target.restarts_total), (Some("sglang"), 1));
    assert_eq!(rig.requests(), 16.0);
}
