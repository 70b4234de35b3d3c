//! The pods of one namespace, as targets.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use super::pod::Pod;
use crate::config::{DiscoveryEntry, Endpoint, KubernetesDiscovery, PodPort};
use crate::core::labels::Labels;
use crate::core::target::{Phase, Target};
use crate::io::discovery::address::endpoint;
use crate::io::discovery::findings::Reading;

pub struct Roster<'a> {
    entry: &'a DiscoveryEntry,
    settings: &'a KubernetesDiscovery,
    /// By name; `None` for a pod that lacks the named port.
    pods: BTreeMap<String, Option<Arc<Endpoint>>>,
}

impl<'a> Roster<'a> {
    pub fn new(entry: &'a DiscoveryEntry, settings: &'a KubernetesDiscovery) -> Self {
        Self { entry, settings, pods: BTreeMap::new() }
    }

    pub fn clear(&mut self) {
        self.pods.clear();
    }

    /// Returns whether the targets changed, which most updates of a pod leave alone.
    pub fn put(&mut self, pod: &Pod) -> bool {
        if pod.is_finished() || pod.is_being_deleted() && pod.address().is_none() {
            return self.remove(pod);
        }
        let endpoint = self.endpoint(pod).map(Arc::new);
        self.pods.insert(pod.full_name(), endpoint.clone()) != Some(endpoint)
    }

    pub fn remove(&mut self, pod: &Pod) -> bool {
        self.pods.remove(&pod.full_name()).is_some()
    }

    pub fn reading(&self) -> Reading {
        let mut endpoints: Vec<_> = self.pods.values().flatten().cloned().collect();
        // Where a new pod has the address of one that is going, the new one must win.
        endpoints.sort_by_key(|endpoint| endpoint.target.phase.is_terminating());
        // Workers without the port are normal beside a leader. All of them without is a mistake.
        let error = match (&self.settings.port, self.pods.keys().next()) {
            (PodPort::Name(port), Some(pod)) if endpoints.is_empty() => {
                Some(format!("no selected pod, such as {pod}, has a port named {port:?}"))
            }
            _ => None,
        };
        Reading { endpoints: Some(endpoints), error }
    }

    fn endpoint(&self, pod: &Pod) -> Option<Endpoint> {
        let (name, port) = (pod.full_name(), pod.port(&self.settings.port)?);
        let (id, phase) = match pod.address() {
            Some(address) => (
                endpoint(self.entry, &SocketAddr::new(address, port).to_string()).ok()?.target.id,
                if pod.is_being_deleted() {
                    Phase::Terminating { deadline: pod.deadline() }
                } else {
                    Phase::Running
                },
            ),
            None => (format!("pod:{name}:{port}{}", self.entry.path).into(), Phase::Pending),
        };
        let mut labels = Labels::clone(&self.entry.labels);
        for (ours, theirs) in &self.settings.pod_labels {
            if let Some(value) = pod.metadata.labels.get(theirs).filter(|value| !value.is_empty()) {
                labels.insert(ours.clone(), value.clone());
            }
        }
        labels.insert(self.settings.namespace_label.clone(), pod.metadata.namespace.clone());
        let target = Target { id, name: name.into(), labels: labels.into(), source: None, phase };
        Some(Endpoint { url: target.id.clone(), target, access: self.entry.access.clone() })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::{Config, DiscoveryKind};

    fn with_roster(port: &str, test: impl FnOnce(Roster<'_>)) {
        let text =
            format!("discovery: {{kubernetes: {{port: {port}, pod_labels: {{role: a/b}}}}}}");
        let entry = Config::parse(&text).unwrap().discovery.remove(0);
        let DiscoveryKind::Kubernetes(settings) = &entry.kind else { unreachable!() };
        test(Roster::new(&entry, settings));
    }

    fn pod(name: &str, deleted: Option<&str>, status: Value) -> Pod {
        let pod = json!({
            "metadata": {"name": name, "namespace": "llm", "deletionTimestamp": deleted,
                "labels": {"a/b": "decode", "app": "vllm"}},
            "spec": {"containers": [{}, {"ports": [{"containerPort": 1}]}],
                "initContainers": [{"ports": [{"name": "http", "containerPort": 8200}]}]},
            "status": status});
        serde_json::from_value(pod).unwrap()
    }

    fn targets(roster: &Roster<'_>) -> Vec<String> {
        let targets =
            roster.reading().endpoints.unwrap().into_iter().map(|each| each.target.clone());
        targets.map(|each| format!("{} {:?} {}", each.name, each.phase, each.id)).collect()
    }

    #[test]
    fn a_pod_keeps_its_name_from_pending_to_its_end() {
        with_roster("http", |mut roster| {
            let running = json!({"phase": "Running", "podIP": "fd00::7"});
            assert!(roster.put(&pod("a", None, json!({"phase": "Pending"}))));
            assert_eq!(targets(&roster), ["llm/a Pending pod:llm/a:8200/metrics"]);
            assert!(roster.put(&pod("a", None, running.clone())));
            assert!(!roster.put(&pod("a", None, running.clone())));
            assert_eq!(targets(&roster), ["llm/a Running http://[fd00::7]:8200/metrics"]);
            let labels = &roster.reading().endpoints.unwrap()[0].target.labels;
            assert_eq!(json!(labels), json!({"kube_namespace": "llm", "role": "decode"}));
            assert!(roster.put(&pod("a", Some("1970-01-01T00:01:00Z"), running)));
            let phase = "Terminating { deadline: Some(Time(60000)) }";
            assert_eq!(targets(&roster), [format!("llm/a {phase} http://[fd00::7]:8200/metrics")]);
            assert!(roster.put(&pod("a", None, json!({"phase": "Failed", "podIP": "fd00::7"}))));
            assert_eq!(roster.reading(), Ok(Vec::new()).into());
        });
    }

    #[test]
    fn a_new_pod_comes_before_the_one_whose_address_it_took() {
        with_roster("8000", |mut roster| {
            roster.put(&pod("a", Some("now"), json!({"podIP": "10.0.0.1"})));
            roster.put(&pod("b", None, json!({"podIP": "10.0.0.1"})));
            assert_eq!(targets(&roster)[0], "llm/b Running http://10.0.0.1:8000/metrics");
        });
    }

    #[test]
    fn a_port_name_that_no_pod_has_is_an_error() {
        with_roster("metrics", |mut roster| {
            roster.put(&pod("a", None, json!({"podIP": "10.0.0.1"})));
            assert!(roster.reading().error.unwrap().contains("has a port named \"metrics\""));
        });
    }
}
