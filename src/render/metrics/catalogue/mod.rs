//! Every exported family, declared once. Help texts are also the reference page's.

mod exporter;
mod notifications;
mod pools;
mod probes;
mod slos;
mod spans;
mod targets;

use strum::IntoEnumIterator;

use super::family::AnySection;
use super::page::{LabelText, Samples};
use crate::core::labels::POOL;
use crate::core::report::{Distribution, PoolName, StateCounts, TargetState};

pub const SECTIONS: &[&dyn AnySection] = &[
    &pools::STATE,
    &pools::FIGURES,
    &slos::BUDGETS,
    &slos::WINDOWS,
    &slos::VERDICTS,
    &slos::DESCRIPTIONS,
    &notifications::ALERTS,
    &targets::SCRAPING,
    &targets::CONDITIONS,
    &targets::ENGINES,
    &notifications::OUTLIERS,
    &notifications::TROUBLES,
    &targets::DETAILS,
    &probes::REQUESTS,
    &probes::FIGURES,
    &spans::TIERS,
    &spans::COVERAGE,
    &spans::OUTCOMES,
    &exporter::DISCOVERY,
    &exporter::CONFIGURATION,
    &exporter::ITSELF,
];

fn pool_labels(name: &PoolName) -> LabelText {
    let labels = name.labels.iter();
    labels
        .fold(LabelText::default(), |text, (name, value)| text.with(name, value))
        .with(POOL, &name.pool)
}

fn by_state(counts: StateCounts) -> impl Iterator<Item = (&'static str, u32)> {
    TargetState::iter().map(move |state| (state.into(), counts.get(state)))
}

fn stats(distribution: &Distribution, out: &mut Samples) {
    out.with(&["mean"], distribution.mean);
    for (stat, quantile) in distribution.quantiles() {
        out.with(&[stat], quantile.map(|quantile| quantile.estimate));
    }
}
