//! The month before the demo's last hours, and what went wrong in it.
//!
//! Simulating each of its requests would take minutes. So a short sample is run between two pages,
//! and is counted as often as it fits there.

use std::f64::consts::TAU;
use std::time::Duration;

use super::cast::CALM_REQUESTS_PER_SECOND;
use crate::core::engine::{PageReader, Snapshot};
use crate::core::failure::{Failure, Reason};
use crate::core::time::{DAY, HOUR, MINUTE, Time};
use crate::core::window::TimeRange;
use crate::sim::Simulator;

const LENGTH: Duration = DAY.saturating_mul(30);
/// Up to what age, and how often, pages are read. Each is the step of a range of the charts.
const ERAS: [(Duration, Duration); 3] = [
    (DAY, MINUTE.saturating_mul(15)),
    (DAY.saturating_mul(7), HOUR),
    (Duration::MAX, HOUR.saturating_mul(6)),
];
/// Around an episode, so that its alerts begin and end on time.
pub const CLOSE_WATCH: Duration = MINUTE.saturating_mul(5);
const SAMPLE: Duration = Duration::from_secs(20);
/// Long enough for the last request of a sample to finish.
const DRAIN: f64 = 3_600.0;
const SURGE: f64 = 12.0;

pub struct Episode {
    pub model: &'static str,
    days_ago: u32,
    minutes: u32,
    /// Otherwise it is overloaded.
    is_down: bool,
}

pub const UPGRADE: Episode =
    Episode { model: "translate", days_ago: 16, minutes: 40, is_down: true };
const EPISODES: [Episode; 3] = [
    UPGRADE,
    Episode { model: "chat", days_ago: 9, minutes: 25, is_down: true },
    Episode { model: "summarize", days_ago: 5, minutes: 30, is_down: false },
];

pub struct Month {
    pub end: Time,
    /// When pages are read.
    pub instants: Vec<Time>,
}

impl Month {
    pub fn until(end: Time) -> Self {
        let mut month = Self { end, instants: Vec::new() };
        let watched = EPISODES
            .map(|each| month.time_of(&each))
            .map(|time| TimeRange { from: time.from - HOUR, to: time.to + HOUR });
        let next = |&time: &Time| {
            let usual = ERAS.into_iter().find(|(age, _)| end.since(time) <= *age)?.1;
            let step = if watched.iter().any(|each| (each.from..each.to).contains(&time)) {
                CLOSE_WATCH
            } else {
                usual
            };
            let episodes = watched.iter().map(|each| each.from).filter(|from| *from > time);
            episodes.chain([time.floor(step) + step, end]).min().filter(|next| *next > time)
        };
        month.instants = std::iter::successors(Some((end - LENGTH).floor(HOUR)), next).collect();
        month
    }

    pub fn began(&self) -> Time {
        self.instants.first().copied().unwrap_or(self.end)
    }

    pub fn time_of(&self, episode: &Episode) -> TimeRange {
        let from = (self.end - DAY * episode.days_ago).floor(HOUR);
        TimeRange { from, to: from + MINUTE * episode.minutes }
    }

    /// Runs a new server through the month, and gives its page at each instant.
    pub fn live_through(&self, server: &mut Simulator) -> Vec<Result<Snapshot, Failure>> {
        // One error, or one huge prompt, would be counted a thousand times.
        (server.workload.server_error_share, server.workload.prompt_tokens.spread) = (0.0, 0.4);
        let (model, mut last) = (server.metrics.shape().model.clone(), self.began());
        let page = |&now: &Time| {
            let step = TimeRange { from: std::mem::replace(&mut last, now), to: now };
            let episode = EPISODES
                .iter()
                .find(|each| each.model == model && !self.time_of(each).overlap(step).is_zero());
            let daily_swing = 1.0 + 0.4 * (TAU * now.seconds() / DAY.as_secs_f64()).sin();
            match episode {
                Some(Episode { is_down: true, .. }) => {
                    server.metrics.restart(now.seconds());
                    return Err(Failure::new(Reason::Connect, "the connection was refused"));
                }
                Some(_) => sample(server, SURGE, step.length()),
                None => sample(server, CALM_REQUESTS_PER_SECOND * daily_swing, step.length()),
            }
            PageReader::read(server.page().as_bytes())
        };
        self.instants.iter().map(page).collect()
    }
}

fn sample(server: &mut Simulator, requests_per_second: f64, length: Duration) {
    let Some(repeats) = (length.as_secs() / SAMPLE.as_secs()).checked_sub(1) else { return };
    let before = server.metrics.clone();
    for (rate, seconds) in [(requests_per_second, SAMPLE.as_secs_f64()), (0.0, DRAIN)] {
        server.workload.requests_per_second = rate;
        server.advance_to(server.now() + seconds);
    }
    server.take_truth();
    server.metrics.repeat_since(before, repeats);
}
