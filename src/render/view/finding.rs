//! One thing that the reader should know, and where it leads.

use super::dates::Dates;
use super::runbook::Runbook;
use super::trouble::Trouble;

/// How much something should worry the reader, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Critical,
    Warning,
    Unknown,
    Good,
    /// Nothing is wrong, and nothing is happening.
    Quiet,
}

impl Tone {
    pub fn needs_attention(self) -> bool {
        self <= Self::Warning
    }
}

/// What users meet, from worst to least. It orders the findings of one tone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    NoService,
    BadService,
    /// They may meet nothing yet.
    Risk,
    Past,
}

pub struct Finding {
    pub tone: Tone,
    pub harm: Harm,
    /// Stands alone under its subject: `Congested`.
    pub title: String,
    /// Names its subject: `llama is congested`.
    pub claim: String,
    pub detail: String,
    pub since: Option<String>,
    pub advice: Option<&'static str>,
    /// Of the server at fault.
    pub url: Option<String>,
    /// A link.
    pub runbook: Option<String>,
}

impl Finding {
    pub fn new((tone, harm): (Tone, Harm), title: &str, claim: String, detail: String) -> Self {
        let title = title.to_owned();
        Self {
            tone,
            harm,
            title,
            claim,
            detail,
            since: None,
            advice: None,
            url: None,
            runbook: None,
        }
    }

    /// One that belongs to no pool.
    pub fn notice(tone: Tone, claim: String, detail: String) -> Self {
        Self::new((tone, Harm::Risk), &claim.clone(), claim, detail)
    }

    pub fn see(self, runbook: Runbook) -> Self {
        Self { runbook: Some(runbook.link()), ..self }
    }

    pub fn advise(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    /// Puts a server's trouble before its own detail.
    pub fn about(self, trouble: &Trouble, dates: &Dates) -> Self {
        let parts = [&format!("{}.", trouble.clause), &trouble.evidence, &self.detail];
        let parts: Vec<&str> =
            parts.into_iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        Self {
            detail: parts.join(" "),
            since: trouble.since.map(|since| dates.recent(since)),
            advice: Some(trouble.advice),
            url: Some(trouble.url.clone()),
            runbook: self.runbook.or(Some(trouble.runbook().link())),
            ..self
        }
    }

    /// Sorts the worst first.
    pub fn rank(&self) -> (Tone, Harm) {
        (self.tone, self.harm)
    }

    /// All that it shows.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let optional = [self.since.as_deref(), self.advice, self.url.as_deref()];
        [&*self.title, &self.claim, &self.detail].into_iter().chain(optional.into_iter().flatten())
    }
}
