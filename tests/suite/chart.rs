//! The Helm chart, as real Helm renders it and a real API server judges it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cluster::{CHART, Cluster};
use crate::support::exporter::Launch;
use crate::support::server::Vllm;
use crate::support::tools::{self, run, try_run};

fn variants() -> Vec<PathBuf> {
    let files = fs::read_dir(Path::new(CHART).join("ci")).unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(files.len() >= 4);
    files
}

fn variant(name: &str) -> PathBuf {
    Path::new(CHART).join(format!("ci/{name}-values.yaml"))
}

fn template(chart: impl AsRef<Path>, values: &Path) -> Command {
    let mut helm = tools::command("k8s/bin/helm");
    helm.args(["template", "slo", "-n", "monitoring", "-f"]).arg(values).arg(chart.as_ref());
    helm
}

fn objects(manifest: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(manifest).unwrap()
}

/// The one value that some object has at a JSON pointer.
fn only(manifest: &str, pointer: &str) -> Value {
    let objects = objects(manifest);
    let found: Vec<_> = objects.iter().filter_map(|object| object.pointer(pointer)).collect();
    assert_eq!(found.len(), 1, "{pointer}");
    found[0].clone()
}

/// Stands in for the Prometheus Operator's definitions, without their schemas.
fn define_operator_kinds(cluster: &Cluster) {
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.monitoring.coreos.com")},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true,
                    "schema": {"openAPIV3Schema": schema}}]}});
        cluster.submit("create", &definition.to_string()).unwrap();
    }
    cluster.kubectl("wait --for=condition=Established --timeout=120s crd --all");
}

fn package(folder: &Path, version: &str) -> PathBuf {
    let arguments = ["package", CHART, "--version", version, "--app-version", version, "-d"];
    run(tools::command("k8s/bin/helm").args(arguments).arg(folder));
    folder.join(format!("vllm-slo-exporter-{version}.tgz"))
}

/// Runs the real program as the rendered pod would, with other folders and another port.
fn run_as_the_pod(cluster: &Cluster, values: &Path) {
    let server = Vllm::new("llama").serve();
    let targets = format!("config.targets={{{}}}", server.url());
    let manifest = run(template(CHART, values).args(["--set", &targets]));
    let mut launch = Launch::with_args(&[])
        .file(
            "etc/vllm-slo-exporter/config.yaml",
            only(&manifest, "/data/config.yaml").as_str().unwrap(),
        )
        .file("etc/vllm-slo-exporter-web/web.yaml", "{}")
        .env("KUBECONFIG", cluster.folder().join("admin").to_str().unwrap());
    for argument in only(&manifest, "/spec/template/spec/containers/0/args").as_array().unwrap() {
        let argument = argument.as_str().unwrap().replace("=/", "=");
        let argument = argument.replace("=:10868", "=127.0.0.1:0");
        launch = launch.args(&[&argument.replace("=:4317", "=127.0.0.1:0")]);
    }
    launch.start().wait_for("the target and every discovery entry", |metrics| {
        metrics.sum("target_up", &[]) == Some(1.0)
            && !metrics.values("discovery_healthy", &[]).contains(&0.0)
    });
}

#[test]
fn the_chart_names_this_version_of_the_program() {
    let chart = fs::read_to_string(Path::new(CHART).join("Chart.yaml")).unwrap();
    assert_eq!(only(&chart, "/appVersion"), env!("CARGO_PKG_VERSION"));
}

