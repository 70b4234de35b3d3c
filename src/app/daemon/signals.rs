//! SIGHUP reloads; SIGTERM and SIGINT stop.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator;

use super::handle::{Handle, Question};

pub struct Signals(iterator::Signals);

impl Signals {
    /// Holds signals back from now on, until they can be forwarded.
    pub fn catch() -> io::Result<Self> {
        iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]).map(Self)
    }

    pub fn forward_to(mut self, daemon: Handle) -> io::Result<()> {
        let forward = move || {
            for signal in self.0.forever() {
                // With the queue full, a reload is to come anyway; with it closed, we are stopping.
                if signal == SIGHUP {
                    let _ = daemon.reloads.try_send(None);
                } else {
                    let _ = daemon.questions.blocking_send(Question::Stop);
                }
            }
        };
        std::thread::Builder::new().name("signals".to_owned()).spawn(forward).map(drop)
    }
}
