//! The configuration file: what it means, and what is refused.

mod forms;
mod refused;
mod slo_files;

use std::path::Path;
use std::time::Duration;

use vllm_slo_exporter::config::Overrides;
use vllm_slo_exporter::config::{Config, Credentials, DiscoveryKind, DnsRecord, Secret, TlsConfig};
use vllm_slo_exporter::core::labels::Labels;
use vllm_slo_exporter::core::settings::{Alerts, CongestionLimits, Indicator};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config.example.yaml");

#[track_caller]
fn parse(text: &str) -> Config {
    Config::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

fn labels(pairs: &[(&str, &str)]) -> Labels {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn the_example_means_what_it_says() {
    let config = Config::load(Some(Path::new(EXAMPLE)), &Default::default()).unwrap();
    assert_eq!(config.warnings, [""; 0]);
    let targets: Vec<_> =
        config.targets.iter().map(|each| (&*each.target.id, &*each.target.name)).collect();
    assert_eq!(
        targets,
        [("http://gpu-1:8000/metrics", "gpu-1"), ("http://gpu-2:8000/metrics", "gpu-2:8000")]
    );
    assert_eq!(config.settings.pool_labels, ["role", "kube_namespace"]);
    let sources: Vec<_> = config.discovery.iter().map(|entry| &*entry.name).collect();
    assert_eq!(sources, ["files", "dns", "kubernetes"]);

    let slo = &config.settings.slos[0];
    assert_eq!((slo.indicator, slo.threshold, slo.objective), (Indicator::Ttft, Some(0.45), 0.99));
    assert_eq!(
        (slo.period.as_secs(), slo.min_bad_events, slo.alerts),
        (2_592_000, 5, Alerts::Page)
    );
    assert!(slo.selects(&labels(&[("model_name", "llama-70b"), ("role", "decode")])));
    assert!(!slo.selects(&labels(&[("model_name", "llama-70b"), ("role", "prefill")])));
    assert!(!slo.selects(&labels(&[("model_name", "my-llama-70b")])));
    assert_eq!(config.settings.probes[0].model.as_deref(), Some("llama-70b"));
}

#[test]
fn the_examples_values_are_the_defaults() {
    let (example, default) =
        (Config::load(Some(Path::new(EXAMPLE)), &Default::default()).unwrap(), parse(""));
    assert_eq!(example.scrape, default.scrape);
    let values = |config: &Config| {
        let each = &config.settings;
        (
            each.windows.clone(),
            each.default_slos,
            each.stall_after,
            each.startup_grace,
            each.target_details,
            each.retention,
        )
    };
    assert_eq!(values(&example), values(&default));
    assert_eq!(example.settings.congestion[0].1, CongestionLimits::default());
}

/// The loader lists a section's keys when it meets one that is like none of them.
#[test]
fn the_example_and_the_manual_name_every_key() {
    let example = std::fs::read_to_string(EXAMPLE).unwrap();
    let manual = include_str!("../../../docs/configuration.md");
    for section in [
        "?",
        "scrape: {?}",
        "scrape: {authorization: {?}}",
        "scrape: {basic_auth: {?}}",
        "scrape: {tls_config: {?}}",
        "targets: {?}",
        "discovery: {?}",
        "discovery: {files: {?}}",
        "discovery: {dns: {?}}",
        "discovery: {kubernetes: {?}}",
        "slos: {?}",
        "exclusions: {?}",
        "history: {?}",
        "prometheus: {?}",
        "health: {?}",
        "congestion: {?}",
        "probes: {?}",
    ] {
        let error = Config::parse(&section.replace('?', "zzz: 1")).unwrap_err().0;
        let (_, keys) = error.split_once("the choices are ").expect(&error);
        for key in keys.split(", ") {
            let in_example =
                example.contains(key) || example.contains(&format!("{}:", key.trim_matches('`')));
            assert!(in_example, "config.example.yaml lacks {key}");
            assert!(manual.contains(key), "docs/configuration.md lacks {key}");
        }
    }
}

#[test]
fn an_unset_timeout_shrinks_to_fit_the_interval() {
    let timeout = |text| parse(text).scrape.timeout.as_millis();
    assert_eq!(timeout("scrape: {interval: 100ms}"), 100);
    assert_eq!(timeout("scrape: {interval: 1m}"), 4_000);
    assert_eq!(parse("scrape: {interval: 1m}").settings.scrape_interval, Duration::from_secs(60));
}

#[test]
fn scrapes_credentials_are_the_default_for_targets_but_never_for_probes() {
    let config = parse(
        "scrape: {authorization: {credentials: shared}, tls_config: {server_name: vllm}}
targets:
  - a:8000
  - {url: b:8000, basic_auth: {username: ann, password: 0012}}
  - {url: c:8000, authorization: {}, tls_config: {}}
discovery: {dns: {names: vllm}}
probes: {url: gateway:8000}",
    );
    let inline = |text: &str| Secret::Inline(text.to_owned());
    let shared =
        Credentials::Authorization { scheme: "Bearer".into(), credentials: inline("shared") };
    let own = Credentials::Basic { username: inline("ann"), password: inline("0012") };
    let credentials: Vec<_> =
        config.targets.iter().map(|each| each.access.credentials.clone()).collect();
    assert_eq!(credentials, [Some(shared), Some(own), None]);
    assert_eq!(config.targets[1].access.tls.server_name.as_deref(), Some("vllm"));
    assert_eq!(config.targets[2].access.tls, TlsConfig::default());
    assert_eq!(config.discovery[0].access, config.targets[0].access);
    assert_eq!(config.probes[0].access, Default::default());
    assert!(!format!("{config:?}").contains("shared"));
}

#[test]
fn paths_start_from_the_files_folder_and_flags_add_targets() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("prod [eu]");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("token"), "abc\r\n").unwrap();
    std::fs::write(folder.join("a.json"), "[]").unwrap();
    let text = "scrape: {authorization: {credentials_file: token}}
targets: [{url: a:8000, name: first}]
discovery: {files: {files: '*.json'}}";
    std::fs::write(folder.join("config.yaml"), text).unwrap();
    let flags = ["http://a:8000/v1".to_owned(), "b:8000".to_owned()];
    let config = Config::load(
        Some(&folder.join("config.yaml")),
        &Overrides { targets: flags.into(), ..Overrides::default() },
    )
    .unwrap();

    let names: Vec<_> = config.targets.iter().map(|each| &*each.target.name).collect();
    assert_eq!(names, ["first", "b:8000"]);
    let Some(Credentials::Authorization { credentials, .. }) =
        &config.targets[1].access.credentials
    else {
        panic!("{config:?}")
    };
    assert_eq!(credentials.reveal().unwrap(), "abc");
    let DiscoveryKind::Files(patterns) = &config.discovery[0].kind else { panic!("{config:?}") };
    let found: Vec<_> = glob::glob(patterns[0].to_str().unwrap()).unwrap().flatten().collect();
    assert_eq!(found, [folder.join("a.json")]);
}

