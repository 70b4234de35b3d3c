//! A DNS server on loopback whose answers a test sets. It writes the bytes of RFC 1035 itself.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use tokio::net::UdpSocket;
use tokio::task::JoinSet;

#[derive(Clone)]
pub enum Answer {
    Addresses(&'static [&'static str]),
    Services(&'static [(&'static str, u16)]),
    NoSuchName,
    /// As from a server that neither holds the zone nor looks it up: "ask the root servers".
    Referral,
    ServerFailure,
    Silence,
}

pub struct DnsServer {
    pub address: SocketAddr,
    zone: Arc<Mutex<HashMap<String, Answer>>>,
    _task: JoinSet<()>,
}

impl DnsServer {
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        let zone = Arc::new(Mutex::new(HashMap::new()));
        let served = zone.clone();
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut query = [0; 1500];
            while let Ok((length, client)) = socket.recv_from(&mut query).await {
                let reply = reply(&query[..length], &served.lock().unwrap());
                if let Some(reply) = reply {
                    let _ = socket.send_to(&reply, client).await;
                }
            }
        });
        Self { address, zone, _task: task }
    }

    /// A name that was never set gets no reply.
    pub fn set(&self, name: &str, answer: Answer) {
        self.zone.lock().unwrap().insert(name.to_owned(), answer);
    }
}

fn reply(query: &[u8], zone: &HashMap<String, Answer>) -> Option<Vec<u8>> {
    let (mut labels, mut at) = (Vec::new(), 12);
    while query[at] > 0 {
        let end = at + 1 + usize::from(query[at]);
        labels.push(String::from_utf8_lossy(&query[at + 1..end]).to_lowercase());
        at = end;
    }
    let (code, mut records) = match zone.get(&labels.join("."))? {
        Answer::Addresses(addresses) => (0, addresses.iter().copied().map(address).collect()),
        Answer::Services(services) => (0, services.iter().copied().map(service).collect()),
        Answer::NoSuchName => (3, Vec::new()),
        Answer::ServerFailure => (2, Vec::new()),
        Answer::Silence => return None,
        Answer::Referral => return Some(referral(&query[..at + 5])),
    };
    records.retain(|(kind, _)| *kind == query[at + 2]);
    let mut reply = query[..at + 5].to_vec();
    reply[2..12].copy_from_slice(&[0x85, 0x80 | code, 0, 1, 0, records.len() as u8, 0, 0, 0, 0]);
    for (kind, data) in records {
        // The question's name, class IN, and a lifetime of an hour, which a refresh must not heed.
        reply.extend([0xc0, 12, 0, kind, 0, 1, 0, 0, 0x0e, 0x10, 0, data.len() as u8]);
        reply.extend(data);
    }
    Some(reply)
}

fn referral(question: &[u8]) -> Vec<u8> {
    let mut reply = question.to_vec();
    reply[2..12].copy_from_slice(&[0x81, 0, 0, 1, 0, 0, 0, 1, 0, 0]);
    reply.extend(b"\0\0\x02\0\x01\0\0\x0e\x10\0\x09\x02ns\x04test\0");
    reply
}

fn address(text: &str) -> (u8, Vec<u8>) {
    match text.parse().unwrap() {
        IpAddr::V4(address) => (1, address.octets().into()),
        IpAddr::V6(address) => (28, address.octets().into()),
    }
}

fn service((host, port): (&str, u16)) -> (u8, Vec<u8>) {
    let mut data = [[0, 0], [0, 0], port.to_be_bytes()].concat();
    for label in host.split('.').filter(|label| !label.is_empty()) {
        data.push(label.len() as u8);
        data.extend(label.bytes());
    }
    data.push(0);
    (33, data)
}
