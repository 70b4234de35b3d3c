//! The least that any watcher can cost: it fetches each page over a bare socket, and drops it.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, interval_at};
use vllm_slo_exporter::io::scrape::SLOT;

use super::Watcher;
use crate::SCRAPE_INTERVAL;
use crate::fleet::Fleet;

const TARGETS: &str = "targets.json";

static FAILED: AtomicU64 = AtomicU64::new(0);
thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 128 << 10]);
}

pub fn prepare(fleet: &Fleet, folder: &Path, address: SocketAddr) -> Result<Vec<String>> {
    std::fs::create_dir(folder.join(Watcher::DATA))?;
    std::fs::write(folder.join(TARGETS), serde_json::to_string(&fleet.addresses)?)?;
    Ok(vec![format!("--floor={address}")])
}

/// Answers any request at `own` with its count of failed scrapes.
pub async fn run(own: SocketAddr) -> Result<()> {
    let targets: Vec<SocketAddr> = serde_json::from_slice(&std::fs::read(TARGETS)?)?;
    let (began, slots) = (Instant::now(), SCRAPE_INTERVAL.div_duration_f64(SLOT) as u32);
    for (slot, target) in (0..slots).cycle().zip(targets) {
        tokio::spawn(watch(target, began + SLOT * slot));
    }
    let listener = TcpListener::bind(own).await?;
    loop {
        let (mut client, _) = listener.accept().await?;
        client.read_buf(&mut Vec::with_capacity(1_024)).await?;
        let answer = format!("HTTP/1.0 200 OK\r\n\r\n{}", FAILED.load(Relaxed));
        client.write_all(answer.as_bytes()).await?;
    }
}

async fn watch(target: SocketAddr, first: Instant) {
    let (mut ticks, mut kept) = (interval_at(first, SCRAPE_INTERVAL), None);
    loop {
        ticks.tick().await;
        if let Some(stream) = kept.take() {
            kept = fetch(stream).await.ok();
        }
        // The server may have closed it, as it had been idle.
        if kept.is_none() {
            kept = async { fetch(TcpStream::connect(target).await?).await }.await.ok();
            FAILED.fetch_add(kept.is_none().into(), Relaxed);
        }
    }
}

async fn fetch(mut stream: TcpStream) -> Result<TcpStream> {
    stream.write_all(b"GET /metrics HTTP/1.1\r\nHost: target\r\n\r\n").await?;
    let mut left = None;
    while left != Some(0) {
        stream.readable().await?;
        BUFFER.with_borrow_mut(|buffer| {
            let read = match stream.try_read(buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => return Ok(()),
                read => read?,
            };
            ensure!(read > 0, "the server hung up");
            left = Some(left.map_or_else(|| reply_bytes(&buffer[..read]), Ok)? - read);
            Ok(())
        })?;
    }
    Ok(stream)
}

/// The fleet sends a reply's head in one piece.
fn reply_bytes(start: &[u8]) -> Result<usize> {
    let head_ends = memchr::memmem::find(start, b"\r\n\r\n").context("no head")?;
    let mut lines = std::str::from_utf8(&start[..head_ends])?.lines();
    let length = lines.find_map(|line| line.strip_prefix("content-length: "));
    Ok(head_ends + 4 + length.context("no length")?.parse::<usize>()?)
}
