//! Reads a page as it arrives, by the table of whichever engine its names belong to.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::draft::EngineDraft;
use super::http::HttpDraft;
use super::names::{self, Field, Known, Meaning, Namespace};
use super::refusal::{self, Clues};
use super::{
    Arrivals, Dialect, EngineKind, Grouping, Part, Process, ServerMetric, Snapshot, Tier, Version,
    parts,
};
use crate::core::exposition::{Ending, Outline, Sample, ScanError, Scanner, Visitor, unescape};
use crate::core::failure::{Failure, Reason};
use crate::core::labels::MODEL_NAME;

/// Label sets on one page: engines, times models, times workers.
pub const MAX_ENGINES: usize = 512;
/// Buckets on one page, in the histograms that we read.
pub const MAX_PAGE_BUCKETS: usize = 200_000;
/// Labels on a series that we read.
pub const MAX_LABELS: usize = 64;
/// The text of those labels together.
pub const MAX_LABEL_BYTES: usize = 4_096;

/// The tag of a known name is its place. Any other may still tell which program wrote the page...
const CLUE: u16 = u16::MAX;
/// ...or does not.
const MEANINGLESS: u16 = u16::MAX - 1;

#[derive(Debug)]
pub struct PageReader {
    scanner: Scanner,
    page: PageDraft,
}

#[derive(Debug, Default)]
struct PageDraft {
    engines: Vec<EngineDraft>,
    /// Positions in `engines`, by namespace, outer prefix and canonical label set.
    positions: HashMap<Vec<u8>, usize>,
    /// The same by the numbers that an outline gives to label sets, which saves reading those.
    familiar_positions: SmallVec<[Option<u16>; 32]>,
    /// What the last sample fed, for the buckets that follow it.
    last: Option<(Field, usize)>,
    buckets: usize,
    started: Option<f64>,
    /// One for each kind whose API server's names the page has.
    http: Vec<HttpDraft>,
    /// Whether an engine has shown under a prefix of its own, so that no other is looked for.
    has_own_prefix: bool,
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

impl Default for PageReader {
    fn default() -> Self {
        Self::with(Scanner::default())
    }
}

impl PageReader {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(scanner: Scanner) -> Self {
        Self { scanner, page: PageDraft::default() }
    }

    /// What a [`Scanner::learning`] has outlined so far.
    pub fn take_outline(&mut self) -> Option<Outline> {
        self.scanner.take_outline()
    }

    /// How many lines it has read.
    pub fn lines(&self) -> u64 {
        self.scanner.lines()
    }

    /// Reads a page that is already whole.
    pub fn read(page: &[u8]) -> Result<Snapshot, Failure> {
        let mut reader = Self::new();
        reader.feed(page)?;
        reader.finish()
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.page.clues.saw_bytes(bytes);
        let outcome = self.scanner.feed(bytes, &mut self.page);
        outcome.map_err(|failure| self.page.clues.explain(failure, self.scanner.lines()))
    }

    /// For a source that has samples rather than bytes.
    pub fn take(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        self.page.take(sample)
    }

    pub fn finish(mut self) -> Result<Snapshot, Failure> {
        let last_line = self.scanner.lines() + 1;
        let outcome = self.scanner.finish(&mut self.page);
        let ending = outcome.map_err(|failure| self.page.clues.explain(failure, last_line))?;
        self.page.finish(ending)
    }
}

impl Visitor for PageDraft {
    type Error = Failure;

    #[inline(always)]
    fn take(&mut self, sample: &Sample<'_>) -> Result<(), Failure> {
        if !sample.same_histogram {
            self.last = self.route(sample)?;
        }
        let Some((field, position)) = self.last else { return Ok(()) };
        self.buckets += usize::from(matches!(field, Field::Bucket(_)));
        if self.buckets > MAX_PAGE_BUCKETS {
            let detail = format!("the reply has more than {MAX_PAGE_BUCKETS} buckets");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        self.engines[position].take(field, sample)
    }

    fn needs(name: &[u8]) -> bool {
        names::is_needed(name)
    }

    fn tag(name: &[u8]) -> u16 {
        names::place_of(name).unwrap_or_else(|| {
            let is_clue = Clues::is_one(name)
                || names::hosted_by(name).is_some()
                || names::look_up_ending(name).is_some();
            if is_clue { CLUE } else { MEANINGLESS }
        })
    }

    fn ignores(&self, tag: u16) -> bool {
        match tag {
            CLUE => self.has_own_prefix,
            MEANINGLESS => self.clues.has_seen_sample(),
            _ => false,
        }
    }
}

impl PageDraft {
    #[inline(never)]
    fn route(&mut self, sample: &Sample<'_>) -> Result<Option<(Field, usize)>, Failure> {
        self.clues.saw_sample();
        let known = match sample.familiar {
            Some(familiar) => names::at(familiar.tag),
            None => names::look_up(sample.name),
        };
        let known = known.map(|known| (&b""[..], known)).or_else(|| self.renamed(sample));
        if let Some((_, known)) = known.filter(|_| sample.bound.is_none()) {
            self.version.at_least = self.version.at_least.max(known.introduced);
        }
        let outer = known.map_or(&b""[..], |(outer, _)| outer);
        match known.and_then(|(_, known)| known.meaning(sample)) {
            Some(Meaning::Engine(namespace, field))
                if outer.is_empty() || namespace.kind.may_be_renamed =>
            {
                return Ok(self
                    .engine_of(namespace, outer, sample)?
                    .map(|position| (field, position)));
            }
            Some(Meaning::Loaded(namespace)) => self.loaded = Some(namespace),
            Some(Meaning::Router) => return Err(refusal::router()),
            Some(Meaning::Server(kind, metric)) => self.take_server_metric(kind, metric, sample)?,
            _ if self.has_own_prefix => {}
            _ => {
                self.clues.saw_unread(sample.name);
                self.host = self.host.or_else(|| names::hosted_by(sample.name));
            }
        }
        Ok(None)
    }

