//! Each engine's own sign of progress.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::Condition;

use super::*;
use crate::support::pages::{self, Page};

/// After how many seconds of these pages, five seconds apart, the server is stalled.
fn stalled_after(page: impl Fn(u32) -> String) -> Option<u32> {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    (0..120).find_map(|number| {
        rig.next(&page(number));
        let condition = rig.target().condition;
        assert!(matches!(condition, Condition::Serving | Condition::Stalled));
        (condition == Condition::Stalled).then_some(5 * number)
    })
}

fn sglang(decoded: u32, running: u32) -> String {
    pages::sglang(3) + &pages::sglang_rank("tp_rank=\"0\"", 3, decoded, running)
}

#[test]
fn a_long_answer_is_no_stall_though_no_token_is_counted_until_it_ends() {
    assert_eq!(stalled_after(|page| sglang(30 + 250 * page, 1)), None);
    assert_eq!(stalled_after(|page| pages::llamacpp(3, 33 + 250 * page, 1)), None);
}

#[test]
fn steps_that_stand_still_are_a_stall_only_with_requests_in_hand() {
    for (running, expected) in [(0, None), (1, Some(60))] {
        assert_eq!(stalled_after(|_| sglang(30, running)), expected);
        assert_eq!(stalled_after(|_| pages::llamacpp(3, 33, running)), expected);
    }
}

#[test]
fn an_sglang_that_hangs_while_idle_shows_in_its_api_servers_requests() {
    let with_active = |route: &'static str, count: u32| {
        let labels = format!(r#"endpoint="{route}",method="POST""#);
        let active = Page::new("sglang:", &labels).value("http_requests_active", count);
        stalled_after(|_| format!("{active}{}", sglang(30, 0)))
    };
    assert_eq!(with_active("/v1/chat/completions", 3), Some(60));
    assert_eq!(with_active("/v1/chat/completions", 1), Some(300));
    assert_eq!(with_active("/update_weights_from_disk", 3), None);
}

#[test]
fn llama_cpps_six_digits_make_no_stall() {
    // Ten batches a second, printed in steps of a thousand.
    let page = |number: u32| pages::llamacpp(3, (200_000_000 + 50 * number) / 1_000 * 1_000, 1);
    assert_eq!(stalled_after(page), None);
}

#[test]
fn a_llama_cpp_that_counts_no_batches_and_tensorrt_llm_are_never_stalled() {
    assert_eq!(stalled_after(|_| without(&pages::llamacpp(3, 0, 1), &["n_decode"])), None);
    assert_eq!(stalled_after(|_| pages::trtllm(3)), None);
}

#[test]
fn llama_cpps_long_batches_burn_nothing_and_its_hang_pages() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    for batch in 0..20 {
        rig.next(&pages::llamacpp(3, 33 + batch, 1));
        rig.wait(5.0);
        rig.fail("a", Reason::Timeout);
        rig.go_on(40.0);
    }
    assert_eq!(rig.target().condition, Condition::Unknown);
    assert_eq!(rig.slo("availability").bad_events_total.upper, 0.0);
    rig.go_on(100.0);
    assert_eq!((rig.target().condition, rig.pages()), (Condition::Unreachable, true));

    rig.next(&pages::llamacpp(3, 60, 1));
    rig.fail("a", Reason::Connect);
    assert_eq!(rig.target().condition, Condition::Unreachable);
}

/// A frontend whose requests have all ended in one of these ways, and none with a token.
fn dynamo(held: u32, successes: u32, error_type: &str, errors: u32) -> String {
    let failed = format!(r#"error_type="{error_type}",status="error""#);
    let page = Page::new("dynamo_frontend_", r#"model="m""#)
        .value("model_ready", 1)
        .value("active_requests", held)
        .value("queued_requests", held)
        .value("output_tokens_total", 0)
        .labelled("requests_total", r#"error_type="",status="success""#, successes)
        .labelled("requests_total", &failed, errors);
    page.to_string()
}

fn sglang_api(active: u32, aborted: u32) -> String {
    let page = Page::new("sglang:", r#"endpoint="/generate",method="POST""#)
        .value("http_requests_active", active)
        .under(r#"model_name="m""#);
    page.value("num_aborted_requests_total", aborted).to_string()
}

#[test]
fn an_embedding_model_makes_progress_without_any_token() {
    assert_eq!(stalled_after(|page| dynamo(4, 40 * page, "cancelled", page)), None);
    assert_eq!(stalled_after(|page| dynamo(4, 40, "validation", page)), Some(60));
    let finishes = |count: u32| {
        let page = Page::new("sglang:", r#"model_name="m""#).value("num_requests_total", count);
        format!("{page}{}", pages::sglang_rank("tp_rank=\"0\"", 0, 0, 4))
    };
    assert_eq!(stalled_after(|page| finishes(40 * page)), None);
    assert_eq!(stalled_after(|page| finishes(page) + &sglang_api(4, page)), Some(60));
    assert_eq!(stalled_after(|page| pages::llamacpp(0, 40 * page, 4)), None);
}

#[test]
fn a_hang_is_found_though_its_clients_give_up() {
    // Each round, so many clients wait, and then leave ten seconds before the next come.
    for (clients, pages_of_a_round, expected) in [(3, 8, 110), (1, 8, 110), (1, 26, 380)] {
        let at = |page: u32| {
            let held = clients * u32::from(page % pages_of_a_round < pages_of_a_round - 2);
            (held, clients * ((page + 2) / pages_of_a_round))
        };
        let of_sglang = |(held, gone)| sglang(30, 0) + &sglang_api(held, gone);
        assert_eq!(stalled_after(|page| of_sglang(at(page))), Some(expected));
        for ending in ["cancelled", "response_timeout"] {
            let of_dynamo = |(held, gone)| dynamo(held, 5, ending, gone);
            assert_eq!(stalled_after(|page| of_dynamo(at(page))), Some(expected));
        }
    }
}

#[test]
fn rare_cancellations_and_invalid_requests_are_no_stall_of_an_idle_model() {
    assert_eq!(stalled_after(|page| dynamo(0, 5, "cancelled", 5 * (page / 20))), None);
    assert_eq!(stalled_after(|page| dynamo(0, 5, "validation", page)), None);
    assert_eq!(stalled_after(|page| sglang(30, 0) + &sglang_api(0, 5 * (page / 20))), None);
    let busy = pages::dynamo("other", 5, 0.3).to_string();
    let beside = |page| dynamo(0, 5, "cancelled", page) + &busy;
    let mut rig = Rig::new(Settings::default(), &["a"]);
    (0..20).for_each(|page| rig.next(&beside(page)));
    let conditions = Vec::from_iter(rig.target().pools.iter().map(|it| it.condition));
    assert_eq!(conditions, [Condition::Stalled, Condition::Serving]);
    rig.save();
    rig.crash(1.0);
    rig.next(&beside(20));
    assert_eq!(rig.target().pools[0].condition, Condition::Stalled);
}

#[test]
fn the_first_token_that_an_abort_adds_is_no_progress() {
    let page = |number: u32| {
        let page = Page::new("sglang:", r#"is_streaming="true",model_name="m""#);
        let first = page.histogram("time_to_first_token_seconds", &[1.0], 3 + number / 6, 30.0);
        format!("{first}{}", pages::sglang_rank("tp_rank=\"0\"", 3, 30, 4))
    };
    assert_eq!(stalled_after(page), Some(60));
    let older = |number| without(&page(number), &["realtime"]);
    assert_eq!(stalled_after(older), None);
    assert_eq!(stalled_after(|number| older(number) + &sglang_api(4, number / 6)), Some(60));
}
