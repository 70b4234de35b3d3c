//! A child process, and what Linux says that it has used.

use std::fs;
use std::process::{Child, Command};

use anyhow::{Context, Result, bail};

/// The unit of times in `/proc`, which Linux fixes whatever the kernel's own tick.
const TICKS_PER_SECOND: f64 = 100.0;

/// Killed when dropped.
pub struct Process {
    pub child: Child,
}

/// Since the process began.
#[derive(Clone, Copy)]
pub struct Usage {
    /// User and system time, of all threads.
    pub cpu_seconds: f64,
    pub resident_bytes: u64,
    pub peak_resident_bytes: u64,
    pub disk_bytes_written: u64,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        Ok(Self { child })
    }

    pub fn usage(&mut self) -> Result<Usage> {
        if let Some(status) = self.child.try_wait()? {
            bail!("the process has ended with {status}");
        }
        Usage::of(self.child.id())
    }
}

impl Usage {
    pub fn of(pid: u32) -> Result<Self> {
        let read = |file: &str| {
            let path = format!("/proc/{pid}/{file}");
            fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
        };
        let number = |file: &str, key: &str| -> Result<u64> {
            let text = read(file)?;
            let value =
                text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
            Ok(value.with_context(|| format!("no {key} in the process's {file}"))?.parse()?)
        };
        // The name in brackets may hold spaces; utime and stime are the 12th and 13th fields after it.
        let stat = read("stat")?;
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        let ticks = fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
        Ok(Self {
            cpu_seconds: ticks / TICKS_PER_SECOND,
            resident_bytes: number("status", "VmRSS:")? * 1_024,
            peak_resident_bytes: number("status", "VmHWM:")? * 1_024,
            disk_bytes_written: number("io", "write_bytes:")?,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
