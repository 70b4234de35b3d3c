//! Why an SLO alerts, for someone who has just been woken.
//!
//! A story holds no figure, because it travels to notifications in the labels of a series.

use super::runbook::Runbook;
use super::trouble::{Kind, Trouble};
use super::words::visible;
use crate::core::report::{Cause, PoolReport, PoolState, SloReport};
use crate::core::settings::Indicator;

pub struct Story {
    /// `llama is down`.
    pub claim: String,
    /// `gpu-1 refuses connections`.
    pub reason: String,
    pub advice: &'static str,
    pub runbook: Runbook,
    /// The server at fault.
    pub server: Option<Trouble>,
}

pub const SHED_LOAD: &str = "Add replicas, or hold batch work back. If one server has a far longer queue than the others, mend the routing.";

impl Story {
    pub fn summary(&self) -> String {
        format!("{}: {}.", self.claim, self.reason)
    }

    fn new(claim: String, reason: &str, advice: &'static str, runbook: Runbook) -> Self {
        Self { claim, reason: reason.to_owned(), advice, runbook, server: None }
    }

    /// Puts the blame on this server, if there is one.
    fn blaming(self, server: Option<Trouble>) -> Self {
        let Some(trouble) = &server else { return self };
        Self { reason: trouble.clause.clone(), advice: trouble.advice, server, ..self }
    }

    /// Of a pool that has no server known to work.
    pub fn of_outage(pool: &PoolReport, troubles: &[Trouble]) -> Option<Self> {
        let (state, kind, runbook) = match pool.state {
            PoolState::Down => ("is down", Kind::Down, Runbook::Down),
            PoolState::Stalled => ("seems to have hung", Kind::Stalled, Runbook::Stalled),
            PoolState::Unknown => ("cannot be observed", Kind::Unread, Runbook::Unobserved),
            _ => return None,
        };
        let claim = format!("{} {state}", visible(&pool.name.pool));
        let story = if kind == Kind::Unread {
            Self::new(
                claim,
                "the exporter does not know its servers",
                "Read the exporter's log.",
                runbook,
            )
        } else if pool.targets.up > 0 {
            let advice = "Start its frontend, or find why that does not list the model. If it was removed on purpose, restart the exporter.";
            Self::new(claim, "its workers are up, and no frontend serves it", advice, runbook)
        } else {
            let advice = "Start its servers. If it was removed on purpose or has another name, change `expect` in the exporter's configuration.";
            Self::new(claim, "it should have a server, and none is up", advice, runbook)
        };
        Some(story.blaming(Trouble::first_of(kind, troubles)))
    }

    /// Of an SLO that pages, tickets or is undecided.
    pub fn of_alert(pool: &PoolReport, slo: &SloReport, troubles: &[Trouble]) -> Self {
        const LOOK_BACK: &str = "Find the cause in the pool's charts and its servers' logs. The alert ends by itself if the trouble does not come back.";
        // A server that refuses every request makes no progress either, and the errors say more.
        let is_refusing = slo.indicator == Indicator::Errors && pool.state == PoolState::Stalled;
        if let Some(outage) = Self::of_outage(pool, troubles).filter(|_| !is_refusing) {
            return outage;
        }
        let name = visible(&pool.name.pool);
        if slo.indicator == Indicator::Availability {
            let now = match pool.state {
                PoolState::Starting => "its servers are starting",
                PoolState::Sleeping => "it is asleep now",
                PoolState::Empty => "it has no servers now",
                _ => "it is up again",
            };
            return Self::new(format!("{name} has been down"), now, LOOK_BACK, Runbook::Down);
        }
        let (state, symptom, runbook) = symptom(slo.indicator);
        let latest_burn = slo.windows.first().and_then(|window| window.burn_rate);
        if slo.alert_active.page && latest_burn.is_some_and(|burn| burn.estimate < 1.0) {
            return Self::new(
                format!("{name} has been {state}"),
                "it is well again",
                LOOK_BACK,
                runbook,
            );
        }
        let is_proven = slo.alert_active.page || slo.alert_active.ticket;
        let verb = if is_proven { "is" } else { "may be" };
        let often = if is_proven && !slo.alert_active.page { "too often " } else { "" };
        let claim = format!("{name} {verb} {often}{state}");

        let first = |kind| Trouble::first_of(kind, troubles);
        if is_refusing {
            let story = Self::new(claim, symptom, first_step(runbook), runbook);
            return Self { server: first(Kind::Stalled), ..story };
        }
        let cause = pool.diagnosis.as_ref().map(|diagnosis| diagnosis.cause);
        let is_queueing = cause == Some(Cause::Queue)
            || pool.congestion.congested
                && pool.requests_waiting.is_some_and(|waiting| waiting > 0.0);
        if let Some(server) = first(Kind::Stalled).or_else(|| first(Kind::Slow)) {
            return Self::new(claim, symptom, "", server.runbook()).blaming(Some(server));
        }
        if is_queueing {
            let story = Self::new(
                format!("{name} {verb} overloaded"),
                symptom,
                SHED_LOAD,
                Runbook::Overloaded,
            );
            return story.blaming(first(Kind::Down));
        }
        let story = match cause.filter(|_| runbook == Runbook::Slow).map(Explanation::of) {
            Some(Explanation { because, advice, runbook }) => {
                Self::new(claim, &format!("{symptom}, because {because}"), advice, runbook)
            }
            None => Self::new(claim, symptom, first_step(runbook), runbook),
        };
        story.blaming(first(Kind::Down))
    }
}

