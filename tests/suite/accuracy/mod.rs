//! Bounds and estimates against true values, through the whole core.

#[path = "../../../benches/accuracy/alerts.rs"]
mod alerts;
mod bounds;
#[path = "../../../benches/accuracy/case.rs"]
mod case;
#[path = "../../../benches/accuracy/estimates.rs"]
mod estimates;
mod recorded;
#[path = "../../../benches/accuracy/results.rs"]
mod results;
#[path = "../../../benches/accuracy/traffic.rs"]
mod traffic;
#[path = "../../../benches/accuracy/watched.rs"]
mod watched;

use results::Results;
use traffic::Shape;

#[test]
fn a_slice_of_the_benchmark_meets_every_goal() {
    let for_estimates = case::cases(&[Shape::TUNED, Shape::HELD_OUT].concat(), 2, 1);
    let mut for_alerts = case::cases(&[Shape::Skewed, Shape::Correlated], 1, 1);
    for_alerts.retain(|case| case.rate == 10.0);
    let results = Results::measure(&for_estimates, &for_alerts);
    assert!(results.meet_every_goal(), "{}", results.tables());
}
