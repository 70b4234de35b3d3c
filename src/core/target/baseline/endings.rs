//! Requests that ended without a first token, or without a finish.
//!
//! A server counts such a request only as an HTTP response. So each first token and each finish is a
//! credit that one response may use, and a response that finds none was bad. Requests in flight and
//! requests with several choices bring more credit than responses, which can hide a bad event but
//! never make one up.

use std::f64::consts::E;
use std::ops::AddAssign;

use crate::core::bounded::Bounded;
use crate::core::delta::Content;
use crate::core::settings::Indicator;
use crate::core::stored;
use crate::core::window::When;

/// A finish whose response has yet to be counted is remembered for at least this long.
const MEMORY_SECONDS: f64 = 30.0;
/// At first sight, no more finishes than this are taken to be waiting for their responses.
const MOST_UNSENT: u64 = 64;

/// What engines counted between two pages. Each choice of a request counts by itself.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sequences {
    pub first_tokens: u64,
    pub finished: u64,
    pub aborted: u64,
    pub errored: u64,
    /// Choices beyond a request's first.
    pub further_choices: u64,
    /// On the later page.
    pub in_flight: u64,
}

impl AddAssign for Sequences {
    fn add_assign(&mut self, other: Self) {
        self.first_tokens = self.first_tokens.saturating_add(other.first_tokens);
        self.finished = self.finished.saturating_add(other.finished);
        self.aborted = self.aborted.saturating_add(other.aborted);
        self.errored = self.errored.saturating_add(other.errored);
        self.further_choices = self.further_choices.saturating_add(other.further_choices);
        self.in_flight = self.in_flight.saturating_add(other.in_flight);
    }
}

/// Credit less responses. The first counts every sequence, and the second one for each request.
type Balances = [i64; 2];

#[derive(Clone, Debug, Default)]
pub(super) struct Endings {
    first_tokens: Balances,
    finishes: Balances,
    recent_finishes: f64,
    /// Bad events that the upper bound holds because they may have used the credit of requests in flight.
    doubted: u64,
    in_flight: u64,
    /// Then a request that was cancelled may have had several too, which no count tells.
    has_seen_choices: bool,
    /// The last page's time, responses and finishes. It may be torn, so the next one can pay its debts.
    waiting: Option<(When, u64, u64)>,
}

fn signed(count: u64) -> i64 {
    count.min(1 << 60).cast_signed()
}

impl Endings {
    /// `unsent` is how many more finishes than responses the server has counted in its life.
    pub fn at_first_sight(in_flight: u64, unsent: u64) -> Self {
        let unsent = unsent.max(in_flight.div_ceil(8)).min(MOST_UNSENT);
        Self {
            first_tokens: [signed(in_flight.saturating_add(unsent)), 0],
            finishes: [signed(unsent), 0],
            recent_finishes: unsent as f64,
            in_flight,
            ..Self::default()
        }
    }

    /// Takes a page's new responses of 2xx, and gives the verdict on those of the page before.
    pub fn advance(&mut self, when: When, responses: u64, new: Sequences) -> Vec<(When, Content)> {
        let completed = new.finished.saturating_sub(new.aborted).saturating_sub(new.errored);
        let gains = |count: u64| [signed(count), signed(count) - signed(new.further_choices)];
        let (first_tokens, finishes) = (gains(new.first_tokens), gains(completed));
        // Credit that this page's own responses leave over came late. So may a little more, if it is torn too.
        let late = |[all, strict]: Balances| {
            let left = |gain: i64| (gain - signed(responses)).max(0);
            [all.min(left(all).saturating_add(2 + all / 10)), left(strict)]
        };
        self.has_seen_choices |= new.further_choices > 0;
        let verdicts = self.release(late(first_tokens), late(finishes));

        let faded = (-when.range.length().as_secs_f64() / MEMORY_SECONDS).exp();
        self.recent_finishes = self.recent_finishes * faded + new.finished as f64;
        let unsent = (self.recent_finishes * E - 0.05).ceil() as i64;
        let book = |balances: &mut Balances, gains: Balances, most: i64| {
            for (balance, gain) in balances.iter_mut().zip(gains) {
                *balance = balance.saturating_add(gain - signed(responses)).min(most);
            }
        };
        book(&mut self.first_tokens, first_tokens, unsent.saturating_add(signed(new.in_flight)));
        book(&mut self.finishes, finishes, unsent);
        (self.waiting, self.in_flight) = (Some((when, responses, new.finished)), new.in_flight);
        verdicts
    }

