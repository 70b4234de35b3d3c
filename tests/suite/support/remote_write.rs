//! A real Prometheus or VictoriaMetrics on loopback, loaded with a history through remote write.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use prost::Message;
use tempfile::TempDir;

use super::http;
use super::tools::{self, Service};

pub const PROMETHEUS_2: &str = "trixie/usr/bin/prometheus";
pub const PROMETHEUS_3: &str = "forky/usr/bin/prometheus";
pub const VICTORIA_METRICS: &str = "forky/usr/bin/victoria-metrics";

#[derive(Clone, PartialEq, Message)]
struct WriteRequest {
    #[prost(message, repeated, tag = "1")]
    series: Vec<Series>,
}

#[derive(Clone, PartialEq, Message)]
struct Series {
    #[prost(message, repeated, tag = "1")]
    labels: Vec<Label>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
}

#[derive(Clone, PartialEq, Message)]
struct Label {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Clone, PartialEq, Message)]
struct Sample {
    #[prost(double, tag = "1")]
    value: f64,
    #[prost(int64, tag = "2")]
    millis: i64,
}

/// Scrapes that lie within half an hour, since Prometheus refuses what is much older than its newest.
#[derive(Default)]
pub struct Batch(BTreeMap<String, BTreeMap<String, Vec<Sample>>>);

impl Batch {
    /// `target` is its labels, as between braces. Without a page, the scrape failed.
    pub fn scrape(&mut self, target: &str, seconds: f64, page: Option<&str>) {
        let (all, up) = (
            self.0.entry(target.to_owned()).or_default(),
            format!("up {}", u8::from(page.is_some())),
        );
        for line in page
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.starts_with('#'))
            .chain([up.as_str()])
        {
            let (series, value) = line.rsplit_once(' ').unwrap();
            let sample =
                Sample { value: value.parse().unwrap(), millis: (seconds * 1e3).round() as i64 };
            match all.get_mut(series) {
                Some(samples) => samples.push(sample),
                None => drop(all.insert(series.to_owned(), vec![sample])),
            }
        }
    }

    /// The body of a request.
    pub fn encode(self) -> Vec<u8> {
        let mut request = WriteRequest::default();
        for (target, all) in self.0 {
            for (series, samples) in all {
                let (name, own) =
                    series.trim_end_matches('}').split_once('{').unwrap_or((&series, ""));
                let pairs = [own, &target]
                    .into_iter()
                    .flat_map(|text| text.split(','))
                    .filter_map(|pair| pair.split_once('='));
                let labels: BTreeMap<&str, &str> = pairs
                    .map(|(name, value)| (name, value.trim_matches('"')))
                    .chain([("__name__", name)])
                    .collect();
                let labels = labels
                    .into_iter()
                    .map(|(name, value)| Label { name: name.into(), value: value.into() })
                    .collect();
                request.series.push(Series { labels, samples });
            }
        }
        // Snappy's format, with all of it as one literal.
        let (plain, mut body) = (request.encode_to_vec(), Vec::new());
        prost::encode_length_delimiter(plain.len(), &mut body).unwrap();
        if let Some(length) = (plain.len() as u32).checked_sub(1) {
            body.extend([63 << 2].into_iter().chain(length.to_le_bytes()));
        }
        [body, plain].concat()
    }
}

pub struct Database {
    pub address: String,
    pub service: Service,
    program: &'static str,
    _folder: TempDir,
}

impl Database {
    pub fn start(program: &'static str, flags: &[&str]) -> Self {
        Self::scraping(program, flags, "{}")
    }

    pub fn scraping(program: &'static str, flags: &[&str], config: &str) -> Self {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), tools::command(program));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        std::fs::write(folder.path().join("config.yml"), config).unwrap();
        command.current_dir(&folder).args(flags);
        if program == VICTORIA_METRICS {
            command.args([
                "-retentionPeriod=2y",
                "-storageDataPath=data",
                "-httpListenAddr",
                &address,
            ]);
        } else {
            command.args([
                "--config.file=config.yml",
                "--storage.tsdb.path=data",
                "--storage.tsdb.retention.time=2y",
                // Loading a day in seconds would set off compactions while the test reads.
                "--storage.tsdb.min-block-duration=60d",
                "--storage.tsdb.max-block-duration=60d",
            ]);
            command.args(["--web.enable-remote-write-receiver", "--web.listen-address", &address]);
        }
        let mut service = Service::start(&mut command, folder.path());
        service.wait_until(|| {
            http::request(&address, "GET", "/-/ready", &[]).is_ok_and(|reply| reply.status == 200)
        });
        Self { address, service, program, _folder: folder }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn write(&self, body: &[u8]) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let headers = "Content-Encoding: snappy\r\nContent-Type: application/x-protobuf";
        write!(
            stream,
            "POST /api/v1/write HTTP/1.0\r\n{headers}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        )
        .unwrap();
        stream.write_all(body).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply[9..].starts_with("20"), "{reply}");
    }

    /// Waits until so many samples of `up` can be queried, which in VictoriaMetrics takes a moment.
    pub fn wait_for_scrapes(&mut self, count: usize) {
        let query =
            "/api/v1/query?nocache=1&latency_offset=1ms&query=sum(count_over_time(up[400d]))";
        self.service.wait_until(|| {
            if self.program == VICTORIA_METRICS {
                http::request(&self.address, "GET", "/internal/force_flush", &[]).unwrap();
            }
            let found = http::request(&self.address, "GET", query, &[]).unwrap().json();
            found["data"]["result"][0]["value"][1].as_str() == Some(&count.to_string())
        });
    }
}
