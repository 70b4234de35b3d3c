//! Reads a page as it arrives, by the table of whichever engine its names belong to.

use std::collections::HashMap;

use super::draft::{EngineDraft, Scratch, count_of};
use super::names::{self, Field, Meaning, Namespace};
use super::refusal::{self, Clues};
use super::{Arrivals, EngineKind, Process, Responses, ServerMetric, Snapshot, Version};
use crate::core::exposition::{Ending, Outline, Sample, ScanError, Scanner, unescape};
use crate::core::failure::{Failure, Reason};

/// Label sets on one page: engines, times models, times workers.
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
}

#[derive(Debug, Default)]
struct PageDraft {
    engines: Vec<EngineDraft>,
    /// Positions in `engines`, by namespace and canonical label set.
    positions: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    /// The labels last seen without `le`, and their engine, since most lines repeat them.
    recent: (Vec<u8>, Option<usize>),
    /// What the last sample fed, for the buckets that follow it.
    last: Option<(Field, usize)>,
    buckets: usize,
    started: Option<f64>,
    responses: Option<Responses>,
    arrivals: Arrivals,
    loaded: Option<Namespace>,
    host: Option<Namespace>,
    /// The `instance` label of the first engine, which a collector gives to each server that it gathers.
    instance: Option<String>,
    version: Version,
    clues: Clues,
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
        self.page.clues.saw_bytes(bytes);
        let outcome = self.scanner.feed(bytes, &mut |sample| self.page.take(&sample));
        outcome.map_err(|failure| self.page.clues.explain(failure))
    }

    /// For a source that has samples rather than bytes.
    pub fn take(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        self.page.take(sample)
    }

    pub fn finish(mut self) -> Result<Snapshot, Failure> {
        let outcome = self.scanner.finish(&mut |sample| self.page.take(&sample));
        let ending = outcome.map_err(|failure| self.page.clues.explain(failure))?;
        self.page.finish(ending)
    }
}

