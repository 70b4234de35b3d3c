//! Hands lines to a thread that writes them, so that a reader who stalls holds nothing else up.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::io::limits::MAX_WAITING_LOG_BYTES;
use crate::io::sync::lock;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    lines: VecDeque<Vec<u8>>,
    /// Of those lines, and of the one that is being written.
    waiting_bytes: usize,
    dropped: u64,
}

impl Queue {
    /// `on_loss` is told how many lines were dropped, once the reader has caught up.
    pub fn start(
        mut out: impl Write + Send + 'static,
        on_loss: impl Fn(u64) + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        let queue = Arc::new(Self::default());
        let own = Arc::clone(&queue);
        let write = move || {
            let mut told = 0;
            loop {
                let line = own.next_line();
                let is_written = out.write_all(&line).is_ok();
                let mut state = own.lock();
                state.waiting_bytes -= line.len();
                state.dropped += u64::from(!is_written);
                let (is_idle, dropped) = (state.lines.is_empty(), state.dropped);
                drop(state);
                if is_written && is_idle && dropped > told {
                    on_loss(dropped - std::mem::replace(&mut told, dropped));
                }
                own.changed.notify_all();
            }
        };
        std::thread::Builder::new().name("log".to_owned()).spawn(write)?;
        Ok(queue)
    }

    pub fn dropped(&self) -> u64 {
        self.lock().dropped
    }

    /// Waits until every line is written, but no longer than `patience`.
    pub fn drain(&self, patience: Duration) {
        drop(
            self.changed.wait_timeout_while(self.lock(), patience, |state| state.waiting_bytes > 0),
        );
    }

    fn next_line(&self) -> Vec<u8> {
        let state = self.changed.wait_while(self.lock(), |state| state.lines.is_empty());
        state.unwrap_or_else(PoisonError::into_inner).lines.pop_front().unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

/// Each write is one line, which is kept or dropped whole.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = self.lock();
        if state.waiting_bytes + line.len() > MAX_WAITING_LOG_BYTES {
            state.dropped += 1;
        } else {
            state.waiting_bytes += line.len();
            state.lines.push_back(line.to_vec());
            self.changed.notify_all();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn every_line_is_written_whole_and_in_order_or_counted() {
        let ((reader, writer), (tell, told)) = (io::pipe().unwrap(), mpsc::channel());
        let queue = Queue::start(writer, move |count| tell.send(count).unwrap()).unwrap();
        let line = |number: u64| format!("{number:0999}");
        for number in 0..3_000 {
            (&*queue).write_all((line(number) + "\n").as_bytes()).unwrap();
        }
        let dropped = queue.dropped();
        assert!((500..=3_000 - 1_048).contains(&dropped), "{dropped}");
        let lines = io::BufReader::new(reader).lines().take(3_000 - dropped as usize);
        let lines: Vec<_> = lines.map(Result::unwrap).collect();
        assert!(lines.is_sorted() && lines.iter().all(|line| line.len() == 999));
        assert_eq!((&lines[1_000], told.recv()), (&line(1_000), Ok(dropped)));
    }
}
