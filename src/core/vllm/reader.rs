//! Reads a page as it arrives, and says why when it is not vLLM's.

use std::collections::HashMap;

use super::draft::{EngineDraft, Scratch, count_of};
use super::names::{self, Field};
use super::{Flavor, Prefix, Process, Responses, Snapshot};
use crate::core::exposition::{Ending, Outline, Sample, ScanError, Scanner, unescape};
use crate::core::failure::{Failure, Reason};

/// Label sets on one page: engines, times models, times Ray workers.
pub const MAX_ENGINES: usize = 512;
/// Buckets on one page, in the histograms that we read.
pub const MAX_PAGE_BUCKETS: usize = 200_000;
/// Labels on a series that we read.
pub const MAX_LABELS: usize = 64;
/// The text of those labels together.
pub const MAX_LABEL_BYTES: usize = 4_096;

#[derive(Debug, Default)]
pub struct PageReader {
    scanner: Scanner,
    page: PageDraft,
    first_byte: Option<u8>,
}

#[derive(Debug, Default)]
struct PageDraft {
    engines: Vec<EngineDraft>,
    /// Positions in `engines`, by prefix and canonical label set.
    positions: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    /// The labels last seen without `le`, and their engine, since most lines repeat them.
    recent: (Vec<u8>, Option<usize>),
    /// What the last sample fed, for the buckets that follow it.
    last: Option<(Field, usize)>,
    buckets: usize,
    started: Option<f64>,
    responses: Option<Responses>,
    flavor: Flavor,
    clues: Clues,
}

/// What a page without engines is.
#[derive(Debug, Default)]
struct Clues {
    any_sample: bool,
    other_engine: Option<&'static str>,
    api_server: bool,
    cache_config: bool,
}

impl From<ScanError> for Failure {
    fn from(error: ScanError) -> Self {
        let reason = match error {
            ScanError::LineTooLong { .. } => Reason::LineTooLong,
            ScanError::Syntax { .. } => Reason::Malformed,
            ScanError::Unfinished { .. } => Reason::Truncated,
        };
        Self::new(reason, error.to_string())
    }
}

impl PageReader {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(scanner: Scanner) -> Self {
        Self { scanner, ..Self::default() }
    }

    /// What a [`Scanner::learning`] has outlined so far.
    pub fn take_outline(&mut self) -> Option<Outline> {
        self.scanner.take_outline()
    }

    /// Reads a page that is already whole.
    pub fn read(page: &[u8]) -> Result<Snapshot, Failure> {
        let mut reader = Self::new();
        reader.feed(page)?;
        reader.finish()
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.first_byte = self.first_byte.or(bytes.trim_ascii_start().first().copied());
        let outcome = self.scanner.feed(bytes, &mut |sample| self.page.take(&sample));
        outcome.map_err(|failure| self.page.explain(failure, self.first_byte))
    }

    pub fn finish(mut self) -> Result<Snapshot, Failure> {
        let outcome = self.scanner.finish(&mut |sample| self.page.take(&sample));
        let ending = outcome.map_err(|failure| self.page.explain(failure, self.first_byte))?;
        self.page.finish(ending)
    }
}

impl PageDraft {
    /// A reply that fails before its first sample is no broken metrics page, but something else.
    fn explain(&self, failure: Failure, first_byte: Option<u8>) -> Failure {
        let detail = match first_byte {
            _ if self.clues.any_sample => return failure,
            Some(b'#') => return failure,
            Some(b'<') => "the reply is HTML, perhaps a login page or a proxy's error page",
            Some(b'{' | b'[') => "the reply is JSON; the URL should end in /metrics",
            _ => "the reply is not in Prometheus's text format",
        };
        Failure::new(Reason::NotMetrics, detail)
    }