impl PageDraft {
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
        self.clues.saw_sample();
        let known = names::look_up(sample.name);
        if let Some(known) = known.filter(|_| sample.le.is_none()) {
            self.version.at_least = self.version.at_least.max(known.introduced);
        }
        match known.and_then(|known| known.meaning) {
            Some(Meaning::Engine(namespace, field)) => {
                return Ok(self.engine_of(namespace, sample)?.map(|position| (field, position)));
            }
            Some(Meaning::Loaded(namespace)) => self.loaded = Some(namespace),
            Some(Meaning::Router) => return Err(refusal::router()),
            Some(Meaning::Server(_, ServerMetric::Arrivals)) => {
                let count = count_of(sample).unwrap_or(0);
                self.arrivals.begun = self.arrivals.begun.saturating_add(count);
            }
            Some(Meaning::Server(_, ServerMetric::StartTime)) => {
                self.started = Some(sample.value()).filter(|time| time.is_finite() && *time > 0.0);
            }
            Some(Meaning::Server(kind, ServerMetric::Responses)) => {
                self.take_responses(kind, sample)?;
            }
            Some(Meaning::Server(kind, ServerMetric::Present)) => self.clues.saw_server(kind),
            None if self.engines.is_empty() => {
                self.clues.saw_unread(sample.name);
                self.host = self.host.or_else(|| names::hosted_by(sample.name));
            }
            None => {}
        }
        Ok(None)
    }

    fn engine_of(
        &mut self,
        namespace: Namespace,
        sample: &Sample<'_>,
    ) -> Result<Option<usize>, Failure> {
        let (labels, engine) = &self.recent;
        let is_same = |at: usize| self.engines[at].namespace.rank == namespace.rank;
        if engine.is_some_and(is_same) && labels == sample.label_text {
            return Ok(*engine);
        }
        let position = self.position(namespace, sample)?;
        if sample.le.is_none() {
            sample.label_text.clone_into(&mut self.recent.0);
            self.recent.1 = position;
        }
        Ok(position)
    }

    fn take_responses(
        &mut self,
        kind: &'static EngineKind,
        sample: &Sample<'_>,
    ) -> Result<(), Failure> {
        let (mut post, mut inference, mut class) = (false, false, None);
        for (name, value) in sample.labels() {
            match name {
                b"method" => post = value.eq_ignore_ascii_case(b"POST"),
                b"status" => class = value.first().copied(),
                _ if name == kind.labels.route.as_bytes() => {
                    let mut routes = kind.inference_routes.iter();
                    inference = routes.any(|route| value.ends_with(route.as_bytes()));
                }
                _ => {}
            }
        }
        let responses = self.responses.get_or_insert_default();
        if inference {
            self.clues.saw_server(kind);
        }
        let total = match class {
            _ if !post => return Ok(()),
            Some(b'5') if inference => &mut responses.server_errors,
            Some(b'2') if inference => &mut responses.served,
            // A redirect is followed by the request itself, and a 4xx is the client's fault.
            _ => &mut self.arrivals.harmless,
        };
        *total = total.saturating_add(count_of(sample)?);
        Ok(())
    }

    /// The engine that a sample belongs to.
    fn position(
        &mut self,
        namespace: Namespace,
        sample: &Sample<'_>,
    ) -> Result<Option<usize>, Failure> {
        let mut pairs = [(&b""[..], &b""[..]); MAX_LABELS];
        let mut count = 0;
        let labels = &namespace.kind.labels;
        let within_engine = ["le", labels.finish_reason, labels.sleep_state, labels.copy];
        for (index, pair) in sample.labels().enumerate() {
            if index >= MAX_LABELS || sample.label_text.len() > MAX_LABEL_BYTES {
                let name = String::from_utf8_lossy(sample.name);
                let detail = format!(
                    "{name} has more than {MAX_LABELS} labels or {MAX_LABEL_BYTES} bytes of them"
                );
                return Err(Failure::new(Reason::TooManyLabels, detail));
            }
            if within_engine.iter().all(|name| name.as_bytes() != pair.0) && !pair.1.is_empty() {
                pairs[count] = pair;
                count += 1;
            }
        }
        let pairs = &mut pairs[..count];
        let is_model = |name: &[u8]| labels.model.first().is_some_and(|own| own.as_bytes() == name);
        if namespace.is_bare() && !pairs.iter().any(|pair| is_model(pair.0)) {
            return Ok(None);
        }
        pairs.sort_unstable();
        self.key.clear();
        self.key.push(namespace.rank);
        for (name, value) in pairs.iter() {
            for part in [name, &b"=\""[..], value, b"\""] {
                self.key.extend_from_slice(part);
            }
        }
        // Nearly every page has one engine, which needs no hashing.
        if let [only] = self.engines.as_slice()
            && only.namespace.rank == namespace.rank
            && only.engine.key.as_bytes() == &self.key[1..]
        {
            return Ok(Some(0));
        }
        match self.positions.get(&self.key) {
            Some(&position) => Ok(Some(position)),
            None => self.add_engine(namespace, pairs, sample).map(Some),
        }
    }

    fn add_engine(
        &mut self,
        namespace: Namespace,
        pairs: &[(&[u8], &[u8])],
        sample: &Sample<'_>,
    ) -> Result<usize, Failure> {
        let position = self.engines.len();
        if position >= MAX_ENGINES {
            let detail = format!("the page has more than {MAX_ENGINES} engines or label sets");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        let label = |names: &[&str]| {
            let find = |name: &&str| pairs.iter().find(|pair| pair.0 == name.as_bytes());
            names.iter().find_map(find).map(|pair| unescape(pair.1))
        };
        if let Some(instance) = label(&["instance"]) {
            let is_federated = sample.has_timestamp() && label(&["job"]).is_some();
            if is_federated
                || *self.instance.get_or_insert_with(|| instance.to_string()) != instance
            {
                return Err(refusal::gathered());
            }
        }
        let labels = &namespace.kind.labels;
        let engine = label(labels.engine);
        self.version.numbers_engines |= engine.is_some();
        let engine = engine.unwrap_or("0".into());
        let name = match label(labels.replica) {
            Some(replica) => format!("{replica}/{engine}").into(),
            None => engine.into(),
        };
        let worker = label(labels.worker).unwrap_or_default().into();
        let key = String::from_utf8_lossy(&self.key[1..]).into();
        let model = label(labels.model).map(Into::into);
        self.engines.reserve_exact(usize::from(position == 0));
        self.engines.push(EngineDraft::new(namespace, worker, key, model, name));
        self.positions.insert(self.key.clone(), position);
        Ok(position)
    }

    fn finish(self, ending: Ending) -> Result<Snapshot, Failure> {
        let best = self.engines.iter().map(|draft| draft.namespace).max_by_key(|each| each.rank);
        let namespace = (best.or(self.loaded).or(self.host))
            .filter(|namespace| !(namespace.is_bare() && self.clues.show_other_engine()))
            .ok_or_else(|| self.clues.refusal())?;
        let dialect = (namespace.prefix.dialect)(ending, self.started.is_some());
        let process = |worker, engines| Process {
            dialect,
            worker,
            started: None,
            responses: None,
            arrivals: Arrivals::default(),
            engines,
        };
        let mut processes: Vec<Process> = Vec::with_capacity(1);
        let mut scratch = Scratch::default();
        let drafts = self.engines.into_iter();
        for mut draft in drafts.filter(|draft| draft.namespace.rank == namespace.rank) {
            let worker = std::mem::take(&mut draft.worker);
            let engine = draft.finish(&mut scratch)?;
            match processes.iter_mut().find(|process| process.worker == worker) {
                Some(process) => process.engines.push(engine),
                None => processes.push(process(worker, vec![engine])),
            }
        }
        if processes.is_empty() {
            processes.push(process(Box::default(), Vec::new()));
        }
        // On a page of workers, these two describe the agent that serves it.
        if let Some(own) = processes.iter_mut().find(|process| process.worker.is_empty()) {
            own.started = self.started;
            let one_model = own.engines.windows(2).all(|pair| pair[0].model == pair[1].model);
            if one_model {
                let ended = self.responses.map_or(0, Responses::all);
                (own.responses, own.arrivals) =
                    (self.responses, Arrivals { ended, ..self.arrivals });
            }
        }
        Ok(Snapshot { processes, ending, kind: namespace.kind, version: self.version })
    }
}
