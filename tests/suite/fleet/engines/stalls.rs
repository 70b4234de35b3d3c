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
