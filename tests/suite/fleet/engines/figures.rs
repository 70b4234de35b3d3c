//! Figures worked out by hand from [`pages`].

use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::failure::Reason;

use super::*;
use crate::support::pages::{self, Page};

#[test]
fn vllm_0_4_nim_and_ray_give_gaps_and_no_tpot() {
    for page in [pages::vllm_0_4, pages::nim, pages::ray] {
        let rig = after(page, &[2, 7, 12]);
        let figures = rig.figures();
        assert_eq!(rig.target().engine_kind, Some("vllm"));
        assert_eq!([&figures.ttft_seconds, &figures.itl_seconds].map(|it| it.count), [10.0, 100.0]);
        assert_close(figures.ttft_seconds.mean, 0.3, 1e-9);
        assert_close(figures.e2e_seconds.mean, 0.5, 1e-9);
        assert_close(figures.decode_seconds_per_token.token, 0.02, 1e-9);
        assert_close(figures.output_tokens_per_second, 11.0, 1e-9);
        assert_eq!(figures.decode_seconds_per_token.request, None);
        assert_eq!(without_source(&rig), ["errors", "incomplete", "queue", "tpot", "unanswered"]);
    }
}

#[test]
fn a_vllm_page_reads_the_same_under_any_prefix() {
    type Rename = fn(&str) -> String;
    let renamings: [Rename; 5] = [
        |name| name.to_owned(),
        |name| name.replace("vllm:", "kserve_vllm:"),
        |name| name.replace("vllm:", "kserve_vllm_"),
        |name| name.replace("vllm:", "acme:"),
        |name| format!("otel_{name}"),
    ];
    let [original, renamed @ ..] = renamings.map(|rename| {
        let page = |answers| {
            let mut server = server();
            serve(&mut server, answers, 0.3);
            let page = server.page();
            page.lines()
                .filter(|line| !line.starts_with('#'))
                .map(|line| rename(line) + "\n")
                .collect()
        };
        let rig = after(page, &[2, 7, 12]);
        assert_eq!(["ttft", "tpot", "errors"].map(|slo| rig.slo(slo).events_total), [10.0; 3]);
        format!("{:?}", rig.pool())
    });
    assert!(renamed.iter().all(|each| *each == original));
}

#[test]
fn tensorrt_llm_gives_tpot_and_no_gaps() {
    let rig = after(pages::trtllm, &[2, 7, 12]);
    let (figures, pool) = (rig.figures(), rig.pool());
    assert_eq!((rig.target().engine_kind, &*pool.name.pool), (Some("trtllm"), "m"));
    assert_eq!([figures.tpot_seconds.count, figures.itl_seconds.count], [10.0, 0.0]);
    assert_close(figures.decode_seconds_per_token.request, 0.02, 1e-9);
    assert_close(figures.decode_seconds_per_token.token_finished, 0.02, 1e-9);
    assert_close(figures.prefill_tokens_per_second, 60.0 / 0.25, 1e-6);
    assert_close(figures.prompt_cached_ratio, 0.4, 1e-9);
    let absent = [
        figures.decode_seconds_per_token.token,
        figures.tokens_per_output_event,
        figures.abandoned_request_ratio,
        pool.requests_running,
    ];
    assert_eq!(absent, [None; 4]);
    assert_eq!(without_source(&rig), ["errors", "incomplete", "itl", "unanswered"]);
}

#[test]
fn an_unprefixed_tensorrt_llm_is_not_taken_for_nim() {
    let rig = after(pages::first_trtllm, &[2, 7, 12]);
    assert_eq!((rig.target().engine_kind, &*rig.pool().name.pool), (Some("trtllm"), "a"));
    assert_eq!(["tpot", "itl"].map(|slo| rig.slo(slo).events_total), [10.0, 0.0]);
}

#[test]
fn a_page_without_a_model_takes_the_targets_label_or_else_its_name() {
    let mut rig = Rig::new(every_slo(), &[]);
    let labelled = |name| pod(name, &[("model_name", "smol")]);
    rig.list(vec![labelled("a"), labelled("b"), pod("c", &[])]);
    for answers in [1, 3] {
        rig.wait(5.0);
        for name in ["a", "b", "c"] {
            rig.page(name, &pages::llamacpp(answers, answers, 0));
        }
    }
    let pools = rig.report().pools;
    let found = |name: &str| pools.iter().find(|pool| pool.name.pool == name).unwrap();
    assert_eq!((pools.len(), found("smol").targets.up, found("c").targets.up), (2, 2, 1));
    assert_close(found("smol").figures[0].output_tokens_per_second, 44.0 / 5.0, 1e-9);
}

#[test]
fn sglang_counts_one_rank_of_each_data_parallel_group() {
    // The second group's lowest tensor rank is 2, as under data-parallel attention.
    let page = |answers: u32| {
        let ranks = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 2), (1, 0, 3)].map(|(dp, pp, tp)| {
            let labels = format!(r#"dp_rank="{dp}",pp_rank="{pp}",tp_rank="{tp}""#);
            let own = answers / 4 * (1 + 2 * dp);
            pages::sglang_rank(&labels, own, 10 * own, 1 + dp)
        });
        ranks.concat() + &pages::sglang(answers)
    };
    let rig = after(page, &[4, 12, 24]);
    assert_eq!(["ttft", "queue"].map(|slo| rig.slo(slo).events_total), [20.0; 2]);
    assert_close(rig.figures().output_tokens_per_second, 20.0 * 11.0 / 10.0, 1e-9);
    assert_eq!(
        (rig.pool().requests_running, rig.pool().kv_cache_usage_ratio),
        (Some(3.0), Some(0.25))
    );
}

