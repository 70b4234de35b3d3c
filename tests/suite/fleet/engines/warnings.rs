//! Healthy or idle servers raise no warning that could be avoided.

use vllm_slo_exporter::core::failure::Reason;
use vllm_slo_exporter::core::report::{Condition, PoolState};
use vllm_slo_exporter::render::page::{PageQuery, html};

use super::*;
use crate::support::pages::{self, Page};

#[test]
fn an_empty_reply_is_idleness_only_for_an_engine_that_begins_so() {
    for (page, expected) in [
        (pages::sglang(3), PoolState::Idle),
        (pages::trtllm(3), PoolState::Idle),
        (pages::vllm_0_4(3), PoolState::Unknown),
        (pages::dynamo("m", 3, 0.3).to_string(), PoolState::Unknown),
    ] {
        let mut rig = Rig::new(Settings::default(), &["a"]);
        rig.next(&page);
        rig.fail("a", Reason::Connect);
        rig.next("");
        rig.go_on(600.0);
        assert_eq!(rig.pool().state, expected);
        rig.next("<html>Sign in</html>");
        assert_eq!(rig.pool().state, PoolState::Unknown);
    }
}

#[test]
fn a_label_explains_the_empty_reply_of_a_server_that_has_had_no_request() {
    for (kind, expected) in [("sglang", Condition::Serving), ("", Condition::Unknown)] {
        let mut rig = Rig::new(Settings::default(), &[]);
        rig.list(vec![pod("a", &[("engine_kind", kind)])]);
        rig.next("");
        assert_eq!(rig.target().condition, expected);
    }
}

#[test]
fn invalid_requests_and_embeddings_show_no_source_to_be_missing() {
    for outcome in [r#"error_type="validation",status="error""#, r#"status="success""#] {
        let page = Page::new("dynamo_frontend_", r#"model="m""#)
            .value("model_ready", 1)
            .labelled("requests_total", outcome, 1)
            .histogram("request_duration_seconds", &[0.0, 2.0], 1, 0.001);
        let mut rig = Rig::new(Settings::default(), &["a"]);
        rig.next(&page.to_string());
        assert_eq!(without_source(&rig), [""; 0]);
    }
}

#[test]
fn the_manuals_slos_leave_no_engine_without_a_source() {
    let manual = include_str!("../../engines/page.md");
    let example = manual.split("```yaml\n").find(|it| it.starts_with("default_slos")).unwrap();
    let config = example.split("```").next().unwrap();
    let responses = Page::new("sglang:", r#"endpoint="/generate",method="POST",status_code="200""#);
    for (model, page) in [
        (
            "on-sglang",
            format!("{}{}", pages::sglang(3), responses.value("http_responses_total", 3)),
        ),
        ("on-trtllm", pages::trtllm(3)),
        ("on-llamacpp", pages::llamacpp(3, 33, 0)),
    ] {
        for (config, warns) in [("{}", true), (config, false)] {
            let mut rig = Rig::new(settings(config), &[]);
            rig.list(vec![pod("a", &[("model_name", model)])]);
            rig.next(&page.replace("\"m\"", &format!("\"{model}\"")));
            assert_eq!(!without_source(&rig).is_empty(), warns, "{model}");
        }
    }
}

#[test]
fn the_status_page_waits_for_no_sample_that_cannot_come() {
    let mut rig = Rig::new(Settings::default(), &["a"]);
    rig.next(&pages::sglang(3));
    let shown = html(&rig.report(), &PageQuery::parse(""), |_, _| None);
    // The first is of first tokens, and the second of inter-output latency.
    let counts =
        ["no samples in the last", "not given by SGLang"].map(|it| shown.matches(it).count());
    assert_eq!(counts, [1, 1]);
}
