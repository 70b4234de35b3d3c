//! Prometheus as a source of the daemon. One thread follows it live, and another fills holes in the history.

mod filler;
mod follower;

use std::sync::mpsc as blocking;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tracing::{info, warn};

use self::filler::{Filler, Order};
use self::follower::Follower;
use crate::config::address::without_secrets;
use crate::config::{Config, PrometheusConfig};
use crate::core::fleet::Fleet;
use crate::core::history::Filling;
use crate::core::report::PrometheusReport;
use crate::core::series::{Event, SOURCE, STEP};
use crate::core::target::Source;
use crate::core::time::{SECOND, Time};
use crate::core::window::TimeRange;
use crate::io::store::Store;

/// The first filling waits so long at most for every target to be tried.
const WAIT_FOR_TARGETS: Duration = Duration::from_secs(30);

pub enum News {
    /// `interval` is the longest at which any server is scraped.
    Followed {
        events: Vec<Event>,
        interval: Option<Duration>,
    },
    /// The answer says whether it was taken, and comes once it is written.
    Filled {
        filling: Filling,
        reread_ledgers: bool,
        taken: oneshot::Sender<bool>,
    },
    Status(Status),
}

pub enum Status {
    /// It has read up to the present, or has this problem.
    Following {
        is_current: bool,
        problem: Option<String>,
    },
    Filling {
        progress: f64,
        problem: Option<String>,
    },
    /// Unless it is complete, it wants a new order.
    FillingEnded {
        is_complete: bool,
    },
}

/// A thread's way to the owner. Each method gives `None` once the owner has left.
#[derive(Clone)]
struct Outbox(mpsc::Sender<News>);

impl Outbox {
    fn send(&self, news: News) -> Option<()> {
        self.0.blocking_send(news).ok()
    }

    fn tell(&self, status: Status) -> Option<()> {
        self.send(News::Status(status))
    }

    fn sleep(&self, time: Duration) -> Option<()> {
        std::thread::sleep(time);
        (!self.0.is_closed()).then_some(())
    }
}

/// Dropping it ends both threads, as soon as they look up.
pub struct Link {
    config: PrometheusConfig,
    pool_labels: Vec<String>,
    pub follows: bool,
    pub news: mpsc::Receiver<News>,
    orders: blocking::Sender<Order>,
    started: Time,
    /// Whether the follower has read up to the present, ever and just now.
    was_current: bool,
    is_current: bool,
    /// The follower's and the filler's.
    problems: [Option<String>; 2],
    progress: f64,
    is_filling: bool,
    /// Up to here, holes have been ordered to be filled.
    ordered_until: Option<Time>,
}

impl Link {
    /// `None` without a `prometheus` section.
    pub fn start(config: &Config, fleet: &mut Fleet, now: Time, wall: Time) -> Option<Self> {
        let (follows, followed_until) = (config.follows_prometheus(), fleet.followed_until());
        match followed_until {
            Some(until) if !follows => fleet.hand_over(until),
            None if follows => fleet.hand_over(wall),
            _ => {}
        }
        let prometheus = config.prometheus.clone()?;
        let ((sender, news), (orders, ordered)) = (mpsc::channel(1), blocking::channel());
        let filler = Filler { config: prometheus.clone(), outbox: Outbox(sender.clone()) };
        let follower = Follower {
            config: prometheus.clone(),
            outbox: Outbox(sender),
            followed_until,
            started: wall,
        };
        let spawn = |name: &str, work: Box<dyn FnOnce() -> Option<()> + Send>| {
            std::thread::Builder::new()
                .name(name.to_owned())
                .spawn(work)
                .err()
                .map(|error| format!("cannot start a thread: {error}"))
        };
        let problems = [
            follows.then(|| spawn("follow", Box::new(move || follower.run()))).flatten(),
            spawn("backfill", Box::new(move || filler.run(&ordered))),
        ];
        Some(Self {
            progress: if prometheus.backfill.is_zero() { 1.0 } else { 0.0 },
            config: prometheus,
            pool_labels: config.settings.pool_labels.clone(),
            follows,
            news,
            orders,
            started: now,
            was_current: false,
            is_current: false,
            problems,
            is_filling: false,
            ordered_until: None,
        })
    }

    /// Whether it can go on under this configuration.
    pub fn fits(&self, config: &Config) -> bool {
        config.prometheus.as_ref() == Some(&self.config)
            && (config.follows_prometheus(), &config.settings.pool_labels)
                == (self.follows, &self.pool_labels)
    }

    pub fn take(&mut self, status: Status) {
        let before = self.problem().cloned();
        match status {
            Status::Following { is_current, problem } => {
                (self.was_current, self.is_current, self.problems[0]) =
                    (self.was_current || is_current, is_current, problem);
            }
            Status::Filling { progress, problem } => {
                (self.progress, self.problems[1]) = (progress, problem)
            }
            Status::FillingEnded { is_complete: true } => {
                (self.is_filling, self.progress) = (false, 1.0)
            }
            Status::FillingEnded { is_complete: false } => {
                (self.is_filling, self.ordered_until) = (false, None)
            }
        }
        match self.problem() {
            Some(problem) if before.as_ref() != Some(problem) => {
                warn!("cannot read Prometheus: {problem}")
            }
            None if before.is_some() => info!("Prometheus is read again"),
            _ => {}
        }
    }

    fn problem(&self) -> Option<&String> {
        self.problems.iter().flatten().next()
    }

    /// For the fleet, while it follows.
    pub fn source(&self) -> Source {
        let catching_up = || (!self.is_current).then(|| "catching up".to_owned());
        Source {
            name: SOURCE.into(),
            answered: self.was_current,
            error: self.problems[0].clone().or_else(catching_up),
        }
    }

    pub fn report(&self) -> PrometheusReport {
        PrometheusReport {
            url: without_secrets(self.config.url.as_str()),
            follows: self.follows,
            healthy: self.problem().is_none(),
            error: self.problem().cloned(),
            backfill_progress_ratio: self.progress,
        }
    }

    /// Up to when holes are to be filled now, if it is time for that: once after the start, and after each break
    /// in watching. The servers' own counters have their turn first.
    pub fn filling_due(&self, fleet: &Fleet, now: Time) -> Option<Time> {
        let unbroken = fleet.watched_without_a_break_since();
        let due = match self.ordered_until {
            None if self.follows => self.was_current.then_some(self.started),
            None => (unbroken.is_some() || now.since(self.started) >= WAIT_FOR_TARGETS)
                .then_some(self.started),
            Some(until) => unbroken.filter(|since| {
                *since > until + 2 * SECOND
                    && now.since(*since) >= 2 * fleet.settings().scrape_interval
            }),
        };
        due.filter(|_| !self.is_filling && !self.config.backfill.is_zero())
    }

    /// Call it right after a checkpoint.
    pub fn order_filling(&mut self, until: Time, fleet: &mut Fleet, store: &Store) {
        fleet.begin_filling();
        let range = TimeRange {
            from: self.ordered_until.unwrap_or(until - self.config.backfill),
            to: until,
        };
        (self.is_filling, self.ordered_until) = (true, Some(until));
        // Other pools would come of another server, selector or grouping, so each is read for itself.
        let source = format!("{} {} {:?}", self.config.url, self.config.selector, self.pool_labels);
        let (orders, settings) = (self.orders.clone(), fleet.settings().clone());
        store.read(move |past| {
            let holes = past.and_then(|past| {
                past.holes(&source, TimeRange { from: range.from - 2 * STEP, ..range })
            });
            // Without the filler there is nothing to order.
            let _ = orders.send(Order { source, range, settings, holes });
        });
    }
}
