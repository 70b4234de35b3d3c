//! Measures estimates, bounds and alerts against true values: `cargo bench --bench accuracy`.
//! Takes a seed and a number of servers after `--`, and fails if a goal is missed.
//! `docs/estimator.md` explains the tables.

mod alerts;
mod case;
mod estimates;
mod results;
mod traffic;
#[expect(dead_code, reason = "the tests use more of it")]
mod watched;

use std::process::ExitCode;

use results::Results;
use traffic::Shape;

/// Cases of each shape at each rate.
const FOR_ESTIMATES: u64 = 100;
const FOR_ALERTS: u64 = 6;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let [Ok(seed), Ok(servers @ 1..)] =
        [(); 2].map(|()| arguments.next().map_or(Ok(1), |it| it.parse()))
    else {
        eprintln!("the seed and the number of servers must be whole numbers");
        return ExitCode::from(2);
    };
    let shapes = [Shape::TUNED, Shape::HELD_OUT].concat();
    let cases = |each| case::cases(&shapes, each, seed);
    let mut for_estimates = cases(FOR_ESTIMATES);
    for_estimates.iter_mut().for_each(|case| case.servers = servers as usize);
    let results = Results::measure(&for_estimates, &cases(FOR_ALERTS));
    println!("{}", results.tables());
    if results.meet_every_goal() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