/// What the pool is, and what its users meet.
fn symptom(indicator: Indicator) -> (&'static str, &'static str, Runbook) {
    match indicator {
        Indicator::Ttft => ("slow", "first tokens are late", Runbook::Slow),
        Indicator::Tpot => ("slow", "tokens come too slowly", Runbook::Slow),
        Indicator::Itl => ("slow", "streams pause for too long", Runbook::Slow),
        Indicator::E2e => ("slow", "requests take too long", Runbook::Slow),
        Indicator::Queue => ("slow", "requests wait too long in the queue", Runbook::Slow),
        Indicator::Goodput => ("slow", "requests miss their latency limits", Runbook::Slow),
        Indicator::ProbeFirstOutput => ("slow", "probes wait too long for output", Runbook::Slow),
        Indicator::ProbeChunkGap => ("slow", "probes' streams pause for too long", Runbook::Slow),
        Indicator::Errors => ("failing", "requests end in errors", Runbook::Failing),
        Indicator::Unanswered => ("failing", "requests end without an answer", Runbook::Failing),
        Indicator::Incomplete => ("failing", "requests do not finish", Runbook::Failing),
        Indicator::ProbeSuccess => ("failing", "probes get no answer", Runbook::Probe),
        Indicator::Availability => ("down", "no server is up", Runbook::Down),
    }
}

/// Where nothing points to a cause.
pub fn first_step(runbook: Runbook) -> &'static str {
    match runbook {
        Runbook::Failing => {
            "Read the servers' logs for the first error, and roll back what changed at that time."
        }
        Runbook::Probe => {
            "Send the same request to the gateway and then to one server, to see which of them fails."
        }
        _ => {
            "Find on the pool's charts when it began. Roll back what changed then, or add replicas if traffic has grown."
        }
    }
}

/// A cause of the diagnosis, in plain words.
pub struct Explanation {
    pub because: &'static str,
    pub advice: &'static str,
    pub runbook: Runbook,
}

impl Explanation {
    pub fn of(cause: Cause) -> Self {
        let (because, advice, runbook) = match cause {
            Cause::Queue => ("requests queue", SHED_LOAD, Runbook::Overloaded),
            Cause::Prefill => (
                "prompts take longer to process",
                "Find who sends longer prompts, or what broke prefix caching.",
                Runbook::Slow,
            ),
            Cause::FirstToken => (
                "first tokens come later",
                "Look at the queues of the workers, and at the lengths of the prompts.",
                Runbook::Slow,
            ),
            Cause::Decode => (
                "each token takes longer to generate",
                "Add replicas, or lower --max-num-seqs so that fewer requests share a batch.",
                Runbook::Slow,
            ),
            Cause::OutputLength => (
                "answers are longer",
                "Find the client or prompt that changed. The servers are as fast as ever.",
                Runbook::Slow,
            ),
            Cause::Stall => (
                "an engine makes no progress",
                "Restart the server that has hung.",
                Runbook::Stalled,
            ),
            Cause::Delivery => (
                "output is held back after the engine",
                "Look for a gateway that buffers streams, or a parser that holds tokens back.",
                Runbook::Delivery,
            ),
        };
        Self { because, advice, runbook }
    }
}