    /// Most names that we do not know are not worth a second look.
    fn renamed<'a>(&self, sample: &Sample<'a>) -> Option<(&'a [u8], &'static Known)> {
        let may_be_renamed = !self.has_own_prefix
            && (!self.engines.is_empty() || sample.label(MODEL_NAME).is_some())
            && names::kind_by_prefix(sample.name).is_none()
            && refusal::other_program(sample.name).is_none();
        may_be_renamed.then(|| names::look_up_ending(sample.name))?
    }

    fn take_server_metric(
        &mut self,
        kind: &'static EngineKind,
        metric: ServerMetric,
        sample: &Sample<'_>,
    ) -> Result<(), Failure> {
        let place =
            self.http.iter().position(|http| http.kind.id == kind.id).unwrap_or_else(|| {
                self.http.push(HttpDraft::new(kind));
                self.http.len() - 1
            });
        let http = &mut self.http[place];
        match metric {
            ServerMetric::StartTime => {
                self.started = Some(sample.value()).filter(|time| time.is_finite() && *time > 0.0);
            }
            ServerMetric::Responses => http.take_responses(sample)?,
            ServerMetric::Arrivals => http.take_arrivals(sample),
            ServerMetric::Accepted => http.take_accepted(sample),
            ServerMetric::Present => self.clues.saw_server(kind),
        }
        if http.has_inference_route {
            self.clues.saw_server(kind);
        }
        Ok(())
    }

    fn engine_of(
        &mut self,
        namespace: Namespace,
        outer: &[u8],
        sample: &Sample<'_>,
    ) -> Result<Option<usize>, Failure> {
        let familiar = sample.familiar.filter(|_| sample.label_text.len() <= MAX_LABEL_BYTES);
        let Some(set) = familiar.map(|familiar| usize::from(familiar.label_set)) else {
            return self.position(namespace, outer, sample);
        };
        let before = self.familiar_positions.get(set).copied().flatten().map(usize::from);
        if before.is_some_and(|at| self.engines[at].is_under(namespace, outer)) {
            return Ok(before);
        }
        let position = self.position(namespace, outer, sample)?;
        self.familiar_positions.resize(self.familiar_positions.len().max(set + 1), None);
        self.familiar_positions[set] = position.map(|position| position as u16);
        Ok(position)
    }

    /// The label set that a sample belongs to.
    fn position(
        &mut self,
        namespace: Namespace,
        outer: &[u8],
        sample: &Sample<'_>,
    ) -> Result<Option<usize>, Failure> {
        let mut pairs = SmallVec::<[_; 8]>::new();
        let labels = &namespace.kind.labels;
        for (index, pair) in sample.labels().enumerate() {
            if index >= MAX_LABELS || sample.label_text.len() > MAX_LABEL_BYTES {
                let name = String::from_utf8_lossy(sample.name);
                let detail = format!(
                    "{name} has more than {MAX_LABELS} labels or {MAX_LABEL_BYTES} bytes of them"
                );
                return Err(Failure::new(Reason::TooManyLabels, detail));
            }
            let is_within = |name: &&str| name.as_bytes() == pair.0;
            if pair.0 != b"le" && !labels.within_engine.iter().any(is_within) && !pair.1.is_empty()
            {
                pairs.push(pair);
            }
        }
        if namespace.is_bare() && !pairs.iter().any(|pair| pair.0 == MODEL_NAME.as_bytes()) {
            return Ok(None);
        }
        pairs.sort_unstable();
        let mut key = Vec::with_capacity(outer.len() + sample.label_text.len() + 2);
        for part in [&[namespace.rank][..], outer, b" "] {
            key.extend_from_slice(part);
        }
        let start = key.len();
        for (name, value) in &pairs {
            for part in [name, &b"=\""[..], value, b"\""] {
                key.extend_from_slice(part);
            }
        }
        // Nearly every page has one engine, which then needs no map.
        let is_first = |engines: &[EngineDraft]| {
            engines.first().is_some_and(|first| {
                first.is_under(namespace, outer)
                    && *first.part.engine.key.as_bytes() == key[start..]
            })
        };
        if is_first(&self.engines) {
            return Ok(Some(0));
        }
        if let Some(&position) = self.positions.get(&key) {
            return Ok(Some(position));
        }
        let text = |bytes: &[u8]| unescape(bytes).into_owned();
        let labels = pairs.iter().map(|(name, value)| (text(name), text(value))).collect();
        let own_key = String::from_utf8_lossy(&key[start..]).into();
        let position =
            self.add_engine(EngineDraft::new(namespace, outer, own_key, labels), sample)?;
        if !is_first(&self.engines) {
            self.positions.insert(key, position);
        }
        Ok(Some(position))
    }

