//! Prometheus as a source, through the real binary.

mod backfill;
mod engines;
mod following;
mod history;
mod refusals;

use std::process::Command;

use crate::support::exporter::BINARY;
use crate::support::server::{Reply, Request, Server};

/// The exit code, and all that it printed.
fn run(arguments: &str, url: &str, config: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.yaml"), config).unwrap();
    let mut command = Command::new(BINARY);
    command.args(arguments.split(' ')).args([
        "--prometheus.url",
        url,
        "--config.file",
        "config.yaml",
    ]);
    let output = command.current_dir(&folder).output().unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1, "it stored something");
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn first_json(output: &str) -> serde_json::Value {
    serde_json::from_str(output.lines().next().unwrap_or_default())
        .unwrap_or_else(|_| panic!("{output}"))
}

fn answer(status: u16, body: &str) -> Reply {
    Reply::Whole { status, headers: String::new(), body: body.into() }
}

/// Passes each request on, unless `instead` has a reply for it.
fn proxy(
    address: &str,
    instead: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
) -> Server {
    let address = address.to_owned();
    Server::start(move |request| {
        instead(request).unwrap_or_else(|| {
            let (Request { method, path, body, .. }, address) = (request.clone(), address.clone());
            Reply::raw(move |out| {
                use std::io::Write;
                let mut stream = std::net::TcpStream::connect(address)?;
                let kind = "Content-Type: application/x-www-form-urlencoded";
                write!(
                    stream,
                    "{method} {path} HTTP/1.0\r\n{kind}\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                )?;
                stream.write_all(&body)?;
                std::io::copy(&mut stream, out).map(drop)
            })
        })
    })
}
