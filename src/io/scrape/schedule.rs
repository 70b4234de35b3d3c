//! When each scrape starts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

/// Scrapes start together on these steps, since waking up to cold caches costs more than a scrape.
pub const SLOT: Duration = Duration::from_millis(500);
/// New targets are first scraped this many to a slot, or more if they must fit in one interval.
const FIRST_SCRAPES_PER_SLOT: usize = 120;

pub struct Schedule {
    interval: Duration,
    due: Instant,
    /// What every phase is counted from, until the first scrape has given it one.
    epoch: Option<Instant>,
}

fn slots_in(interval: Duration) -> u32 {
    (interval.div_duration_f64(SLOT) as u32).max(1)
}

fn whole_intervals(time: Duration, interval: Duration) -> u32 {
    u32::try_from(time.as_nanos() / interval.as_nanos().max(1)).unwrap_or(u32::MAX)
}

/// When to scrape each of `count` new targets first: soon, but not all at once.
pub fn first_starts(count: usize, interval: Duration) -> impl Iterator<Item = Instant> {
    let per_slot = count.div_ceil(slots_in(interval) as usize).max(FIRST_SCRAPES_PER_SLOT);
    let now = Instant::now();
    (0..).flat_map(move |slot| std::iter::repeat_n(now + SLOT * slot, per_slot))
}

impl Schedule {
    pub fn new(epoch: Instant, interval: Duration, first: Instant) -> Self {
        Self { interval, due: first, epoch: Some(epoch) }
    }

    pub fn due(&self) -> Instant {
        self.due
    }

    /// After the first scrape, it goes on from half an interval later at the phase of its group.
    /// The groups of one name take the slots in turn, by their numbers.
    pub fn advance<'a>(&mut self, group: impl FnOnce() -> (&'a str, u64)) {
        let Some(epoch) = self.epoch.take() else { return self.due += self.interval };
        let ((name, number), mut hasher) = (group(), DefaultHasher::new());
        name.hash(&mut hasher);
        let slot = hasher.finish().wrapping_add(number) % u64::from(slots_in(self.interval));
        let phase = epoch + SLOT * slot as u32;
        self.due = match (self.due + self.interval / 2).checked_duration_since(phase) {
            Some(past) => {
                phase + self.interval * whole_intervals(past, self.interval).saturating_add(1)
            }
            None => phase,
        };
    }

    /// Skips the starts that are a whole interval past, and counts them.
    pub fn catch_up(&mut self, now: Instant) -> u64 {
        if self.epoch.is_some() {
            return 0;
        }
        let skipped = whole_intervals(now.saturating_duration_since(self.due), self.interval);
        self.due += self.interval * skipped;
        skipped.into()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const INTERVAL: Duration = Duration::from_secs(5);

    fn regular(group: (&str, u64), epoch: Instant, first: Duration) -> Schedule {
        let mut schedule = Schedule::new(epoch, INTERVAL, epoch + first);
        assert_eq!(schedule.due(), epoch + first);
        schedule.advance(|| group);
        let gap = schedule.due() - (epoch + first);
        assert!(gap >= INTERVAL / 2 && gap <= INTERVAL * 3 / 2, "{gap:?}");
        schedule
    }

    #[test]
    fn a_group_has_one_phase_whenever_its_servers_are_added() {
        let epoch = Instant::now();
        let phases = [0, 1_234, 86_400_777].map(|first| {
            (regular(("a", 0), epoch, Duration::from_millis(first)).due() - epoch).as_millis()
                % 5_000
        });
        assert_eq!(phases, [phases[0]; 3]);
    }

    #[test]
    fn a_fleet_is_spread_over_shared_slots() {
        let epoch = Instant::now();
        let mut load = [0; 10];
        for index in 0..10_000 {
            let id = format!("http://10.0.{}.{}:8000/metrics", index / 250, index % 250);
            let millis =
                (regular((&id, 0), epoch, Duration::ZERO).due() - epoch).as_millis() as usize;
            assert_eq!(millis % 500, 0);
            load[millis % 5_000 / 500] += 1;
        }
        assert!(load.iter().all(|scrapes| (850..1_150).contains(scrapes)), "{load:?}");
    }

    #[test]
    fn the_groups_of_one_model_take_every_slot_in_turn() {
        let epoch = Instant::now();
        let phase = |number| (regular(("a", number), epoch, INTERVAL).due() - epoch).as_millis();
        let phases: BTreeSet<u128> = (0..10).map(|number| phase(number) % 5_000).collect();
        assert_eq!(phases.len(), 10);
    }

    #[test]
    fn only_whole_intervals_are_missed() {
        let mut schedule = regular(("a", 0), Instant::now(), Duration::ZERO);
        let due = schedule.due();
        assert_eq!(schedule.catch_up(due + Duration::from_millis(4_999)), 0);
        assert_eq!(schedule.catch_up(due + Duration::from_secs(61)), 12);
        assert_eq!(schedule.due(), due + Duration::from_secs(60));
    }

    #[test]
    fn first_scrapes_fit_in_one_interval() {
        for (count, millis) in [(120, 0), (1_000, 4_000), (10_000, 4_500)] {
            let starts: Vec<Instant> = first_starts(count, INTERVAL).take(count).collect();
            assert_eq!((starts[count - 1] - starts[0]).as_millis(), millis);
        }
    }
}