    fn add_engine(&mut self, draft: EngineDraft, sample: &Sample<'_>) -> Result<usize, Failure> {
        let position = self.engines.len();
        if position >= MAX_ENGINES {
            let detail = format!("the reply has more than {MAX_ENGINES} engines or label sets");
            return Err(Failure::new(Reason::TooManySeries, detail));
        }
        let (part, labels) = (&draft.part, &draft.namespace.kind.labels);
        if let Some(instance) = part.label("instance") {
            let is_federated = sample.has_timestamp() && part.label("job").is_some();
            if is_federated || self.instance.get_or_insert_with(|| instance.to_owned()) != instance
            {
                return Err(refusal::gathered());
            }
        }
        if part.label(labels.gathered).is_some() {
            return Err(refusal::router());
        }
        self.version.numbers_engines |= labels.engine.iter().any(|name| part.label(name).is_some());
        self.has_own_prefix |= draft.outer.is_empty() && !draft.namespace.is_bare();
        self.engines.reserve_exact(usize::from(position == 0));
        self.engines.push(draft);
        Ok(position)
    }

    /// The namespace whose series count, and what stands before their names.
    fn choose(&self) -> Option<(Namespace, Box<[u8]>)> {
        let can_count = |draft: &&EngineDraft| match (draft.namespace.is_bare(), &*draft.outer) {
            (true, []) => !self.clues.show_other_engine(),
            (true, _) => draft.is_surely_an_engine(),
            (false, _) => true,
        };
        let best = self.engines.iter().filter(can_count);
        let best = best.max_by_key(|draft| (draft.namespace.weight(), draft.outer.is_empty()));
        let without_engines = self.loaded.or(self.host).map(|each| (each, Box::default()));
        best.map(|draft| (draft.namespace, draft.outer.clone())).or(without_engines)
    }

    fn finish(self, ending: Ending) -> Result<Snapshot, Failure> {
        let (namespace, outer) = self.choose().ok_or_else(|| self.clues.refusal())?;
        let kind = namespace.kind;
        let drafts = self.engines.into_iter().filter(|draft| draft.is_under(namespace, &outer));
        let mut parts: Vec<Part> = drafts.map(EngineDraft::finish).collect::<Result<_, _>>()?;
        let is_marked = |part: &Part| names::worker_marks().any(|mark| part.label(mark).is_some());
        let tier = match kind.labels.on_its_workers {
            "" if parts.iter().any(is_marked) => Tier::Worker,
            "" => Tier::Alone,
            _ => Tier::Frontend,
        };
        if let Grouping::ByModel { sift, .. } = kind.grouping {
            sift(&mut parts)?;
            parts = parts::add_up_by_model(parts)?;
        }

        // Names under an unknown prefix are taken for those under the kind's most telling one.
        let is_renamed = !outer.is_empty();
        let prefix = kind.prefixes.last().filter(|_| is_renamed && namespace.is_bare());
        let dialect = (prefix.unwrap_or(namespace.prefix).dialect)(ending, self.started.is_some());
        let mut processes = by_worker(parts, dialect);
        // On a page of workers, these describe the agent that serves it.
        if let Some(own) = processes.iter_mut().find(|process| process.worker.is_empty()) {
            own.started = self.started;
            self.http.iter().filter(|http| http.kind.id == kind.id).for_each(|it| it.give_to(own));
        }
        if let Grouping::ByModel { complete, .. } = kind.grouping {
            processes.iter_mut().for_each(complete);
        }
        let renamed = is_renamed.then(|| String::from_utf8_lossy(&outer).into());
        Ok(Snapshot { processes, ending, kind, version: self.version, tier, renamed })
    }
}

/// At least one.
fn by_worker(parts: Vec<Part>, dialect: &'static Dialect) -> Vec<Process> {
    let process = |worker, engines| Process {
        dialect,
        worker,
        started: None,
        responses: None,
        arrivals: Arrivals::default(),
        engines,
    };
    let mut processes: Vec<Process> = Vec::with_capacity(1);
    for Part { worker, engine, .. } in parts {
        match processes.iter_mut().find(|process| process.worker == worker) {
            Some(process) => process.engines.push(engine),
            None => processes.push(process(worker, vec![engine])),
        }
    }
    if processes.is_empty() {
        processes.push(process(Box::default(), Vec::new()));
    }
    processes
}