#[test]
fn sglang_adds_the_requests_of_each_priority_but_not_its_share_of_a_gauge() {
    let page = |answers: u32| {
        let of = |priority: &str| {
            pages::sglang(answers).replace('{', &format!("{{priority=\"{priority}\","))
        };
        let running = Page::new("sglang:", r#"model_name="m",tp_rank="0""#)
            .labelled("num_running_reqs", r#"priority="""#, 5)
            .labelled("num_running_reqs", r#"priority="0""#, 2)
            .labelled("num_running_reqs", r#"priority="1""#, 3);
        format!("{running}{}{}", of("0"), of("1"))
    };
    let rig = after(page, &[1, 4]);
    assert_eq!((rig.slo("ttft").events_total, rig.pool().requests_running), (6.0, Some(5.0)));
}

#[test]
fn sglangs_late_first_tokens_are_left_out_where_they_can_be_told_apart() {
    let page = |answers: u32| {
        let plain = Page::new("sglang:", r#"is_streaming="false",model_name="m""#);
        let late = plain.histogram("time_to_first_token_seconds", &[0.4], answers, 2.0);
        without(&pages::sglang(answers), &["time_per_output_token"]) + &late.to_string()
    };
    let ttft = after(page, &[1, 4]).slo("ttft");
    assert_eq!((ttft.events_total, ttft.bad_events_total.upper), (3.0, 0.0));
}

#[test]
fn sglangs_errors_are_its_5xx_on_routes_that_generate() {
    let page = |answers: u32| {
        let responses = [
            ("/generate", "POST", 200),
            ("/generate", "POST", 503),
            ("/generate", "POST", 400),
            ("/health", "GET", 503),
        ];
        let http = responses.into_iter().fold(
            Page::new("sglang:", ""),
            |page, (route, method, status)| {
                let labels =
                    format!(r#"endpoint="{route}",method="{method}",status_code="{status}""#);
                page.labelled("http_responses_total", &labels, answers)
            },
        );
        format!("{http}{}", pages::sglang(answers))
    };
    let rig = after(page, &[1, 4]);
    let errors = rig.slo("errors");
    assert_eq!(
        [errors.events_total, errors.bad_events_total.lower, errors.bad_events_total.upper],
        [6.0, 3.0, 3.0]
    );
    assert_eq!(rig.slo("unanswered").events_total, 0.0);
}

#[test]
fn gateways_and_routers_are_refused_by_name() {
    let merged =
        pages::sglang(1).replace("sglang:", "sglang_").replace('{', "{worker_addr=\"a:1\",");
    for (page, reason, words) in [
        ("tgi_request_success 1\n", Reason::NotVllm, "TGI"),
        ("gen_ai_server_request_duration_seconds_count 1\n", Reason::NotVllm, "Envoy AI Gateway"),
        (
            "gen_ai_server_time_to_first_token_seconds_count{model_name=\"m\"} 1\n",
            Reason::NotVllm,
            "gateway",
        ),
        (
            "inference_objective_request_total{model_name=\"m\"} 1\n",
            Reason::NotVllm,
            "inference extension",
        ),
        ("litellm_requests_metric_total{model=\"m\"} 1\n", Reason::NotVllm, "LiteLLM"),
        ("smg_router_requests_total{model=\"m\"} 1\n", Reason::NotVllm, "SGLang's router"),
        ("dynamo_component_requests_total{model=\"m\"} 1\n", Reason::NotVllm, "Dynamo worker"),
        (&merged, Reason::NotOneServer, "router"),
    ] {
        let failure = PageReader::read(page.as_bytes()).unwrap_err();
        assert!(failure.reason == reason && failure.detail.contains(words), "{failure}");
    }
}

#[test]
fn every_engine_is_followed_through_its_restart_and_through_ours() {
    type Shape = fn(u32) -> String;
    let shapes: [Shape; 4] = [
        |answers| {
            pages::sglang(answers) + &pages::sglang_rank("tp_rank=\"0\"", answers, 10 * answers, 0)
        },
        |answers| pages::dynamo("m", answers, 0.3).to_string(),
        pages::trtllm,
        |answers| pages::llamacpp(answers, 11 * answers, 0),
    ];
    for page in shapes {
        let mut rig = after(page, &[50, 60]);
        let kind = rig.target().engine_kind;
        rig.save();
        rig.crash(0.0);
        assert_eq!(rig.target().engine_kind, kind);
        rig.next(&page(70));
        rig.wait(5.0);
        rig.fail("a", Reason::Connect);
        [2, 3, 4, 5].into_iter().for_each(|answers| rig.next(&page(answers)));
        assert_eq!(rig.target().restarts_total, 1, "{kind:?}");
        let figures = rig.settled().figures();
        let tokens = figures.output_tokens_per_second.map(|rate| rate * figures.covered_seconds);
        assert_close(tokens, 25.0 * 11.0, 1e-6);
        assert_eq!(rig.requests(), if kind == Some("llamacpp") { 0.0 } else { 25.0 }, "{kind:?}");
    }
}
