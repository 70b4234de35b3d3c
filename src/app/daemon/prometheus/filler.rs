//! Fills the holes in the history, each time that it is ordered to.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tracing::info;

use super::{News, Outbox, Status};
use crate::app::backfill::{Backfill, Piece};
use crate::app::progress;
use crate::config::PrometheusConfig;
use crate::core::history::{Filling, Incident};
use crate::core::series::STEP;
use crate::core::settings::Settings;
use crate::core::time::SECOND;
use crate::core::window::{Periods, TimeRange};
use crate::io::prometheus::{Backoff, Problem};
use crate::io::store::{Holes, ReadError};
use crate::render::view::words::{instant, percent, span};

const SHORTEST_HOLE: Duration = Duration::from_secs(2);
/// Reading the ledgers again is dear, so the budgets grow in steps.
const REREAD_EVERY: Duration = Duration::from_secs(15);
const WAIT_FOR_THE_STORE: Duration = Duration::from_secs(30);

/// Its times are by the history's clock.
pub(super) struct Order {
    pub source: String,
    pub range: TimeRange,
    pub settings: Settings,
    pub holes: Result<Holes, ReadError>,
}

pub(super) struct Filler {
    pub config: PrometheusConfig,
    pub outbox: Outbox,
}

impl Filler {
    pub fn run(self, orders: &Receiver<Order>) -> Option<()> {
        for order in orders {
            let is_complete = match &order.holes {
                Ok(holes) => self.fill(&order, holes)?,
                Err(_) => self.outbox.sleep(WAIT_FOR_THE_STORE).map(|()| false)?,
            };
            self.outbox.tell(Status::FillingEnded { is_complete })?;
        }
        None
    }

    /// Gives whether all was taken.
    fn fill(&self, order: &Order, holes: &Holes) -> Option<bool> {
        let known: Periods = holes.watched.ranges().chain(holes.read.ranges()).collect();
        let wanted: Periods =
            known.holes(order.range).filter(|hole| hole.length() >= SHORTEST_HOLE).collect();
        let (bar, mut heartbeat) = (
            progress::bar(Some(1_000), "Filling the history from Prometheus {bar:30} {percent}%"),
            progress::Heartbeat::new(),
        );
        let (total, mut done, mut reread) =
            (wanted.within(order.range), Duration::ZERO, Instant::now());
        for hole in wanted.ranges() {
            // A filling that was cut off goes on exactly. Beside any other edge, the history's coverage decides.
            let is_resumed = holes.read.edges().any(|edge| edge == hole.from);
            let range =
                TimeRange { from: if is_resumed { hole.from } else { hole.from - STEP }, ..hole }
                    .shifted(holes.offset);
            let progress =
                |own: f64| (done + hole.length().mul_f64(own)).div_duration_f64(total).min(0.999);
            let begin = || {
                Backfill::begin(
                    &self.config,
                    &order.settings,
                    (range, holes.offset),
                    &holes.covered,
                )
            };
            let Some(mut backfill) = self.patiently(progress(0.0), begin)? else {
                done += hole.length();
                continue;
            };
            let (from, length) = (
                instant(backfill.range.from.seconds()),
                span(backfill.range.length().as_secs_f64()),
            );
            bar.suspend(|| info!("filling {length} of history from Prometheus, from {from} on"));
            loop {
                let Piece { until, save } =
                    self.patiently(progress(backfill.progress()), || backfill.next_piece())?;
                let is_new = |new: &Incident| !holes.incidents.iter().any(|old| old.overlaps(new));
                let read = TimeRange { from: hole.from, to: until.min(hole.to) };
                let filling = Filling {
                    additions: save.additions,
                    incidents: save.incidents.into_iter().filter(is_new).collect(),
                    read: (read.from < read.to).then(|| (order.source.clone(), read)),
                };
                let (reread_ledgers, (taken, answer)) =
                    (backfill.is_done() || reread.elapsed() >= REREAD_EVERY, oneshot::channel());
                reread = if reread_ledgers { Instant::now() } else { reread };
                self.outbox.send(News::Filled { filling, reread_ledgers, taken })?;
                if !answer.blocking_recv().ok()? {
                    return self.outbox.sleep(SECOND).map(|()| false);
                }
                if backfill.is_done() {
                    break;
                }
                bar.set_position((1e3 * progress(backfill.progress())) as u64);
                heartbeat.beat(&bar, || {
                    format!("{} of the history is filled", percent(progress(backfill.progress())))
                });
            }
            done += hole.length();
            bar.suspend(|| info!("filled {length} of history from Prometheus"));
        }
        Some(true)
    }

    /// Tries until it works, and tells the owner how it goes.
    fn patiently<T>(
        &self,
        progress: f64,
        mut work: impl FnMut() -> Result<T, Problem>,
    ) -> Option<T> {
        let mut backoff = Backoff::default();
        loop {
            let outcome = work();
            self.outbox.tell(Status::Filling {
                progress,
                problem: outcome.as_ref().err().map(Problem::to_string),
            })?;
            match outcome {
                Ok(done) => return Some(done),
                Err(problem) => self.outbox.sleep(backoff.after(&problem))?,
            }
        }
    }
}
