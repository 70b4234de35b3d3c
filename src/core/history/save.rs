//! One write, and what comes back from the store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Additions, Checkpoint, Incident, Restart, Retention};
use crate::core::delta::Activity;
use crate::core::labels::Labels;
use crate::core::slo::{Definition, Ledger};
use crate::core::time::Time;
use crate::core::window::{Additive, Periods, Timeline};

/// How much a save holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// What cannot wait: restarts and incidents, and a checkpoint only if an SLO has a question for
    /// the store or has begun to page.
    Urgent,
    Checkpoint,
    /// For a clean stop: the sketches too.
    Last,
}

/// Written as one transaction, it keeps the baselines and the events booked up to them in step.
#[derive(Clone, Debug, Default)]
pub struct Save {
    /// Since when servers have been watched. One that started later counts from zero.
    pub watching_since: Option<Time>,
    /// Up to when another source has given the events.
    pub filled_until: Option<Time>,
    /// By the name of a source, the time for which it has been read.
    pub watched: Vec<(String, Periods)>,
    /// Makes every earlier restart needless. Only with one are there additions and questions.
    pub checkpoint: Option<Checkpoint>,
    pub restarts: Vec<Restart>,
    /// Each replaces an earlier state of itself.
    pub incidents: Vec<Incident>,
    pub additions: Additions,
    /// To be answered from this save and all before it, and from none after it.
    pub questions: Vec<Question>,
    /// Without one, nothing expires.
    pub retention: Option<Retention>,
    /// What a report needs of the configuration, for when the exporter is stopped.
    pub configuration: Option<Arc<str>>,
}

impl Save {
    pub fn follow_with(&mut self, later: Self) {
        if later.checkpoint.is_some() {
            (self.checkpoint, self.restarts) = (later.checkpoint, Vec::new());
        }
        self.restarts.extend(later.restarts);
        self.incidents.extend(later.incidents);
        self.additions.add_all(later.additions);
        self.questions.extend(later.questions);
        self.watching_since = later.watching_since.or(self.watching_since);
        self.filled_until = later.filled_until.max(self.filled_until);
        self.watched.extend(later.watched);
        self.configuration = later.configuration.or(self.configuration.take());
        self.retention = later.retention.or(self.retention);
    }
}

/// Asks for the past of a ledger that memory does not hold.
#[derive(Clone, Debug)]
pub struct Question {
    /// Tells this question from an earlier one about the same ledger.
    pub number: u64,
    pub pool: Labels,
    pub definition: Definition,
    pub period: Duration,
    /// The edges of exclusions, around which the past is wanted as sharp as it is kept.
    pub cuts: Arc<[Time]>,
}

impl Question {
    pub fn left_open(self) -> Answer {
        Answer { question: self, ledger: None, recounted: 0.0 }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub question: Question,
    /// Absent while the store cannot be read.
    pub ledger: Option<Ledger>,
    /// How many of its events were judged only now, from the curves.
    pub recounted: f64,
}

/// What a start resumes from.
#[derive(Debug, Default)]
pub struct Stored {
    /// Absent if a baseline was lost, since its server must not count from zero again.
    pub watching_since: Option<Time>,
    pub filled_until: Option<Time>,
    pub checkpoint: Checkpoint,
    pub restarts: Vec<Restart>,
    /// Those that have not ended.
    pub incidents: Vec<Incident>,
    pub activity: BTreeMap<Labels, Timeline<Activity>>,
    /// Those of the checkpoint.
    pub ledgers: BTreeMap<(Labels, Definition), Ledger>,
}

impl Stored {
    /// What an empty store would hold after this save.
    pub fn after(save: &Save, now: Time) -> Self {
        let mut stored = Self {
            watching_since: save.watching_since,
            checkpoint: save.checkpoint.clone().unwrap_or_default(),
            restarts: save.restarts.clone(),
            ..Self::default()
        };
        for incident in &save.incidents {
            stored.incidents.retain(|earlier| !earlier.is_same(incident));
            stored.incidents.extend(incident.to.is_none().then(|| incident.clone()));
        }
        for (labels, pool) in &save.additions.0 {
            let activity = stored.activity.entry(labels.clone()).or_default();
            pool.activity.iter().for_each(|(_, when, value)| activity.at_age(when, now).add(value));
            for (definition, ledger) in &pool.ledgers {
                let key = (labels.clone(), definition.clone());
                ledger.add_to(stored.ledgers.entry(key).or_default(), now);
            }
        }
        stored
    }
}
