//! Failed requests, from two counts that overlap.
//!
//! A stream that fails has already sent its 200, and shows only as a finish with `error`. A refusal
//! shows only as a 5xx. A plain request that fails in the engine is both.

use super::endings::Sequences;
use crate::core::bounded::Bounded;

/// The two counts of one failure can fall on successive pages, so each page remembers what it could
/// not pair off.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Failures {
    pub unpaired_server_errors: u64,
    pub unpaired_engine_errors: u64,
    /// Engine errors whose responses had not been counted yet.
    pub early: u64,
    /// Responses that passed for good, whose engine errors may be counted late.
    pub spare: u64,
}

impl Failures {
    /// How many of this page's new responses failed.
    pub fn count(&mut self, responses: u64, server_errors: u64, new: Sequences) -> Bounded {
        // One request fails once, however many of its choices or prompts do.
        let surplus = new.further_choices.max(new.finished.saturating_sub(responses));
        let engine_errors = new.errored.saturating_sub(surplus).max(new.errored.min(1));
        let unproven = new.errored - engine_errors;
        let known = engine_errors.saturating_add(self.early).min(responses);
        let early = engine_errors.saturating_sub(known.saturating_sub(self.early));
        let server = server_errors.saturating_sub(self.unpaired_engine_errors);
        let engine = known.saturating_sub(self.unpaired_server_errors);
        let possible = server_errors.saturating_add(known).saturating_add(unproven);
        let upper = possible
            .max(server_errors.saturating_add(new.errored))
            .min(responses.saturating_add(self.spare));
        *self = Self {
            unpaired_server_errors: server.saturating_sub(engine),
            unpaired_engine_errors: engine.saturating_sub(server),
            early,
            spare: responses.saturating_sub(upper),
        };
        let lower = server.max(engine) as f64;
        Bounded { lower, estimate: lower, upper: upper as f64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The summed bounds of pages of responses, 5xx and engine errors.
    fn bounds(pages: &[(u64, u64, u64)]) -> (f64, f64) {
        let mut failures = Failures::default();
        let errors = |errored| Sequences { errored, ..Sequences::default() };
        let each = pages.iter().map(|page| failures.count(page.0, page.1, errors(page.2)));
        each.fold((0.0, 0.0), |(lower, upper), bad| (lower + bad.lower, upper + bad.upper))
    }

    #[test]
    fn the_bounds_are_the_larger_count_and_the_sum() {
        assert_eq!(bounds(&[(100, 5, 3)]), (5.0, 8.0));
        assert_eq!(bounds(&[(100, 5, 3), (100, 5, 3), (100, 5, 3)]), (15.0, 24.0));
        assert_eq!(bounds(&[(100, 0, 4), (100, 0, 4)]), (8.0, 8.0));
    }

    #[test]
    fn one_failure_torn_across_two_pages_may_be_one() {
        assert_eq!(bounds(&[(9, 0, 1), (9, 1, 0)]), (1.0, 2.0));
        assert_eq!(bounds(&[(0, 0, 1), (1, 1, 0)]), (1.0, 1.0));
    }

    #[test]
    fn a_request_with_many_failed_choices_fails_once() {
        assert_eq!(bounds(&[(1, 0, 4), (0, 0, 0), (5, 0, 0)]), (1.0, 1.0));
        let eight_choices = Sequences { finished: 259, errored: 8, ..Sequences::default() };
        let among_others = Failures::default().count(252, 0, eight_choices);
        assert_eq!((among_others.lower, among_others.upper), (1.0, 8.0));
    }
}
