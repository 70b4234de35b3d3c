//! A config file, which is either refused with a message or can be run.

use vllm_slo_exporter::config::Config;
use vllm_slo_exporter::core::fleet::{Fleet, Input};
use vllm_slo_exporter::core::time::{HOUR, Time};
use vllm_slo_exporter::render::metrics;

pub fn check(input: &[u8]) {
    let config = match Config::parse(&String::from_utf8_lossy(input)) {
        Ok(config) => config,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(!config.scrape.timeout.is_zero() && config.scrape.timeout <= config.scrape.interval);
    let (start, end) = (Time::default(), Time::default() + HOUR);
    let mut fleet = Fleet::new(config.settings, start);
    let targets = config.targets.into_iter().map(|endpoint| endpoint.target).collect();
    fleet.apply(start, Input::Targets { targets, sources: Vec::new() });
    fleet.settle(end);
    metrics::write(&fleet.report(end), &mut Vec::new()).unwrap();
}
