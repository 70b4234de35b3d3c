//! vLLM's default bucket bounds, kept once however many servers use them.

use std::sync::LazyLock;

use crate::core::histogram::Layout;

#[rustfmt::skip]
const FIRST_TOKEN: &[f64] = &[
    0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0,
    20.0, 40.0, 80.0, 160.0, 640.0, 2560.0,
];
#[rustfmt::skip]
const INTER_TOKEN: &[f64] = &[
    0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0, 20.0,
    40.0, 80.0,
];
#[rustfmt::skip]
const REQUEST: &[f64] = &[
    0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0, 60.0, 120.0, 240.0,
    480.0, 960.0, 1920.0, 7680.0,
];
#[rustfmt::skip]
const TOKENS: &[f64] = &[
    1.0, 2.0, 5.0, 1e1, 2e1, 5e1, 1e2, 2e2, 5e2, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6,
    2e6, 5e6, 1e7,
];

/// Old releases and short contexts stop early, so every prefix of a list is here.
static DEFAULTS: LazyLock<[Vec<Layout>; 4]> = LazyLock::new(|| {
    [FIRST_TOKEN, INTER_TOKEN, REQUEST, TOKENS].map(|bounds| {
        (0..=bounds.len()).filter_map(|count| Layout::new(&bounds[..count])).collect()
    })
});

pub(super) fn layout(bounds: &[f64]) -> Option<Layout> {
    let mut same_length = DEFAULTS.iter().filter_map(|prefixes| prefixes.get(bounds.len()));
    same_length.find(|layout| layout.bounds() == bounds).cloned().or_else(|| Layout::new(bounds))
}
