//! The real exporter following pods: on a real API server, and on one that misbehaves to order.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::cluster::{CHART, Cluster};
use crate::support::exporter::{Exporter, Launch, Metrics};
use crate::support::server::{Reply, Server, Vllm};
use crate::support::tools::run;

const RELEASE: &str = "vllm-slo-exporter";
const CONFIG: &str = r#"config={"scrape": {"interval": "1s"}, "discovery": {"kubernetes":
    [{"selector": "app=vllm", "port": "http", "pod_labels": {"model_name": "model"}}]}}"#;

/// Installs the chart, and starts the exporter with the chart's configuration and account.
fn install(cluster: &Cluster, namespace: &str, startup_grace: &str) -> Exporter {
    let grace = format!("config.health.startup_grace={startup_grace}");
    let mut helm = cluster.client("helm");
    helm.args(["install", RELEASE, CHART, "--create-namespace", "-n", namespace]);
    run(helm.args(["--set-json", CONFIG, "--set", &grace]));
    let config =
        format!(r"-n {namespace} get configmap {RELEASE} -o jsonpath={{.data.config\.yaml}}");
    let exporter = Launch::with_config(&cluster.kubectl(&config))
        .env("KUBECONFIG", cluster.kubeconfig_of(namespace, RELEASE).to_str().unwrap())
        .start();
    exporter.wait_for_log("discovery is working");
    exporter
}

/// A vLLM server that hangs up on every request while it is off.
struct Pod {
    server: Server,
    is_on: Arc<AtomicBool>,
}

impl Pod {
    /// A pod that is pending and off.
    fn create(cluster: &Cluster, namespace: &str, name: &str, app: &str) -> Self {
        let is_on = Arc::new(AtomicBool::new(false));
        let (switch, vllm) = (is_on.clone(), Vllm::new("llama"));
        let server = Server::start(move |_| match switch.load(SeqCst) {
            true => Reply::page(vllm.page()),
            false => Reply::raw(|_| Ok(())),
        });
        let port = server.address().rsplit(':').next().unwrap().parse().unwrap();
        cluster.create_pod(namespace, name, &json!({"app": app, "model": "llama"}), port);
        Self { server, is_on }
    }

    fn serving(cluster: &Cluster, namespace: &str, name: &str, app: &str) -> Self {
        let pod = Self::create(cluster, namespace, name, app);
        pod.is_on.store(true, SeqCst);
        cluster.set_status(namespace, name, "Running");
        pod
    }
}

/// Waits until there are just these targets, in these states.
#[track_caller]
fn wait_for_targets(exporter: &Exporter, targets: &[(&str, &str)]) {
    exporter.wait_for(&format!("{targets:?}"), |metrics| {
        let has = |(target, state): &(&str, &str)| {
            metrics.sum("target_state", &[("target", target), ("state", state)]) == Some(1.0)
        };
        metrics.values("target_state", &[]).len() == targets.len() && targets.iter().all(has)
    });
}

/// Lets three more seconds be watched, and gives all the seconds that have been bad.
#[track_caller]
fn bad_seconds(exporter: &Exporter) -> f64 {
    let labels = [("slo", "availability"), ("model_name", "llama")];
    let watched = |metrics: &Metrics| metrics.sum("events_total", &labels).unwrap_or(0.0);
    let wanted = watched(&exporter.metrics()) + 3.0;
    let metrics = exporter.wait_for("three more seconds", |metrics| watched(metrics) >= wanted);
    metrics.sum("bad_events_total", &labels).unwrap()
}

#[test]
#[ignore = "needs helm, kubectl, kube-apiserver and etcd"]
fn with_the_charts_permissions_pods_are_followed_across_a_restart() {
    let mut cluster = Cluster::start();
    let exporter = install(&cluster, "llm", "1h");
    let _ignored = [("llm", "web"), ("default", "vllm")]
        .map(|(namespace, app)| Pod::serving(&cluster, namespace, "other", app));
    let _first = ["a", "b"].map(|name| Pod::serving(&cluster, "llm", name, "vllm"));
    wait_for_targets(&exporter, &[("llm/a", "up"), ("llm/b", "up")]);
    exporter.wait_for_value("targets", &[("pool", "llama/llm"), ("state", "up")], 2.0);
    cluster.kubectl("-n llm delete pod a --force --grace-period=0");
    wait_for_targets(&exporter, &[("llm/b", "up")]);

    cluster.kill_api_server();
    exporter.wait_for_value("discovery_healthy", &[], 0.0);
    wait_for_targets(&exporter, &[("llm/b", "up")]);
    cluster.start_api_server();
    exporter.wait_for_value("discovery_healthy", &[], 1.0);

    let _later = ["c", "d"].map(|name| Pod::serving(&cluster, "llm", name, "vllm"));
    wait_for_targets(&exporter, &[("llm/b", "up"), ("llm/c", "up"), ("llm/d", "up")]);
    cluster.kubectl("-n llm label pod b app=quarantined --overwrite");
    cluster.set_status("llm", "c", "Failed");
    wait_for_targets(&exporter, &[("llm/d", "up")]);
    assert_eq!(bad_seconds(&exporter), 0.0);

    // The chart granted nothing in this namespace.
    assert!(exporter.reload("discovery: {kubernetes: {namespaces: [default]}}"));
    exporter.wait_for_value("discovery_healthy", &[], 0.0);
    exporter.wait_for_log("answered 403");
    wait_for_targets(&exporter, &[("llm/d", "up")]);
}

