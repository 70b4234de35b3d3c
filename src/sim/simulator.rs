//! One vLLM server in virtual time: arrivals, its engines, and the faults that it can have.

use std::collections::HashMap;
use std::mem;

use fastrand::Rng;

use super::engine::{Engine, Sequence};
use super::metrics::{FinishReason, Metrics};
use super::request::{Ending, Request, Truth};
use super::scenario::{Scenario, Speeds, Workload, exponential};

/// The same scenario and calls give the same run, however `advance_to` cuts up the time.
///
/// ```
/// use vllm_slo_exporter::sim::{Scenario, Simulator};
///
/// let mut server = Simulator::new(Scenario::new("llama", 1));
/// server.advance_to(60.0);
/// server.speeds.step *= 3.0;
/// server.advance_to(120.0);
/// assert!(server.page().contains("vllm:inter_token_latency_seconds_bucket"));
/// assert!(server.take_truth().requests.len() > 150);
/// ```
#[derive(Clone, Debug)]
pub struct Simulator {
    /// A change applies to the requests that arrive from now on.
    pub workload: Workload,
    /// A change applies to the steps that begin from now on.
    pub speeds: Speeds,
    /// Open, so that a test can add what the engines do not model, such as preemptions.
    pub metrics: Metrics,
    now: f64,
    /// The Unix time of second 0.
    epoch: f64,
    rng: Rng,
    next_arrival: f64,
    /// The rate at which `next_arrival` was drawn.
    arrival_rate: f64,
    next_id: u64,
    engines: Vec<Engine>,
    hung: Vec<bool>,
    asleep: bool,
    /// Present when the truth is kept.
    ended: Option<Vec<Request>>,
    /// Requests that an HTTP client follows, each with its record once it has ended.
    followed: HashMap<u64, Option<Request>>,
}

/// How far a followed request has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    pub tokens: u32,
    pub ending: Option<Ending>,
}

impl Simulator {
    pub fn new(scenario: Scenario) -> Self {
        let Scenario { seed, shape, workload, speeds, keep_truth } = scenario;
        let mut rng = Rng::with_seed(seed);
        Self {
            workload,
            speeds,
            now: 0.0,
            epoch: shape.start_time.unwrap_or_default(),
            next_arrival: f64::INFINITY,
            arrival_rate: 0.0,
            next_id: 0,
            engines: (0..shape.engines).map(|_| Engine::new(rng.fork(), keep_truth)).collect(),
            hung: vec![false; shape.engines],
            asleep: false,
            ended: keep_truth.then(Vec::new),
            followed: HashMap::new(),
            metrics: Metrics::new(shape),
            rng,
        }
    }

    /// Seconds since the simulator was made.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// The body of `/metrics` now.
    pub fn page(&self) -> String {
        self.metrics.page()
    }

    /// Runs until `time`, if that is later than now.
    pub fn advance_to(&mut self, time: f64) {
        let rate = if self.asleep { 0.0 } else { self.workload.requests_per_second };
        if rate != self.arrival_rate {
            self.arrival_rate = rate;
            self.draw_next_arrival();
        }
        while self.next_arrival <= time {
            self.run_engines(self.next_arrival);
            let request = self.draw_request();
            self.accept(request, self.workload.patience);
            self.draw_next_arrival();
        }
        self.run_engines(time.max(self.now));
    }

    /// What has ended since the last call.
    pub fn take_truth(&mut self) -> Truth {
        let gaps = self.engines.iter_mut().filter_map(|engine| engine.gaps.as_mut());
        Truth {
            gaps: gaps.flat_map(mem::take).collect(),
            requests: self.ended.as_mut().map(mem::take).unwrap_or_default(),
        }
    }

    /// Freezes every engine in mid-step. Requests still arrive, but no gauge or histogram moves.
    pub fn hang(&mut self) {
        self.hung.fill(true);
    }

    /// Freezes the engine with this rank, which must exist.
    pub fn hang_engine(&mut self, rank: usize) {
        self.hung[rank] = true;
    }

    /// Whether any engine is frozen.
    pub fn is_hung(&self) -> bool {
        self.hung.contains(&true)
    }

    /// Aborts what is in flight and reports the sleep state. No requests arrive.
    pub fn sleep(&mut self) {
        self.cut_all_short(Ending::Finished(FinishReason::Abort));
        self.set_asleep(true);
        self.run_engines(self.now);
    }

    /// Ends a hang or a sleep.
    pub fn resume(&mut self) {
        for engine in &mut self.engines {
            engine.step_ends = engine.step_ends.max(self.now);
        }
        self.hung.fill(false);
        self.set_asleep(false);
    }

    /// Begins a new, healthy process now. What was in flight is lost.
    pub fn restart(&mut self) {
        self.cut_all_short(Ending::Lost);
        self.metrics.restart(self.epoch + self.now);
        self.resume();
    }