    /// Gives the verdict without a next page. Any request that was finishing may have torn the last.
    pub fn flush(&mut self) -> Vec<(When, Content)> {
        let torn =
            [signed(self.in_flight) + signed(self.waiting.map_or(0, |(.., finishes)| finishes)), 0];
        self.release(torn, torn)
    }

    /// Debts that the late credit does not pay are bad events.
    fn release(&mut self, first_tokens: Balances, finishes: Balances) -> Vec<(When, Content)> {
        let Some((when, responses, _)) = self.waiting.take().filter(|waiting| waiting.1 > 0) else {
            return Vec::new();
        };
        // Credit to spare shows several prompts in one request. Those may hide anything.
        let is_batched = self.finishes[1] > signed(self.in_flight).saturating_add(2);
        let borrowed = signed(self.in_flight).saturating_sub(self.first_tokens[1].max(0)).max(0);
        let write_off = |balances: &mut Balances, late: Balances| {
            let [lower, upper] = [0, 1].map(|at| {
                let debt =
                    balances[at].saturating_add(late[at]).min(0).unsigned_abs().min(responses);
                balances[at] += signed(debt);
                debt
            });
            (lower, if is_batched { responses } else { upper.max(lower) })
        };
        let incomplete = write_off(&mut self.finishes, finishes);
        let (lower, upper) = write_off(&mut self.first_tokens, first_tokens);
        // A request without a first token has no finish either.
        let upper = if self.has_seen_choices { upper.max(incomplete.1) } else { upper };
        let doubt = borrowed
            .unsigned_abs()
            .saturating_sub(self.doubted)
            .min(incomplete.1.saturating_sub(upper));
        self.doubted = (self.doubted + doubt).saturating_sub(lower);

        let verdict = |indicator: Indicator, (lower, upper): (u64, u64)| {
            let failed = Bounded { upper: upper as f64, ..Bounded::exact(lower as f64) };
            (when, Content::Responses { indicator, count: responses as f64, failed })
        };
        vec![
            verdict(Indicator::Unanswered, (lower, upper + doubt)),
            verdict(Indicator::Incomplete, incomplete),
        ]
    }

    pub fn to_stored(&self) -> stored::Endings {
        let (waiting_responses, waiting_finishes) = self.waiting.map_or((0, 0), |it| (it.1, it.2));
        stored::Endings {
            balances: [self.first_tokens, self.finishes].concat(),
            recent_finishes: self.recent_finishes as f32,
            doubted: self.doubted,
            waiting_when: self.waiting.filter(|it| it.1 > 0).map(|(when, ..)| when.to_stored()),
            waiting_responses,
            waiting_finishes,
            in_flight: self.in_flight,
        }
    }

    pub fn from_stored(stored: &stored::Endings) -> Option<Self> {
        let ([first_tokens, finishes], []) = stored.balances.as_chunks() else { return None };
        let waiting =
            |when| (When::from_stored(when), stored.waiting_responses, stored.waiting_finishes);
        Some(Self {
            first_tokens: *first_tokens,
            finishes: *finishes,
            recent_finishes: stored.recent_finishes.into(),
            doubted: stored.doubted,
            in_flight: stored.in_flight,
            has_seen_choices: false,
            waiting: stored.waiting_when.as_ref().map(waiting),
        })
    }
}
