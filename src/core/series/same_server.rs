//! Whether two streams see one server, as those of two jobs or of two replicas of Prometheus do.

use std::time::Duration;

use super::pulse::Beat;

/// A sample's time is when its scrape began, and the page is written some time after.
pub(super) const SKEW: Duration = Duration::from_secs(10);

/// Labels that no two views of one server differ in.
const WHEREABOUTS: [&str; 5] = ["cluster", "region", "node", "host", "pod"];
/// Balanced replicas often have alike counters, and one server's disagree only by a very slow scrape.
const VOTES_OF_A_DISAGREEMENT: i64 = 4;

/// One name is one server, unless labels or counters say otherwise: two clusters may use one address.
/// Two names are one server if two jobs see one process under them.
pub(super) fn is_one_server(left: &[Beat], right: &[Beat], was_one: bool) -> bool {
    let (Some(ours), Some(theirs)) = (left.last(), right.last()) else { return false };
    let started = |beats: &[Beat]| beats.iter().rev().find_map(Beat::signs)?.started;
    let is_one_process = started(left).is_some_and(|it| started(right) == Some(it));
    let differs = |label: &&str| {
        [ours, theirs]
            .map(|beat| beat.stream.0.get(*label))
            .array_windows()
            .any(|[a, b]| a.zip(*b).is_some_and(|(a, b)| a != b))
    };
    let overlaps = left[0].at <= theirs.at && right[0].at <= ours.at;
    let is_likely = match ours.stream.name() == theirs.stream.name() {
        true => is_one_process || !(overlaps && WHEREABOUTS.iter().any(differs)),
        false => was_one || (is_one_process && differs(&"job")),
    };
    let votes = right
        .iter()
        .filter_map(|beat| agrees(beat, left))
        .map(|agrees| if agrees { 1 } else { -VOTES_OF_A_DISAGREEMENT });
    is_likely && votes.sum::<i64>() >= 0
}

/// Whether a scrape lies between the other stream's scrapes before and after it, if there are both.
fn agrees(beat: &Beat, others: &[Beat]) -> Option<bool> {
    let skew = SKEW.min(beat.interval / 2);
    let before = others[..others.partition_point(|other| other.at + skew <= beat.at)].last()?;
    let after = others.get(others.partition_point(|other| other.at < beat.at + skew))?;
    let ([own, first, last], is_near) = (
        [beat.signs()?, before.signs()?, after.signs()?],
        after.at.since(before.at) <= 4 * after.interval,
    );
    let has_same_start =
        own.started.zip(first.started).is_none_or(|(ours, theirs)| (ours - theirs).abs() < 1.0);
    let is_between = (first.tokens..=last.tokens).contains(&own.tokens);
    (is_near && first.started == last.started && first.tokens <= last.tokens)
        .then_some(has_same_start && is_between && own.engines == first.engines)
}
