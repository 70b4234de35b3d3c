//! A real Kubernetes API server on loopback. No kubelet or controller runs, so tests play their part.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::tools::{self, Service};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/helm/vllm-slo-exporter");
const ADMIN_TOKEN: &str = "admin-token";

pub struct Cluster {
    api_server: Option<Service>,
    _etcd: Service,
    etcd_url: String,
    port: u16,
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listeners = [(); 3].map(|()| free_port());
        let [port, client, peer] = listeners.map(|each| each.local_addr().unwrap().port());
        let etcd_url = format!("http://127.0.0.1:{client}");
        let mut etcd = tools::command("trixie/usr/bin/etcd");
        etcd.current_dir(&folder).args(["--data-dir=etcd", "--unsafe-no-fsync"]).args([
            format!("--listen-client-urls={etcd_url}"),
            format!("--advertise-client-urls={etcd_url}"),
            format!("--listen-peer-urls=http://127.0.0.1:{peer}"),
        ]);
        let etcd = Service::start(&mut etcd, folder.path());

        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        for (name, text) in [
            ("server.crt", identity.cert.pem()),
            ("server.key", identity.signing_key.serialize_pem()),
            ("tokens.csv", format!("{ADMIN_TOKEN},admin,1,system:masters\n")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut cluster = Self { api_server: None, _etcd: etcd, etcd_url, port, folder };
        cluster.write_kubeconfig("admin", ADMIN_TOKEN, "default");
        cluster.start_api_server();
        cluster
    }

    pub fn start_api_server(&mut self) {
        let mut command = tools::command("k8s/bin/kube-apiserver");
        command.current_dir(&self.folder).args([
            &format!("--etcd-servers={}", self.etcd_url),
            &format!("--secure-port={}", self.port),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--service-account-issuer=test",
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
        ]);
        let mut server = Service::start(&mut command, self.folder.path());
        server.wait_until(|| self.try_kubectl("get --raw /readyz").is_ok());
        self.api_server = Some(server);
    }

    pub fn kill_api_server(&mut self) {
        self.api_server = None;
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `helm` or `kubectl`, as this cluster's administrator.
    pub fn client(&self, program: &str) -> Command {
        let mut command = tools::command(&format!("k8s/bin/{program}"));
        command.env("KUBECONFIG", self.folder().join("admin")).env("HOME", self.folder());
        command
    }

    /// Runs `kubectl` with arguments that hold no spaces.
    pub fn try_kubectl(&self, arguments: &str) -> Result<String, String> {
        tools::try_run(self.client("kubectl").args(arguments.split(' ')))
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        tools::run(self.client("kubectl").args(arguments.split(' ')))
    }

    /// Runs `kubectl` on a manifest.
    pub fn submit(&self, arguments: &str, manifest: &str) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new_in(self.folder()).unwrap();
        fs::write(&file, manifest).unwrap();
        tools::try_run(self.client("kubectl").args(arguments.split(' ')).arg("-f").arg(file.path()))
    }

    /// Creates a pod that is bound to a node, so that deleting it leaves it terminating.
    pub fn create_pod(&self, namespace: &str, name: &str, labels: &Value, port: u16) {
        let pod = json!({"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": name, "namespace": namespace, "labels": labels},
            "spec": {"nodeName": "gpu", "containers": [{"name": "vllm", "image": "vllm",
                "ports": [{"name": "http", "containerPort": port}]}]}});
        self.submit("create --validate=false", &pod.to_string()).unwrap();
    }

    /// Reports a pod's phase and its loopback address, as its kubelet would. It is never Ready.
    pub fn set_status(&self, namespace: &str, pod: &str, phase: &str) {
        let patch = json!({"status": {"phase": phase, "podIP": "127.0.0.1",
            "podIPs": [{"ip": "127.0.0.1"}], "conditions": [{"type": "Ready", "status": "False"}]}});
        self.kubectl(&format!("-n {namespace} patch pod {pod} --subresource=status -p {patch}"));
    }

    /// A kubeconfig with a service account's own token and namespace.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let token = self.kubectl(&format!("-n {namespace} create token {account}"));
        self.write_kubeconfig(&format!("{namespace}-{account}"), token.trim(), namespace)
    }

    fn write_kubeconfig(&self, name: &str, token: &str, namespace: &str) -> PathBuf {
        let config = json!({"apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": format!("https://127.0.0.1:{}", self.port),
                "certificate-authority": self.folder().join("server.crt")}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test",
                "context": {"cluster": "test", "user": "test", "namespace": namespace}}]});
        let path = self.folder().join(name);
        fs::write(&path, config.to_string()).unwrap();
        path
    }
}

/// One below those that the kernel hands out, so that nothing takes it during a restart.
fn free_port() -> TcpListener {
    (0..100)
        .find_map(|_| TcpListener::bind(("127.0.0.1", fastrand::u16(20_000..32_000))).ok())
        .unwrap()
}
