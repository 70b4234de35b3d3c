//! The books of one engine.

use enum_map::{Enum, EnumMap};
use strum::IntoStaticStr;

use super::histogram::{Bounds, Histogram, repeat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FinishReason {
    Stop,
    Length,
    Abort,
    Error,
    Repetition,
}

/// What vLLM knows of a request when it finishes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finished {
    pub queue: f64,
    pub prefill: f64,
    pub decode: f64,
    /// Cached tokens included.
    pub prompt_tokens: u32,
    pub cached_tokens: u32,
    pub output_tokens: u32,
    pub reason: FinishReason,
}

impl Finished {
    /// A request with an uncached prompt of 100 tokens, which never queued and had even gaps.
    pub fn steady(ttft: f64, output_tokens: u32, seconds_per_token: f64) -> Self {
        Self {
            queue: 0.0,
            prefill: ttft,
            decode: f64::from(output_tokens.saturating_sub(1)) * seconds_per_token,
            prompt_tokens: 100,
            cached_tokens: 0,
            output_tokens,
            reason: FinishReason::Stop,
        }
    }

    pub fn ttft(&self) -> f64 {
        self.queue + self.prefill
    }

    pub fn e2e(&self) -> f64 {
        self.ttft() + self.decode
    }

    /// The time per output token after the first, if there was one.
    pub fn tpot(&self) -> Option<f64> {
        (self.output_tokens > 1).then(|| self.decode / f64::from(self.output_tokens - 1))
    }
}

/// Gauges and plain counters are set directly; the rest moves through the methods.
#[derive(Clone, Debug)]
pub struct EngineMetrics {
    pub running: usize,
    pub waiting: usize,
    /// From 0 to 1.
    pub kv_cache_usage: f64,
    pub asleep: bool,
    pub preemptions: u64,
    pub(super) prompt_tokens: u64,
    pub(super) cached_tokens: u64,
    pub(super) generation_tokens: u64,
    pub(super) drafts: u64,
    pub(super) draft_tokens: u64,
    pub(super) accepted_tokens: u64,
    pub(super) finishes: EnumMap<FinishReason, u64>,
    pub(super) ttft: Histogram,
    pub(super) itl: Histogram,
    pub(super) tpot: Histogram,
    pub(super) e2e: Histogram,
    pub(super) queue: Histogram,
    pub(super) inference: Histogram,
    pub(super) prefill: Histogram,
    pub(super) decode: Histogram,
    pub(super) prompt_lengths: Histogram,
    pub(super) computed_lengths: Histogram,
    pub(super) output_lengths: Histogram,
    pub(super) choices: Histogram,
}

impl EngineMetrics {
    pub(super) fn new(bounds: &Bounds) -> Self {
        let latency = || Histogram::new(&bounds.request_latency);
        let tokens = || Histogram::new(&bounds.request_tokens);
        Self {
            running: 0,
            waiting: 0,
            kv_cache_usage: 0.0,
            asleep: false,
            preemptions: 0,
            prompt_tokens: 0,
            cached_tokens: 0,
            generation_tokens: 0,
            drafts: 0,
            draft_tokens: 0,
            accepted_tokens: 0,
            finishes: EnumMap::default(),
            ttft: Histogram::new(&bounds.time_to_first_token),
            itl: Histogram::new(&bounds.inter_token_latency),
            tpot: Histogram::new(&bounds.inter_token_latency),
            e2e: latency(),
            queue: latency(),
            inference: latency(),
            prefill: latency(),
            decode: latency(),
            prompt_lengths: tokens(),
            computed_lengths: tokens(),
            output_lengths: tokens(),
            choices: Histogram::new(&[1.0, 2.0, 5.0, 10.0, 20.0]),
        }
    }

    fn counts(&mut self) -> (impl Iterator<Item = &mut u64>, [&mut Histogram; 12]) {
        let counters = [
            &mut self.preemptions,
            &mut self.prompt_tokens,
            &mut self.cached_tokens,
            &mut self.generation_tokens,
            &mut self.drafts,
            &mut self.draft_tokens,
            &mut self.accepted_tokens,
        ];
        let histograms = [
            &mut self.ttft,
            &mut self.itl,
            &mut self.tpot,
            &mut self.e2e,
            &mut self.queue,
            &mut self.inference,
            &mut self.prefill,
            &mut self.decode,
            &mut self.prompt_lengths,
            &mut self.computed_lengths,
            &mut self.output_lengths,
            &mut self.choices,
        ];
        (counters.into_iter().chain(self.finishes.values_mut()), histograms)
    }

    pub(super) fn repeat_since(&mut self, mut earlier: Self, times: u64) {
        let (now, then) = (self.counts(), earlier.counts());
        now.0.zip(then.0).for_each(|(count, earlier)| repeat(count, *earlier, times));
        now.1
            .into_iter()
            .zip(then.1)
            .for_each(|(histogram, earlier)| histogram.repeat_since(earlier, times));
    }

    /// A request's first output event, which carries one token.
    pub fn first_token(&mut self, ttft: f64, prompt_tokens: u32, cached_tokens: u32) {
        self.ttft.observe(ttft);
        self.prompt_tokens += u64::from(prompt_tokens);
        self.cached_tokens += u64::from(cached_tokens.min(prompt_tokens));
        self.generation_tokens += 1;
    }

    /// A later output event: one sample, however many tokens it carries.
    pub fn gap(&mut self, seconds: f64, tokens: u32) {
        self.gaps(seconds, 1, tokens.into());
    }

    /// Several later events, each after the same gap, that carry `tokens` between them.
    pub fn gaps(&mut self, seconds: f64, events: u64, tokens: u64) {
        self.itl.observe_many(seconds, events);
        self.generation_tokens += tokens;
    }

    /// Speculative drafts, with their tokens in all. The page has these counters after the first.
    pub fn drafted(&mut self, drafts: u64, draft_tokens: u64, accepted_tokens: u64) {
        self.drafts += drafts;
        self.draft_tokens += draft_tokens;
        self.accepted_tokens += accepted_tokens;
    }

    /// A request's finish, without its output events. A client's disconnect has no finish.
    pub fn finish(&mut self, request: &Finished) {
        self.finish_choices(request, 1);
    }

    /// The same for a request whose choices, which each had a first token, end alike.
    pub fn finish_choices(&mut self, request: &Finished, choices: u32) {
        (0..choices).for_each(|_| self.finish_choice(request));
        self.choices.observe(choices.into());
    }

    fn finish_choice(&mut self, request: &Finished) {
        self.finishes[request.reason] += 1;
        self.tpot.observe(request.tpot().unwrap_or(0.0));
        self.e2e.observe(request.e2e());
        self.queue.observe(request.queue);
        self.inference.observe(request.prefill + request.decode);
        self.prefill.observe(request.prefill);
        self.decode.observe(request.decode);
        self.prompt_lengths.observe(request.prompt_tokens.into());
        let computed = request.prompt_tokens.saturating_sub(request.cached_tokens);
        self.computed_lengths.observe(computed.into());
        self.output_lengths.observe(request.output_tokens.into());
    }

    /// A request's first token, even gaps of one token each, and finish.
    pub fn whole_request(&mut self, request: &Finished) {
        self.first_token(request.ttft(), request.prompt_tokens, request.cached_tokens);
        if let Some(gap) = request.tpot() {
            let later = u64::from(request.output_tokens - 1);
            self.gaps(gap, later, later);
        }
        self.finish(request);
    }
}
