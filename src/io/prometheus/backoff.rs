//! How long to leave a server alone after a problem.

use std::time::Duration;

use super::Problem;
use crate::core::time::{MINUTE, SECOND};

#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// It doubles each time, and is no shorter than the server asked for.
    pub fn after(&mut self, problem: &Problem) -> Duration {
        let own = (SECOND * (1 << self.failures.min(5))).mul_f64(0.75 + fastrand::f64() / 4.0);
        self.failures += 1;
        match problem {
            Problem::Passing(_, Some(asked)) => own.max((*asked).min(5 * MINUTE)),
            _ => own,
        }
    }
}
