//! The sections of `docs/runbooks.md` that findings and notifications lead to.

/// Each is written as its section's anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
pub enum Runbook {
    #[strum(serialize = "a-pool-is-down")]
    Down,
    #[strum(serialize = "a-pool-is-overloaded")]
    Overloaded,
    #[strum(serialize = "a-pool-is-slow")]
    Slow,
    #[strum(serialize = "requests-fail")]
    Failing,
    #[strum(serialize = "a-budget-is-overspent")]
    Overspent,
    #[strum(serialize = "spans-are-missing")]
    Spans,
    #[strum(serialize = "vllmsloverdictundecided")]
    Undecided,
    #[strum(serialize = "vllmslosourcemetricmissing")]
    SourceMissing,
    #[strum(serialize = "vllmsloenginestalled")]
    Stalled,
    #[strum(serialize = "vllmsloreplicaslow")]
    ReplicaSlow,
    #[strum(serialize = "vllmslotargetdown")]
    TargetDown,
    #[strum(serialize = "vllmslopoolunobserved")]
    Unobserved,
    #[strum(serialize = "vllmslodiscoveryfailing")]
    Discovery,
    #[strum(serialize = "vllmsloprobefailing")]
    Probe,
    #[strum(serialize = "vllmslodeliveryslow")]
    Delivery,
    #[strum(serialize = "vllmslostorefailing")]
    Store,
    #[strum(serialize = "vllmsloprometheusfailing")]
    Prometheus,
    #[strum(serialize = "vllmsloconfigreloadfailed")]
    Reload,
    #[strum(serialize = "vllmslomatchesnothing")]
    MatchesNothing,
}

impl Runbook {
    /// From the exporter's root.
    pub fn link(self) -> String {
        format!("runbooks#{}", <&str>::from(self))
    }
}
