//! What a running exporter spends on reports of several lengths.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::SCRAPE_INTERVAL;
use crate::fleet::Fleet;
use crate::watchers::Watcher;

const QUESTIONS: [&str; 5] = [
    "/api/v1/history?last=30d",
    "/report?last=30d",
    "/api/v1/history?last=3d",
    "/api/v1/history?last=300d",
    "/api/v1/suggestions",
];
const REPEATS: usize = 3;

pub struct Answered {
    pub question: &'static str,
    /// The median.
    pub took: Duration,
    /// The highest memory so far, over what it held before the first question.
    pub more_bytes: u64,
    pub missed_scrapes: u64,
}

pub async fn ask(watcher: &mut Watcher, fleet: &mut Fleet) -> Result<Vec<Answered>> {
    let (before, mut answers) = (watcher.process.usage()?.resident_bytes, Vec::new());
    for question in QUESTIONS {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            let began = Instant::now();
            let answer = watcher.get(question).send().await?.error_for_status()?.bytes().await?;
            times.push(began.elapsed());
            ensure!(answer.len() > 100_000, "{question} has next to nothing in it");
        }
        times.sort();
        // A scrape that was held up shows once its next is due.
        tokio::time::sleep(SCRAPE_INTERVAL).await;
        let more_bytes = watcher.process.usage()?.peak_resident_bytes.saturating_sub(before);
        answers.push(Answered {
            question,
            took: times[REPEATS / 2],
            more_bytes,
            missed_scrapes: fleet.take_served()?.missed,
        });
    }
    Ok(answers)
}
