//! A real server that is overloaded, hangs while idle and while busy, and is killed. Its client
//! gives up after 30 s, and its own record is the truth.

use std::fs;

use serde_json::Value;
use vllm_slo_exporter::core::engine::Snapshot;
use vllm_slo_exporter::core::fleet::Input;
use vllm_slo_exporter::core::report::Condition;
use vllm_slo_exporter::core::settings::{Indicator, Slo};
use vllm_slo_exporter::io::recording::{Playback, Recording};

use super::rig::*;
use crate::support::recordings;

/// From its `events.jsonl`.
const OVERLOAD: [f64; 2] = [1_798_212_510.0, 1_798_212_840.0];
const HANGS: [[f64; 2]; 2] =
    [[1_798_212_932.0, 1_798_213_230.0], [1_798_213_320.0, 1_798_213_590.0]];
const KILLED: f64 = 1_798_213_680.0;

struct Moment {
    time: f64,
    condition: Condition,
    pages: bool,
    /// The lower bounds so far.
    incomplete: f64,
    unanswered: f64,
}

fn replay(change: impl Fn(&mut Snapshot)) -> Vec<Moment> {
    let recording = Recording::open(&[recordings::folder("v035_h_incidents")]).unwrap();
    let settings = with_slos([Slo::new("incomplete", Indicator::Incomplete, None, 0.5)]);
    let (mut rig, mut playback) =
        (Rig::at(recording.start(), settings, &["a"]), Playback::new(&recording, 1 << 20));
    let mut moments = Vec::new();
    while let Some(step) = playback.step(|_, _, _| false) {
        let mut outcome = step.outcome.unwrap();
        outcome.iter_mut().for_each(&change);
        rig.now = step.time;
        rig.fleet.apply(rig.now, Input::Tick { wall: rig.now });
        rig.scraped("a", outcome);
        let [incomplete, unanswered] =
            ["incomplete", "unanswered"].map(|it| rig.slo(it).bad_events_total.lower);
        let (time, condition) = (rig.now.seconds(), rig.target().condition);
        moments.push(Moment { time, condition, pages: rig.pages(), incomplete, unanswered });
    }
    moments
}

#[test]
fn both_hangs_and_the_kill_are_flagged_in_time_and_nothing_else_is() {
    // Releases before 0.35 do not count requests as they arrive.
    let older = replay(|page| page.processes[0].arrivals.begun = 0);
    for moments in [replay(|_| ()), older] {
        for Moment { time, condition, pages, .. } in moments {
            let within = |from: f64, to: f64| {
                HANGS.iter().any(|hang| (hang[0] + from..hang[1] + to).contains(&time))
            };
            assert!(condition == Condition::Stalled || !within(105.0, 0.0), "at {time}");
            assert!(condition != Condition::Stalled || within(55.0, 6.0), "at {time}");
            assert!(
                condition == Condition::Unreachable
                    || !(KILLED + 10.0..KILLED + 150.0).contains(&time)
            );
            assert!(
                if time < HANGS[0][0] {
                    !pages
                } else {
                    pages || !(HANGS[0][0] + 160.0..KILLED + 170.0).contains(&time)
                },
                "at {time}"
            );
        }
    }
}

#[test]
fn incomplete_and_unanswered_are_within_a_twentieth_of_the_clients_failures() {
    let (moments, folder) = (replay(|_| ()), recordings::folder("v035_h_incidents"));
    let text = fs::read_to_string(folder.join("requests.jsonl")).unwrap();
    let requests: Vec<Value> =
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for [from, to] in [OVERLOAD, HANGS[0], HANGS[1]] {
        let range = from..to + 80.0;
        let failed = requests.iter().filter(|it| {
            !it["error"].is_null() && (from - 30.0..to).contains(&it["start"].as_f64().unwrap())
        });
        let at = |time: f64| moments.iter().rfind(|moment| moment.time <= time).unwrap();
        let (before, after) = (at(range.start), at(range.end));
        let all = failed.count() as f64;
        assert!(all > 250.0);
        assert_close(Some(after.incomplete - before.incomplete), all, all / 20.0);
        // In a hang nothing comes at all. The client did not note which others had a first token.
        let unanswered = after.unanswered - before.unanswered;
        assert!(
            unanswered <= 1.05 * all && (from == OVERLOAD[0] || unanswered > 0.95 * all),
            "{unanswered}"
        );
    }
}
