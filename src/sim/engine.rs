//! One engine's scheduler: a queue, chunked prefill and continuous batching.
//!
//! Every decoding sequence gains the same number of tokens in a step, so one odometer serves them
//! all, and a step in which nothing begins or ends costs the same whatever the batch holds.

use std::collections::VecDeque;

use fastrand::Rng;

use super::metrics::EngineMetrics;
use super::request::{Ending, Gap, Request};
use super::scenario::Speeds;

/// The share of the KV cache that a full batch takes.
const FULL_BATCH_KV_USAGE: f64 = 0.95;

/// A request in flight. Its `output_tokens` and `ending` are what is planned for it.
#[derive(Clone, Debug)]
pub(super) struct Sequence {
    pub id: u64,
    pub request: Request,
    gives_up: f64,
    prompt_left: u32,
    /// The odometer's reading at its last token.
    last_token: u64,
}

impl Sequence {
    pub fn new(id: u64, request: Request, patience: f64) -> Self {
        let prompt_left = request.prompt_tokens.saturating_sub(request.cached_tokens);
        Self { id, request, gives_up: request.arrived + patience, prompt_left, last_token: 0 }
    }

    fn tokens(&self, odometer: u64) -> u32 {
        let to_come = self.last_token.saturating_sub(odometer) as u32;
        self.request.first_token.map_or(0, |_| self.request.output_tokens - to_come)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Engine {
    rng: Rng,
    waiting: VecDeque<Sequence>,
    prefilling: Vec<Sequence>,
    decoding: Vec<Sequence>,
    odometer: u64,
    /// No decoding sequence ends before the odometer reads this.
    next_finish: u64,
    step_began: f64,
    /// Infinite while the engine is idle.
    pub step_ends: f64,
    /// Sequences that have ended, for the simulator to collect.
    pub ended: Vec<Sequence>,
    /// Present when the truth is kept.
    pub gaps: Option<Vec<Gap>>,
}

impl Engine {
    pub fn new(rng: Rng, keep_gaps: bool) -> Self {
        Self {
            rng,
            waiting: VecDeque::new(),
            prefilling: Vec::new(),
            decoding: Vec::new(),
            odometer: 0,
            next_finish: u64::MAX,
            step_began: 0.0,
            step_ends: f64::INFINITY,
            ended: Vec::new(),
            gaps: keep_gaps.then(Vec::new),
        }
    }

    pub fn load(&self) -> usize {
        self.waiting.len() + self.running()
    }

    fn running(&self) -> usize {
        self.prefilling.len() + self.decoding.len()
    }

    pub fn enqueue(&mut self, sequence: Sequence) {
        self.waiting.push_back(sequence);
    }

    /// The tokens that a sequence has produced, if it is in flight here.
    pub fn tokens_of(&self, id: u64) -> Option<u32> {
        let mut all = self.decoding.iter().chain(&self.prefilling).chain(&self.waiting);
        all.find(|each| each.id == id).map(|each| each.tokens(self.odometer))
    }

    /// Ends the chosen sequences before their time.
    pub fn cut_short(&mut self, now: f64, ending: Ending, chosen: impl Fn(&Sequence) -> bool) {
        let mut cut: Vec<_> = self.waiting.iter().filter(|each| chosen(each)).cloned().collect();
        self.waiting.retain(|each| !chosen(each));
        cut.extend(self.prefilling.extract_if(.., |each| chosen(each)));
        cut.extend(self.decoding.extract_if(.., |each| chosen(each)));
        for mut sequence in cut {
            sequence.request.output_tokens = sequence.tokens(self.odometer);
            sequence.request.ending = ending;
            self.end(sequence, now);
        }
    }

    /// Hangs up the clients that have waited too long in the queue.
    pub fn drop_impatient(&mut self, now: f64) {
        while let Some(mut sequence) = self.waiting.pop_front_if(|each| each.gives_up <= now) {
            sequence.request.output_tokens = 0;
            sequence.request.ending = Ending::Disconnected;
            let gave_up = sequence.gives_up;
            self.end(sequence, gave_up);
        }
    }

    /// Runs every step that ends by `time`. An idle engine with work begins at `from`.
    pub fn run(&mut self, from: f64, time: f64, speeds: &Speeds, books: &mut EngineMetrics) {
        if self.step_ends == f64::INFINITY {
            self.begin_step(from, speeds, books);
        }
        while self.step_ends <= time {
            let now = self.step_ends;
            self.decode(now, speeds, books);
            if !self.prefilling.is_empty() {
                self.emit_first_tokens(now, books);
            }
            if self.odometer >= self.next_finish {
                self.retire(now);
            }
            self.begin_step(now, speeds, books);
        }
    }

    fn begin_step(&mut self, now: f64, speeds: &Speeds, books: &mut EngineMetrics) {
        let busy = !self.waiting.is_empty() || !self.prefilling.is_empty();
        let prompt_tokens = if busy { self.schedule_prompts(now, speeds) } else { 0 };
        books.running = self.running();
        books.waiting = self.waiting.len();
        books.kv_cache_usage = FULL_BATCH_KV_USAGE * books.running as f64
            / speeds.max_sequences.max(books.running).max(1) as f64;

        self.step_began = now;
        self.step_ends = if books.running == 0 {
            f64::INFINITY
        } else {
            let seconds = speeds.step
                + speeds.step_per_sequence * self.decoding.len() as f64
                + f64::from(prompt_tokens) / speeds.prefill_tokens_per_second;
            now + seconds * (1.0 + speeds.jitter * (2.0 * self.rng.f64() - 1.0))
        };
    }

    /// Spends the step's prompt budget, first come first served, and returns what it spent.
    fn schedule_prompts(&mut self, now: f64, speeds: &Speeds) -> u32 {
        fn spend(budget: &mut u32, sequence: &mut Sequence) {
            let chunk = sequence.prompt_left.min(*budget);
            sequence.prompt_left -= chunk;
            *budget -= chunk;
        }
        self.drop_impatient(now);
        let mut budget = speeds.max_prefill_tokens;
        for sequence in &mut self.prefilling {
            spend(&mut budget, sequence);
        }
        while budget > 0 && self.running() < speeds.max_sequences {
            let Some(mut sequence) = self.waiting.pop_front() else { break };
            sequence.request.scheduled = Some(now);
            spend(&mut budget, &mut sequence);
            self.prefilling.push(sequence);
        }
        speeds.max_prefill_tokens - budget
    }

    fn decode(&mut self, now: f64, speeds: &Speeds, books: &mut EngineMetrics) {
        let streams = self.decoding.len() as u64;
        if streams == 0 {
            return;
        }
        let mut accepted = 0;
        if let Some(speculation) = speeds.speculation {
            let drafted = u64::from(speculation.draft_tokens);
            while accepted < drafted && self.rng.f64() < speculation.acceptance {
                accepted += 1;
            }
            books.drafted(streams, streams * drafted, streams * accepted);
        }
        self.odometer += 1 + accepted;
        let mut tokens = streams * (1 + accepted);
        if self.odometer > self.next_finish {
            // Accepted tokens past the end of an answer are thrown away.
            let past = |each: &Sequence| self.odometer.saturating_sub(each.last_token);
            tokens -= self.decoding.iter().map(past).sum::<u64>();
        }
        let seconds = now - self.step_began;
        books.gaps(seconds, streams, tokens);
        if let Some(gaps) = &mut self.gaps {
            gaps.push(Gap { ended: now, seconds, streams, tokens });
        }
    }

    fn emit_first_tokens(&mut self, now: f64, books: &mut EngineMetrics) {
        for mut sequence in self.prefilling.extract_if(.., |each| each.prompt_left == 0) {
            let request = &mut sequence.request;
            request.first_token = Some(now);
            books.first_token(now - request.arrived, request.prompt_tokens, request.cached_tokens);
            sequence.last_token = self.odometer + u64::from(request.output_tokens - 1);
            self.next_finish = self.next_finish.min(sequence.last_token);
            self.decoding.push(sequence);
        }
    }

    fn retire(&mut self, now: f64) {
        self.next_finish = u64::MAX;
        let mut index = 0;
        while index < self.decoding.len() {
            let last_token = self.decoding[index].last_token;
            if last_token <= self.odometer {
                let sequence = self.decoding.swap_remove(index);
                self.end(sequence, now);
            } else {
                self.next_finish = self.next_finish.min(last_token);
                index += 1;
            }
        }
    }

    fn end(&mut self, mut sequence: Sequence, now: f64) {
        sequence.request.ended = now;
        self.ended.push(sequence);
    }
}
