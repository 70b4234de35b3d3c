//! Suggested thresholds for a terminal, ending in YAML to paste.

use std::collections::HashSet;

use super::document::{Block, Document, cell};
use super::view::wide_bounds;
use crate::core::report::{Candidate, Suggestion, Suggestions};
use crate::core::settings::EventSource;
use crate::core::time::DAY;
use crate::render::json::quoted;
use crate::render::view::dates::Dates;
use crate::render::view::words::{
    Estimate, as_configured, attainment, budget_left, span, threshold, visible, whole,
};

/// Traffic differs from one day of the week to the next.
const ENOUGH_SECONDS: f64 = 6.5 * DAY.as_secs_f64();
const MAX_NAME_BYTES: usize = 60;

pub fn suggestions(all: &Suggestions) -> String {
    let (period, dates) = (&all.period, Dates::of(&all.period));
    let title = format!(
        "Thresholds from the history of {} ({})",
        dates.between(period.from, period.to),
        dates.0.name()
    );
    let mut blocks = vec![Block::Title(title)];
    blocks.extend(
        all.warning
            .iter()
            .map(|warning| Block::Warning(format!("Take care: {}.", visible(warning)))),
    );
    let chosen = all.suggestions.iter().flat_map(|it| {
        it.candidates.iter().filter(|each| Some(each.threshold_seconds) == it.threshold_seconds)
    });
    blocks.extend(
        wide_bounds(period, chosen.map(|each| each.error_budget_remaining_ratio))
            .map(Block::Warning),
    );
    let Some(first) = all.suggestions.first() else {
        blocks.push(Block::Warning(
            "There is nothing to suggest: thresholds are for ttft, tpot and e2e, and the chosen pools and SLOs have no history of those.".to_owned(),
        ));
        return Document(blocks).text();
    };
    blocks.push(Block::Lines(vec![
        format!("Each is the smallest round threshold that would have spent at most half the budget of a {} objective.", objective(first)),
        "Pages are counted from hourly figures, so an incident of a few minutes can be missing from them.".to_owned(),
    ]));
    for pool in all.suggestions.chunk_by(|left, right| left.pool == right.pool) {
        blocks.push(Block::Section(visible(&pool[0].pool.pool)));
        for source in [EventSource::Metrics, EventSource::Spans] {
            let own = pool.iter().find(|it| it.source == source && it.threshold_seconds.is_some());
            blocks.extend(own.and_then(too_young));
        }
        blocks.extend(pool.iter().flat_map(candidates));
    }
    Document(blocks).text() + &yaml(&all.suggestions)
}

fn too_young(&Suggestion { source, covered_seconds, .. }: &Suggestion) -> Option<Block> {
    let (has, lacks) = (span(covered_seconds), span((7 * DAY).as_secs_f64() - covered_seconds));
    let which = if source == EventSource::Spans { "those from spans" } else { "these" };
    (covered_seconds < ENOUGH_SECONDS).then(|| {
        Block::Warning(format!("There is too little history to trust {which}: {has}. Ask again with {lacks} more, to cover a week."))
    })
}

fn objective(suggestion: &Suggestion) -> String {
    format!("{}%", as_configured(suggestion.objective_ratio * 100.0))
}

fn candidates(suggestion: &Suggestion) -> Vec<Block> {
    let Suggestion { events, covered_seconds, missing_events, .. } = *suggestion;
    let indicator = match (suggestion.indicator, suggestion.source, suggestion.prompt_tier) {
        (latency, _, Some(tier)) => format!("{latency} of {tier} prompts"),
        (latency, EventSource::Spans, None) => format!("{latency} from spans"),
        (latency, ..) => latency.to_string(),
    };
    let basis = format!("{} requests in {} watched", whole(events), span(covered_seconds));
    let Some(chosen) = suggestion.threshold_seconds else {
        let why = match missing_events {
            0.0 => "too many requests were slower than the servers' last bucket bound to tell"
                .to_owned(),
            _ if events < 1.0 => format!(
                "too little history: no request in {} watched, and it takes {}. If there were some, `check` says {}",
                span(covered_seconds),
                whole(missing_events),
                if suggestion.source == EventSource::Spans {
                    "whether spans arrive"
                } else {
                    "which metric the servers lack"
                }
            ),
            _ => {
                let wait = span(covered_seconds * missing_events / events);
                format!(
                    "too little history, {basis}. It takes {} more, or about {wait} at this rate",
                    whole(missing_events)
                )
            }
        };
        return vec![Block::Subsection(format!("{indicator}: {why}."))];
    };
    let is_hourly = suggestion.hourly_seconds >= 0.98 * covered_seconds;
    let pages = if is_hourly {
        "Pages".to_owned()
    } else {
        format!("Pages in the last {}", span(suggestion.hourly_seconds))
    };
    let row = |each: &Candidate| {
        vec![
            cell(if each.threshold_seconds == chosen { ">" } else { "" }),
            cell(threshold(each.threshold_seconds)),
            cell(Estimate::of(Some(each.attainment_ratio), attainment).inline()),
            cell(budget_left(each.error_budget_remaining_ratio.estimate)),
            cell(match each.pages {
                0 => "0".to_owned(),
                pages => format!("{pages}, for {}", span(each.paging_seconds)),
            }),
        ]
    };
    let headings = ["", "Threshold", "Attainment", "Budget left", &pages].map(cell).into();
    vec![
        Block::Subsection(format!("{indicator}: {}, from {basis}", threshold(chosen))),
        Block::Table([headings].into_iter().chain(suggestion.candidates.iter().map(row)).collect()),
    ]
}

fn yaml(suggestions: &[Suggestion]) -> String {
    let mut taken = HashSet::new();
    let entry = |suggestion: &Suggestion| {
        let seconds = suggestion.threshold_seconds?;
        let words = suggestion
            .pool
            .pool
            .split(|each: char| !each.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let mut stem = [suggestion.indicator.into()]
            .into_iter()
            .chain(suggestion.prompt_tier.map(<&str>::from))
            .chain(words)
            .collect::<Vec<&str>>()
            .join("-")
            .to_lowercase();
        stem += if stem.contains('-') { "" } else { "-pool" };
        stem.truncate(MAX_NAME_BYTES);
        let mut names =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        let terms = match (suggestion.source, suggestion.prompt_tier) {
            (_, Some(tier)) => format!("    prompt_tier: {tier}\n"),
            (EventSource::Spans, None) => "    source: spans\n".to_owned(),
            _ => String::new(),
        };
        Some(format!(
            "  - name: {}\n    indicator: {}\n{terms}    threshold: {}\n    objective: {}\n    match: {{pool: {}}}\n",
            names.find(|name| taken.insert(name.clone()))?,
            suggestion.indicator,
            threshold(seconds).replace(' ', ""),
            objective(suggestion),
            // A hyphen needs no escape outside a class.
            quoted(&regex::escape(&suggestion.pool.pool).replace(r"\-", "-")),
        ))
    };
    match suggestions.iter().filter_map(entry).collect::<String>() {
        entries if entries.is_empty() => entries,
        entries => format!(
            "\n# Paste those that you want into your configuration. They replace the default ttft and tpot SLOs.\nslos:\n{entries}"
        ),
    }
}