#[test]
fn a_dns_entrys_type_follows_its_names() {
    let config = parse(
        "discovery: {dns: [{names: vllm}, {names: _vllm._tcp.llm}, {names: v6, type: aaaa, port: 81}]}",
    );
    let found = config.discovery.iter().map(|entry| match &entry.kind {
        DiscoveryKind::Dns(dns) => (&*entry.name, dns.record),
        other => panic!("{other:?}"),
    });
    let expected = [
        ("dns", DnsRecord::A { port: 8000 }),
        ("dns-2", DnsRecord::Srv),
        ("dns-3", DnsRecord::Aaaa { port: 81 }),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

/// At 30 days the page needs a burn of 14.4, which 1 / (1 - 93.06%) just passes; at 7 days, 3.36.
#[test]
fn an_objective_that_can_never_page_gets_a_warning() {
    let warnings =
        |keys: &str| parse(&format!("slos: {{name: a, indicator: errors, {keys}}}")).warnings;
    assert_eq!(
        warnings("objective: 93%"),
        [
            "config, line 1: slos: the one-hour page can never fire: it needs a burn rate over 14.4, \
          and this objective allows 14.3 at most; raise it above 93.06% or shorten the period"
        ]
    );
    assert_eq!(warnings("objective: 97%, period: 90d").len(), 1);
    for fine in ["objective: 93.06%", "objective: 93%, period: 7d", "objective: 50%, alerts: none"]
    {
        assert_eq!(warnings(fine), [""; 0], "{fine}");
    }
}

#[test]
fn what_can_have_no_effect_gets_a_warning() {
    for (text, warning) in [
        ("targets: [a:8000, 'http://a:8000/']", "targets[1]: this server is listed twice"),
        ("targets: a:8000\ngroup_by: role", "line 2: group_by: no target has the label `role`"),
        ("group_by: node", "`node` does not reach alerts"),
        ("scrape: {interval: 2m}", "the 1m window is shorter than the scrape interval"),
        ("slos: {name: a, indicator: probe_success, objective: 0.99}", "`probes` is empty"),
        ("scrape: {authorization: {credentials_file: absent}}", "cannot read absent"),
    ] {
        let warnings = parse(text).warnings;
        assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{warnings:?}");
    }
}

#[test]
fn a_threshold_that_no_client_would_wait_for_gets_a_warning() {
    let warnings = |indicator: &str, threshold: &str| {
        let keys =
            format!("name: a, objective: 99%, indicator: {indicator}, threshold: {threshold}");
        parse(&format!("slos: {{{keys}}}")).warnings.concat()
    };
    assert_eq!(
        warnings("ttft", "500m"),
        "config, line 1: slos.threshold: `500m` is so long that `ttft` will hardly ever exceed it; \
         `m` means minutes, so did you mean 500ms?"
    );
    assert!(warnings("tpot", "40 M").ends_with("did you mean 40ms?"));
    assert!(warnings("itl", "100s").ends_with("hardly ever exceed it"));
    assert!(parse("congestion: {ttft: 800m}").warnings[0].ends_with("did you mean 800ms?"));
    let goodput = "slos: {name: a, objective: 99%, indicator: goodput, limits: {tpot: 5m}}";
    assert!(parse(goodput).warnings.iter().any(|each| each.ends_with("did you mean 5ms?")));
    for (indicator, fine) in [("ttft", "500ms"), ("ttft", "2m"), ("e2e", "30m"), ("itl", "5s")] {
        assert_eq!(warnings(indicator, fine), "");
    }
}

#[test]
fn a_variable_gets_a_warning_that_shows_no_secret() {
    let warnings = |text: &str| {
        parse(&format!("scrape:\n  authorization:\n    credentials: {text}")).warnings.concat()
    };
    let place = "config, line 3: scrape.authorization.credentials";
    for text in ["${KEY}", "$(KEY)", "sk-${KEY}-hunter2", "${KEY:-hunter2}", "${env:KEY}"] {
        let warning = warnings(text);
        assert!(
            warning.starts_with(&format!("{place}: `${{KEY}}` is used as written")),
            "{warning}"
        );
        assert!(!warning.contains("hunter2"));
    }
    assert!(warnings("$HUNTER2").starts_with(&format!("{place}: this value is used as written")));
    assert_eq!(["pa$$word", "$2y$10$abc", "a${2}"].map(warnings), [""; 3]);
    let labelled = parse("targets: [{url: a:1, labels: {site: '${SITE}'}}]").warnings;
    assert!(labelled[0].contains("targets[0].labels.site: `${SITE}`"));
    let refused = Config::parse("targets: ['a:${PORT}']").unwrap_err().0;
    assert!(refused.ends_with("environment variables are not expanded"), "{refused}");
}

#[test]
fn an_slo_that_no_probe_feeds_gets_a_warning() {
    let warnings = |probes: &str, name: &str| {
        let slo = "name: a, indicator: probe_success, objective: 99%";
        parse(&format!("probes: [{probes}]\nslos: [{{{slo}, match: {{probe: {name}}}}}]")).warnings
    };
    let chat = "{name: chat, url: 'http://127.0.0.1:9'}";
    assert_eq!(warnings(chat, "ch.*"), [""; 0]);
    assert!(warnings(chat, "caht")[0].ends_with("none of the probes, which are: chat"));
    assert!(warnings("", "chat")[0].ends_with("since `probes` is empty"));
}

#[test]
fn a_no_break_space_that_turns_a_section_into_text_is_blamed_on_its_own_line() {
    for text in ["scrape:\n  interval:\u{a0}5s\n", "targets:\n  -\u{a0}127.0.0.1:9\n"] {
        let error = Config::parse(text).unwrap_err().0;
        assert!(error.contains("line 2") && error.contains("a no-break space"), "{error}");
    }
}
