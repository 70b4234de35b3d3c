//! A child process, and what Linux says that it has used.

use std::process::{Child, Command};

use anyhow::{Context, Result, bail};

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
        let process = procfs::process::Process::new(pid.cast_signed())?;
        let (stat, status) = (process.stat()?, process.status()?);
        Ok(Self {
            cpu_seconds: (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64,
            resident_bytes: status.vmrss.context("no resident size")? * 1_024,
            peak_resident_bytes: status.vmhwm.context("no peak size")? * 1_024,
            disk_bytes_written: process.io()?.write_bytes,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