#[test]
#[ignore = "needs helm, kubectl, kube-apiserver and etcd"]
fn an_api_server_accepts_each_variant_and_an_upgrade() {
    let cluster = Cluster::start();
    for namespace in ["monitoring", "llm", "llm-staging"] {
        cluster.kubectl(&format!("create namespace {namespace}"));
    }
    cluster.kubectl("label namespace monitoring pod-security.kubernetes.io/warn=restricted");
    define_operator_kinds(&cluster);
    let judge = |manifest: &str| {
        cluster.submit("create --dry-run=server --validate=strict --warnings-as-errors", manifest)
    };
    for values in variants() {
        run(cluster.client("helm").args(["lint", "--strict", CHART, "-f"]).arg(&values));
        judge(&run(&mut template(CHART, &values))).unwrap();
        run_as_the_pod(&cluster, &values);
    }

    // The controls: the same check refuses each kind of mistake.
    let manifest = run(&mut template(CHART, &variant("default")));
    for (right, wrong, complaint) in [
        ("containerPort: 10868", "containerPort: 99999", "between 1 and 65535"),
        ("readinessProbe", "readynessProbe", "unknown field"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
    ] {
        let refusal = judge(&manifest.replace(right, wrong)).unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
    }

    // The claims outlive an upgrade if the StatefulSet does, and it is mostly immutable.
    let install = |chart: &Path, setting: &str| {
        let mut helm = cluster.client("helm");
        helm.args(["upgrade", "--install", "slo", "-n", "monitoring", "--set", setting, "-f"]);
        run(helm.arg(variant("operator")).arg(chart));
        let set = cluster.kubectl("-n monitoring get statefulset slo-vllm-slo-exporter -o json");
        serde_json::from_str::<Value>(&set).unwrap()
    };
    let before = install(Path::new(CHART), "replicaCount=1");
    let after = install(&package(cluster.folder(), "99.0.0"), "config.scrape.interval=10s");
    assert_eq!(before["metadata"]["uid"], after["metadata"]["uid"]);
    assert_eq!(after["spec"]["volumeClaimTemplates"][0]["metadata"]["name"], "data");
    let checksum = "/spec/template/metadata/annotations/checksum~1config";
    assert_ne!(before.pointer(checksum), after.pointer(checksum));

    let account = "--as=system:serviceaccount:monitoring:slo-vllm-slo-exporter";
    for (request, is_allowed) in [
        ("list pods -n llm", true),
        ("watch pods -n llm-staging", true),
        ("list pods -n monitoring", false),
        ("list pods --all-namespaces", false),
        ("get pods -n llm", false),
        ("delete pods -n llm", false),
        ("list secrets -n llm", false),
    ] {
        let answer = cluster.try_kubectl(&format!("auth can-i {request} {account}"));
        assert_eq!(answer.is_ok(), is_allowed, "{request}: {answer:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_packaged_chart_holds_the_repositorys_rules_and_dashboard() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = run(&mut template(package(folder.path(), "1.0.0"), &variant("operator")));
    let source = |name| {
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("monitoring").join(name))
            .unwrap()
    };
    assert_eq!(only(&manifest, "/spec/groups"), only(&source("alerts.yaml"), "/groups"));
    let dashboard = only(&manifest, "/data/vllm-slo-exporter.json");
    assert_eq!(dashboard, source("dashboard.json"));
}

#[test]
#[ignore = "needs helm"]
fn the_schema_refuses_mistaken_values() {
    for setting in ["replicaCount=3", "service.port=99999", "serviceMonitor.enable=true", "imgae=x"]
    {
        let refusal = try_run(template(CHART, &variant("default")).args(["--set", setting]));
        assert!(refusal.unwrap_err().contains("schema"), "{setting}");
    }
}

#[test]
#[ignore = "needs helm"]
fn slo_files_are_mounted_beside_the_configuration_and_restart_the_pods() {
    let folder = tempfile::tempdir().unwrap();
    let slo = |name: &str| {
        format!(
            "slos: [{{name: {name}, indicator: errors, objective: 99%, description: '{{{{ x }}}}'}}]"
        )
    };
    let render = |second: &str| {
        fs::write(
            folder.path().join("values"),
            format!("sloFiles:\n  chat.yaml:\n    {}", slo("chat")),
        )
        .unwrap();
        fs::write(folder.path().join("text"), format!("  # Ours.\n{}", slo(second))).unwrap();
        let from_file = format!("sloFiles.batch={}", folder.path().join("text").display());
        run(template(CHART, &folder.path().join("values")).args(["--set-file", &from_file]))
    };
    let manifest = render("batch");
    for (name, text) in only(&manifest, "/data").as_object().unwrap() {
        fs::write(folder.path().join(name), text.as_str().unwrap()).unwrap();
    }
    let slos = vllm_slo_exporter::config::Config::load(
        Some(&folder.path().join("config.yaml")),
        &Default::default(),
    )
    .unwrap()
    .settings
    .slos;
    assert_eq!(slos.iter().map(|slo| &slo.name).collect::<Vec<_>>(), ["batch", "chat"]);
    assert_eq!(slos[0].description.as_deref(), Some("{{ x }}"));
    let checksum = "/spec/template/metadata/annotations/checksum~1config";
    assert_ne!(only(&manifest, checksum), only(&render("other"), checksum));
}

#[test]
#[ignore = "needs helm"]
fn without_pod_discovery_there_is_no_role_and_no_token() {
    let manifest =
        run(template(CHART, &variant("static"))
            .args(["--set", "prometheusUrl=http://prometheus:9090"]));
    assert!(manifest.contains("--prometheus.url=http://prometheus:9090"));
    assert!(!manifest.contains("rbac.authorization.k8s.io"));
    assert_eq!(only(&manifest, "/spec/template/spec/automountServiceAccountToken"), false);
}

#[test]
#[ignore = "needs helm"]
fn each_replica_takes_spans_at_a_service_of_its_own() {
    assert!(!run(&mut template(CHART, &variant("default"))).contains("name: otlp"));
    let manifest = run(template(CHART, &variant("operator")).args(["--set", "otlp.port=4318"]));
    let route = |service: &Value| {
        let pod = service.pointer("/spec/selector/statefulset.kubernetes.io~1pod-name")?;
        Some(json!([service["metadata"]["name"], service["spec"]["ports"][0]["port"], pod]))
    };
    assert_eq!(
        objects(&manifest).iter().filter_map(route).collect::<Value>(),
        json!([
            ["slo-vllm-slo-exporter-otlp", 4318, "slo-vllm-slo-exporter-0"],
            ["slo-vllm-slo-exporter-otlp-1", 4318, "slo-vllm-slo-exporter-1"],
        ])
    );
    let port = only(&manifest, "/spec/template/spec/containers/0/ports/1");
    assert_eq!(port, json!({"name": "otlp", "containerPort": 4317}));
}
