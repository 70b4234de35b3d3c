//! Measures estimates, bounds and alerts against true values: `cargo bench --bench accuracy`.
//! Takes a seed after `--`, and fails if a goal is missed. `docs/accuracy.md` explains the tables.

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
    let argument = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let Ok(seed) = argument.as_deref().unwrap_or("1").parse() else {
        eprintln!("the seed must be a whole number");
        return ExitCode::from(2);
    };
    let shapes = [Shape::TUNED, Shape::HELD_OUT].concat();
    let cases = |each| case::cases(&shapes, each, seed);
    let results = Results::measure(&cases(FOR_ESTIMATES), &cases(FOR_ALERTS));
    println!("{}", results.tables());
    if results.meet_every_goal() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