#[test]
#[ignore = "needs helm, kubectl, kube-apiserver and etcd"]
fn a_slow_start_and_a_scale_to_zero_burn_nothing_but_a_crash_loop_does() {
    let cluster = Cluster::start();
    let exporter = install(&cluster, "llm", "1h");
    let pod = Pod::create(&cluster, "llm", "a", "vllm");
    wait_for_targets(&exporter, &[("llm/a", "starting")]);
    assert_eq!(bad_seconds(&exporter), 0.0, "pending");
    cluster.set_status("llm", "a", "Running");
    pod.server.wait_for_more_requests(2);
    wait_for_targets(&exporter, &[("llm/a", "starting")]);
    assert_eq!(bad_seconds(&exporter), 0.0, "loading");
    pod.is_on.store(true, SeqCst);
    wait_for_targets(&exporter, &[("llm/a", "up")]);

    // Events keep their order, so once the marker shows, the deletion has been seen.
    cluster.kubectl("-n llm delete pod a --wait=false");
    let _marker = Pod::create(&cluster, "llm", "marker", "vllm");
    wait_for_targets(&exporter, &[("llm/a", "up"), ("llm/marker", "starting")]);
    cluster.kubectl("-n llm delete pod marker --wait=false");
    pod.is_on.store(false, SeqCst);
    wait_for_targets(&exporter, &[("llm/a", "draining")]);
    assert_eq!(bad_seconds(&exporter), 0.0, "draining");
    cluster.kubectl("-n llm delete pod a --force --grace-period=0");
    wait_for_targets(&exporter, &[]);
    assert_eq!(bad_seconds(&exporter), 0.0, "scaled to zero");

    let exporter = install(&cluster, "crashing", "2s");
    let _pod = Pod::create(&cluster, "crashing", "a", "vllm");
    cluster.set_status("crashing", "a", "Running");
    wait_for_targets(&exporter, &[("crashing/a", "down")]);
    assert!(bad_seconds(&exporter) >= 2.0);
}

fn follow(api: &Server) -> Exporter {
    following(api).start()
}

fn following(api: &Server) -> Launch {
    let kubeconfig = json!({"current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": api.url()}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "llm"}}]});
    let launch = Launch::with_config("discovery: {kubernetes: {selector: app=vllm}}");
    launch.file("kubeconfig", kubeconfig.to_string()).env("KUBECONFIG", "kubeconfig")
}

fn pending(name: &str, version: &str) -> Value {
    json!({"metadata": {"name": name, "namespace": "llm", "resourceVersion": version}})
}

fn list(pod: &str, version: &str, next_page: &str) -> Reply {
    let metadata = json!({"resourceVersion": version, "continue": next_page});
    Reply::page(json!({"metadata": metadata, "items": [pending(pod, "1")]}).to_string())
}

fn event(kind: &str, object: &Value) -> Reply {
    Reply::page(format!("{}\n", json!({"type": kind, "object": object})))
}

#[test]
fn a_watch_resumes_where_it_ended_and_an_expired_one_is_no_failure() {
    let lists = AtomicUsize::new(0);
    let api = Server::start(move |request| {
        let has = |text| request.path.contains(text);
        if has("resourceVersion=10") {
            event("ADDED", &pending("c", "11"))
        } else if has("resourceVersion=11") {
            event("ERROR", &json!({"kind": "Status", "code": 410, "reason": "Expired"}))
        } else if has("watch=true") {
            Reply::page("")
        } else if has("continue=more") {
            list("b", "10", "")
        } else if lists.fetch_add(1, SeqCst) == 0 {
            list("a", "10", "more")
        } else {
            list("d", "20", "")
        }
    });
    let exporter = follow(&api);
    wait_for_targets(&exporter, &[("llm/d", "starting")]);
    assert!(api.requests()[0].path.starts_with("/api/v1/namespaces/llm/pods?"));
    assert!(api.requests()[3].path.ends_with("resourceVersion=11"), "{:?}", api.requests());
    assert!(!exporter.log().contains("discovery is failing"));
}

#[test]
fn a_forbidden_watch_fails_steadily_and_clears_without_any_event() {
    let is_allowed = Arc::new(AtomicBool::new(false));
    let switch = is_allowed.clone();
    let api = Server::start(move |request| match request.path.contains("watch=true") {
        true if switch.load(SeqCst) => Reply::page(""),
        true => Reply::status(403),
        false => list("a", "10", ""),
    });
    let exporter = follow(&api);
    wait_for_targets(&exporter, &[("llm/a", "starting")]);
    api.wait_for_more_requests(2);
    exporter.wait_for_value("discovery_healthy", &[], 0.0);
    assert_eq!(exporter.log().matches("answered 403").count(), 1);
    assert!(!exporter.log().contains("discovery is working"));
    is_allowed.store(true, SeqCst);
    exporter.wait_for_value("discovery_healthy", &[], 1.0);
}

#[test]
fn a_kubeconfigs_server_is_reached_through_the_proxy_unless_no_proxy_names_it() {
    let api = Server::start(|request| match request.path.contains("watch=true") {
        true => Reply::page(""),
        false => list("a", "10", ""),
    });
    let proxy = Server::start(|_| Reply::status(403));
    let launch = |exempt| following(&api).env("HTTPS_PROXY", &proxy.url()).env("NO_PROXY", exempt);
    for exempt in ["127.0.0.1", ".internal.test, 127.0.0.0/8"] {
        wait_for_targets(&launch(exempt).start(), &[("llm/a", "starting")]);
    }
    launch("127.0.0.1,")
        .start()
        .wait_for_log("NO_PROXY is not valid: comma-separated value is empty");
    assert_eq!(proxy.connections(), 0);
    launch(".internal.test").start().wait_for_log("discovery is failing");
    let asked = &proxy.requests()[0];
    assert_eq!((&*asked.method, &asked.path), ("CONNECT", &api.address()));
}