    #[inline(always)]
    fn take(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        if !sample.same_histogram {
            self.last = self.route(sample)?;
        }
        let Some((field, position)) = self.last else { return Ok(()) };
        self.buckets += usize::from(matches!(field, Field::Bucket(_)));
        if self.buckets > MAX_PAGE_BUCKETS {
            let detail = format!("the page has more than {MAX_PAGE_BUCKETS} buckets");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        self.engines[position].take(field, sample)
    }

    #[inline(never)]
    fn route(&mut self, sample: &Sample<'_>) -> Result<Option<(Field, usize)>, Failure> {
        self.clues.any_sample = true;
        let (prefix, name) = names::split_prefix(sample.name);
        if prefix != Prefix::Bare && sample.le.is_none() {
            self.flavor.at_least = self.flavor.at_least.max(names::introduced(name).unwrap_or(0));
        }
        if let Some(field) = names::field(name) {
            let (labels, engine) = &self.recent;
            let repeated = engine
                .filter(|&at| labels == sample.label_text && self.engines[at].prefix == prefix);
            let position =
                if repeated.is_some() { repeated } else { self.position(prefix, sample)? };
            if repeated.is_none() && sample.le.is_none() {
                sample.label_text.clone_into(&mut self.recent.0);
                self.recent.1 = position;
            }
            return Ok(position.map(|position| (field, position)));
        }
        match (prefix, name) {
            (Prefix::Bare, b"process_start_time_seconds") => {
                self.started = Some(sample.value()).filter(|time| time.is_finite() && *time > 0.0);
            }
            (Prefix::Bare, b"http_requests_total") => self.take_responses(sample)?,
            (Prefix::Bare, b"http_request_duration_highr_seconds_count") => {
                self.clues.api_server = true;
            }
            (Prefix::Bare, _) if self.engines.is_empty() => {
                self.clues.other_engine = self.clues.other_engine.or(names::other_engine(name));
            }
            (Prefix::Bare, _) => {}
            (_, b"cache_config_info") => self.clues.cache_config = true,
            _ => self.clues.api_server = true,
        }
        Ok(None)
    }

    fn take_responses(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        let (mut post, mut inference, mut class) = (false, false, None);
        for (name, value) in sample.labels() {
            match name {
                b"method" => post = value.eq_ignore_ascii_case(b"POST"),
                b"handler" => inference = names::is_inference_route(value),
                b"status" => class = value.first().copied(),
                _ => {}
            }
        }
        let responses = self.responses.get_or_insert_default();
        self.clues.api_server |= inference;
        let total = match class {
            _ if !(post && inference) => return Ok(()),
            Some(b'5') => &mut responses.server_errors,
            Some(b'2') => &mut responses.served,
            // A redirect is followed by the request itself, and a 4xx is the client's fault.
            _ => return Ok(()),
        };
        *total = total.saturating_add(count_of(sample)?);
        Ok(())
    }

    /// The engine that a sample belongs to. Names without a prefix are too common to go by alone.
    fn position(&mut self, prefix: Prefix, sample: &Sample<'_>) -> Result<Option<usize>, Failure> {
        let mut pairs = [(&b""[..], &b""[..]); MAX_LABELS];
        let mut count = 0;
        for (index, pair) in sample.labels().enumerate() {
            if index >= MAX_LABELS || sample.label_text.len() > MAX_LABEL_BYTES {
                let name = String::from_utf8_lossy(sample.name);
                let detail = format!(
                    "{name} has more than {MAX_LABELS} labels or {MAX_LABEL_BYTES} bytes of them"
                );
                return Err(Failure::new(Reason::TooManyLabels, detail));
            }
            let within_engine =
                matches!(pair.0, b"le" | b"finished_reason" | b"sleep_state" | b"pid");
            if !within_engine && !pair.1.is_empty() {
                pairs[count] = pair;
                count += 1;
            }
        }
        let pairs = &mut pairs[..count];
        if prefix == Prefix::Bare && !pairs.iter().any(|pair| pair.0 == b"model_name") {
            return Ok(None);
        }
        pairs.sort_unstable();
        self.key.clear();
        self.key.push(prefix as u8);
        for (name, value) in pairs.iter() {
            for part in [name, &b"=\""[..], value, b"\""] {
                self.key.extend_from_slice(part);
            }
        }
        // Nearly every page has one engine, which needs no hashing.
        if let [only] = self.engines.as_slice()
            && only.prefix == prefix
            && only.engine.key.as_bytes() == &self.key[1..]
        {
            return Ok(Some(0));
        }
        match self.positions.get(&self.key) {
            Some(&position) => Ok(Some(position)),
            None => self.add_engine(prefix, pairs).map(Some),
        }
    }

    fn add_engine(&mut self, prefix: Prefix, pairs: &[(&[u8], &[u8])]) -> Result<usize, Failure> {
        let position = self.engines.len();
        if position >= MAX_ENGINES {
            let detail = format!("the page has more than {MAX_ENGINES} engines or label sets");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        let label = |names: &[&str]| {
            let find = |name: &&str| pairs.iter().find(|pair| pair.0 == name.as_bytes());
            names.iter().find_map(find).map(|pair| unescape(pair.1))
        };
        let engine = label(&["engine"]);
        self.flavor.v1_engine |= engine.is_some();
        let engine = engine.unwrap_or("0".into());
        let name = match label(&["ReplicaId", "WorkerId"]) {
            Some(replica) => format!("{replica}/{engine}").into(),
            None => engine.into(),
        };
        let worker = label(&["WorkerId", "ReplicaId"]).unwrap_or_default().into();
        let key = String::from_utf8_lossy(&self.key[1..]).into();
        // Triton's vLLM backend calls the label `model`.
        let model = label(&["model_name", "model"]).map(Into::into);
        self.engines.reserve_exact(usize::from(position == 0));
        self.engines.push(EngineDraft::new(prefix, worker, key, model, name));
        self.positions.insert(self.key.clone(), position);
        Ok(position)
    }

    fn finish(mut self, ending: Ending) -> Result<Snapshot, Failure> {
        // A page that has the same series under two prefixes counts once.
        let best = self.engines.iter().map(|draft| draft.prefix).max();
        let prefix = match best {
            Some(Prefix::Bare) if self.clues.other_engine.is_some() => {
                return Err(self.clues.refusal());
            }
            Some(prefix) => prefix,
            // The old engine exports nothing else until its first statistics.
            None if self.clues.cache_config => Prefix::Vllm,
            None => return Err(self.clues.refusal()),
        };
        let mut processes: Vec<Process> = Vec::with_capacity(1);
        let mut scratch = Scratch::default();
        for mut draft in self.engines.into_iter().filter(|draft| draft.prefix == prefix) {
            let worker = std::mem::take(&mut draft.worker);
            let engine = draft.finish(&mut scratch)?;
            match processes.iter_mut().find(|process| process.worker == worker) {
                Some(process) => process.engines.push(engine),
                None => {
                    processes.push(Process { worker, engines: vec![engine], ..Process::default() })
                }
            }
        }
        if processes.is_empty() {
            processes.push(Process::default());
        }
        // On Ray, these two describe the agent that serves the page.
        if let Some(own) = processes.iter_mut().find(|process| process.worker.is_empty()) {
            own.started = self.started;
            let one_model = own.engines.windows(2).all(|pair| pair[0].model == pair[1].model);
            own.responses = self.responses.filter(|_| one_model);
        }
        self.flavor.prefix = prefix;
        self.flavor.rust_frontend =
            prefix == Prefix::Vllm && ending == Ending::Marked && self.started.is_none();
        Ok(Snapshot { processes, flavor: self.flavor, ending })
    }
}

impl Clues {
    fn refusal(&self) -> Failure {
        match self.other_engine {
            Some(engine) => Failure::new(
                Reason::NotVllm,
                format!("these are the metrics of {engine}, not vLLM's"),
            ),
            None if self.api_server => Failure::new(
                Reason::NoEngineMetrics,
                "the page has no vLLM engine metrics; was vLLM started with --disable-log-stats?",
            ),
            None if self.any_sample => Failure::new(
                Reason::NotVllm,
                "the page has none of vLLM's metrics: another program, or vLLM with --disable-log-stats",
            ),
            None => Failure::new(Reason::NotMetrics, "the reply has no metrics at all"),
        }
    }
}
