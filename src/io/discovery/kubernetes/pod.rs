//! The few fields of a pod that discovery reads.

use std::net::IpAddr;

use serde::Deserialize;

use crate::config::PodPort;
use crate::core::labels::Labels;
use crate::core::time::Time;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    pub resource_version: String,
    deletion_timestamp: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    containers: Vec<Container>,
    /// A sidecar is an init container that keeps running.
    init_containers: Vec<Container>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Container {
    ports: Vec<Port>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    name: String,
    container_port: u16,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
    #[serde(rename = "podIP")]
    pod_ip: String,
}

impl Pod {
    /// The target's name, which does not change when the pod gets its address.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.metadata.namespace, self.metadata.name)
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.status.pod_ip.parse().ok()
    }

    pub fn port(&self, wanted: &PodPort) -> Option<u16> {
        match wanted {
            PodPort::Number(number) => Some(*number),
            PodPort::Name(name) => (self.spec.containers.iter().chain(&self.spec.init_containers))
                .flat_map(|container| &container.ports)
                .find(|port| port.name == *name)
                .map(|port| port.container_port),
        }
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// When its grace period ends.
    pub fn deadline(&self) -> Option<Time> {
        let time: jiff::Timestamp = self.metadata.deletion_timestamp.as_ref()?.parse().ok()?;
        Some(Time::from_millis(time.as_millisecond()))
    }

    /// A finished pod still shows its address, which another pod may have by now.
    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }
}