    /// Sends a request whose progress can be followed until [`Self::hang_up`].
    pub(super) fn submit(&mut self, prompt_tokens: u32, output_tokens: u32) -> u64 {
        let id = self.next_id;
        self.followed.insert(id, None);
        let ending = Ending::Finished(FinishReason::Length);
        self.accept(self.arriving(prompt_tokens, output_tokens.max(1), ending), f64::INFINITY);
        id
    }

    pub(super) fn progress(&self, id: u64) -> Progress {
        if let Some(Some(request)) = self.followed.get(&id) {
            return Progress { tokens: request.output_tokens, ending: Some(request.ending) };
        }
        let tokens = self.engines.iter().find_map(|engine| engine.tokens_of(id));
        Progress { tokens: tokens.unwrap_or(0), ending: None }
    }

    pub(super) fn hang_up(&mut self, id: u64) {
        self.followed.remove(&id);
        for engine in &mut self.engines {
            engine.cut_short(self.now, Ending::Disconnected, |sequence| sequence.id == id);
        }
        self.collect_ended();
    }

    /// The time until an engine next ends a step; infinite if none is working.
    pub(super) fn until_next_step(&self) -> f64 {
        let working = self.engines.iter().zip(&self.hung).filter(|(_, hung)| !**hung);
        working.map(|(engine, _)| engine.step_ends - self.now).fold(f64::INFINITY, f64::min)
    }

    fn draw_next_arrival(&mut self) {
        self.next_arrival = if self.arrival_rate > 0.0 {
            self.now + exponential(&mut self.rng) / self.arrival_rate
        } else {
            f64::INFINITY
        };
    }

    fn draw_request(&mut self) -> Request {
        let (workload, rng) = (&self.workload, &mut self.rng);
        let prompt_tokens = workload.prompt_tokens.draw(rng);
        let cached_tokens =
            if rng.f64() < workload.cache_hit_share { prompt_tokens / 2 } else { 0 };
        let length = workload.output_tokens.draw(rng);
        let length = if rng.f64() < workload.one_token_share { 1 } else { length };
        let part = rng.u32(1..=length);

        let mut lot = rng.f64();
        let mishap = [
            (workload.client_error_share, 0, Ending::Refused(400)),
            (workload.server_error_share, 0, Ending::Refused(500)),
            (workload.engine_error_share, part, Ending::Finished(FinishReason::Error)),
            (workload.disconnect_share, part, Ending::Disconnected),
        ]
        .into_iter()
        .find_map(|(share, tokens, ending)| {
            lot -= share;
            (lot < 0.0).then_some((tokens, ending))
        });
        let (tokens, ending) = mishap.unwrap_or((length, Ending::Finished(FinishReason::Stop)));
        Request { cached_tokens, ..self.arriving(prompt_tokens, tokens, ending) }
    }

    fn arriving(&self, prompt_tokens: u32, output_tokens: u32, ending: Ending) -> Request {
        Request {
            arrived: self.now,
            scheduled: None,
            first_token: None,
            ended: self.now,
            prompt_tokens,
            cached_tokens: 0,
            output_tokens,
            ending,
        }
    }

    fn accept(&mut self, request: Request, patience: f64) {
        let sequence = Sequence::new(self.next_id, request, patience);
        self.next_id += 1;
        match (request.ending, self.engines.iter_mut().min_by_key(|engine| engine.load())) {
            (Ending::Refused(_), _) | (_, None) => self.record(0, &sequence),
            (_, Some(engine)) => engine.enqueue(sequence),
        }
    }

    fn run_engines(&mut self, time: f64) {
        for (rank, engine) in self.engines.iter_mut().enumerate() {
            if self.hung[rank] || (self.asleep && engine.load() > 0) {
                engine.drop_impatient(time);
            } else {
                engine.run(self.now, time, &self.speeds, self.metrics.engine(rank));
            }
        }
        self.now = time;
        self.collect_ended();
    }

    fn cut_all_short(&mut self, ending: Ending) {
        for engine in &mut self.engines {
            engine.cut_short(self.now, ending, |_| true);
            engine.step_ends = f64::INFINITY;
        }
        self.collect_ended();
    }

    fn set_asleep(&mut self, asleep: bool) {
        self.asleep = asleep;
        for rank in 0..self.engines.len() {
            self.metrics.engine(rank).asleep = asleep;
        }
    }

    fn collect_ended(&mut self) {
        for rank in 0..self.engines.len() {
            for sequence in mem::take(&mut self.engines[rank].ended) {
                self.record(rank, &sequence);
            }
        }
    }

    fn record(&mut self, rank: usize, sequence: &Sequence) {
        let request = sequence.request;
        if let Some(finished) = request.finished() {
            self.metrics.engine(rank).finish(&finished);
        }
        match request.ending {
            Ending::Refused(status) => self.metrics.respond(status),
            // A stream's status is sent before anything can go wrong.
            Ending::Finished(_) | Ending::Disconnected => self.metrics.respond(200),
            Ending::Lost => {}
        }
        if let Some(followed) = self.followed.get_mut(&sequence.id) {
            *followed = Some(request);
        }
        if let Some(ended) = &mut self.ended {
            ended.push(request);
        }
    }
}
