//! Healthy traffic never pages, whatever goes wrong on our side. A true outage pages, once.

use std::time::Duration;

use fastrand::Rng;
use vllm_slo_exporter::core::failure::{Failure, Reason};
use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::history::Extent;
use vllm_slo_exporter::core::settings::{Indicator, Settings, Slo};
use vllm_slo_exporter::sim::{Scenario, Simulator};

use super::rig::*;

const STORIES: u64 = 24;
const INTERVAL: f64 = 15.0;
const OUR_FAULTS: [(Reason, &str); 6] = [
    (Reason::Credentials, "no token file"),
    (Reason::OutOfResources, "no descriptors"),
    (Reason::HttpStatus, "the server answered 500"),
    (Reason::Dns, "the resolver did not answer"),
    (Reason::BodyTooLarge, "too large"),
    (Reason::Truncated, "cut short"),
];

struct Story {
    rng: Rng,
    rig: Rig,
    server: Simulator,
    is_down: bool,
    /// The process's pages so far.
    pages: Vec<String>,
    /// Whether it paged, each time that changed.
    changes: Vec<bool>,
}

impl Story {
    fn new(seed: u64) -> Self {
        let (mut rng, mut scenario) = (Rng::with_seed(seed), Scenario::new("m", seed));
        scenario.keep_truth = false;
        scenario.workload.requests_per_second = [0.2, 0.5, 2.0][rng.usize(..3)];
        scenario.workload.output_tokens.median = 15.0;
        (scenario.workload.patience, scenario.workload.disconnect_share) = (30.0, 0.05);
        scenario.workload.client_error_share = 0.1;
        let slos =
            [slo(Indicator::Ttft, 2.5), Slo::new("unanswered", Indicator::Unanswered, None, 0.99)];
        let settings =
            Settings { scrape_interval: Duration::from_secs_f64(INTERVAL), ..with_slos(slos) };
        let (rig, mut server) = (Rig::new(settings, &["a"]), Simulator::new(scenario.clone()));
        server.workload.requests_per_second = 0.0;
        server.advance_to(START - scenario.shape.start_time.unwrap());
        server.workload = scenario.workload;
        let mut story =
            Self { rng, rig, server, is_down: false, pages: Vec::new(), changes: Vec::new() };
        (0..24).for_each(|_| story.scrape());
        story
    }

    /// One interval, as the daemon spends it.
    fn step(&mut self, outcome: impl FnOnce(&mut Self) -> Result<String, Failure>) {
        self.server.advance_to(self.server.now() + INTERVAL);
        self.rig.wait(INTERVAL);
        match outcome(self) {
            Ok(page) => self.rig.page("a", &page),
            Err(failure) => self.rig.scraped("a", Err(failure)),
        }
        if self.rng.u8(..12) == 0 {
            self.rig.save();
        } else if self.rig.fleet.save_is_urgent() {
            self.rig.save_as(Extent::Urgent);
        }
        let pages = self.rig.pages();
        if pages != self.changes.last().is_some_and(|last| *last) {
            self.changes.push(pages);
        }
    }

    fn scrape(&mut self) {
        self.step(|story| {
            if story.is_down {
                return Err(Failure::new(Reason::Connect, "refused"));
            }
            story.pages.push(story.server.page());
            Ok(story.server.page())
        });
    }

    fn mishap(&mut self) {
        let intervals = if self.rng.bool() { self.rng.u32(1..5) } else { self.rng.u32(5..30) };
        let seconds = INTERVAL * f64::from(intervals);
        match self.rng.u8(..5) {
            0 => {
                let (reason, detail) = OUR_FAULTS[self.rng.usize(..OUR_FAULTS.len())];
                (0..intervals).for_each(|_| self.step(|_| Err(Failure::new(reason, detail))));
            }
            1 if self.pages.len() > 8 && !self.is_down => {
                let stale = self.pages[self.rng.usize(..self.pages.len() - 8)].clone();
                (0..intervals.min(4)).for_each(|_| self.step(|_| Ok(stale.clone())));
            }
            2 => {
                self.server.advance_to(self.server.now() + seconds);
                self.rig.crash(seconds);
            }
            3 => {
                self.server.advance_to(self.server.now() + seconds);
                self.rig.now = self.rig.now + Duration::from_secs_f64(seconds);
                self.rig.fleet.apply(self.rig.now, Input::Resume);
            }
            _ if self.server.is_hung() => {}
            _ => {
                self.server.restart();
                self.pages.clear();
            }
        }
    }

    fn run(&mut self, mishaps: u32) {
        for _ in 0..mishaps {
            self.mishap();
            (0..self.rng.u32(1..16)).for_each(|_| self.scrape());
        }
    }
}

#[test]
fn our_own_faults_never_page_and_an_outage_among_them_pages_once() {
    for seed in 0..STORIES {
        let mut story = Story::new(seed);
        story.run(10);
        assert_eq!(story.changes, [false; 0], "seed {seed}");
        assert_eq!(story.rig.window("availability", "30d").bad_events, 0.0, "seed {seed}");

        story.server.hang();
        story.is_down = seed % 2 == 0;
        (0..24).for_each(|_| story.scrape());
        assert_eq!(story.changes, [true], "seed {seed}");
        story.run(4);
        assert_eq!(story.changes, [true], "seed {seed}");

        story.server.restart();
        (story.is_down, story.pages) = (false, Vec::new());
        story.run(3);
        (0..140).for_each(|_| story.scrape());
        assert_eq!(story.changes, [true, false], "seed {seed}");
    }
}
