//! What a report says in text and in Markdown, and in which order.

use super::document::{Block, Document, cell};
use super::view::{COLUMNS, EXCLUSION_COLUMNS, HistoryView, INCIDENT_COLUMNS, LEGEND, SloView};
use crate::render::text::BARS;

/// A longer burn-down shows the last of every few days.
const MAX_BARS: usize = 62;

pub fn of(view: &HistoryView) -> Document {
    let mut blocks = vec![Block::Title(view.title.clone())];
    blocks.extend(view.warnings.iter().cloned().map(Block::Warning));
    blocks.push(Block::Lines(vec![format!("{}.", view.headline)]));
    for (pool, slos) in view.pools() {
        let headings = ["SLO", "Verdict"].into_iter().chain(COLUMNS).map(cell).collect();
        let row = |slo: &SloView| {
            [cell(&slo.name), cell(slo.verdict)].into_iter().chain(slo.figures.clone()).collect()
        };
        blocks.push(Block::Section(pool.to_owned()));
        blocks.push(Block::Table([headings].into_iter().chain(slos.iter().map(row)).collect()));
        blocks.extend(table(EXCLUSION_COLUMNS, &view.exclusions(slos)));
        blocks
            .extend(slos.iter().filter(|slo| slo.has_details()).flat_map(|slo| details(slo, view)));
    }
    if !view.slos.is_empty() {
        let sentences = LEGEND.split_inclusive(". ").map(|each| each.trim().to_owned());
        blocks.extend([
            Block::Section("How to read this".to_owned()),
            Block::Lines(sentences.collect()),
        ]);
    }
    Document(blocks)
}

fn details(slo: &SloView, view: &HistoryView) -> Vec<Block> {
    let runbook = slo.runbook_url.as_ref().map(|url| format!("Runbook: {url}"));
    let lines = [
        slo.description.clone(),
        runbook,
        Some(slo.evidence.clone()),
        burn_down(slo, view),
        slo.without_exclusions.clone(),
    ];
    let mut blocks = vec![
        Block::Subsection(format!("{}: {}", slo.name, slo.promise)),
        Block::Lines(lines.into_iter().flatten().collect()),
    ];
    blocks.extend(table(INCIDENT_COLUMNS, &slo.incidents));
    blocks
}

fn table<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> Option<Block> {
    let cells = rows.iter().map(|row| row.iter().map(cell).collect());
    (!rows.is_empty())
        .then(|| Block::Table([headings.map(cell).into()].into_iter().chain(cells).collect()))
}

/// `Budget left by day, 1 Nov to 5 Nov: █▇·▃!`
fn burn_down(slo: &SloView, view: &HistoryView) -> Option<String> {
    let left = slo.burn_down();
    let days: Vec<_> = slo
        .history
        .days
        .iter()
        .zip(left)
        .skip_while(|(day, _)| day.coverage_ratio == 0.0 && day.events == 0.0)
        .collect();
    let [(first, _), .., (last, _)] = days[..] else { return None };
    let bars =
        days.chunks(days.len().div_ceil(MAX_BARS)).filter_map(<[_]>::last).map(|(day, left)| {
            match left.estimate {
                _ if day.coverage_ratio == 0.0 && day.events == 0.0 => '·',
                ..0.0 => '!',
                left => BARS[((left * 7.0).round() as usize).min(7)],
            }
        });
    let bars: String = bars.collect();
    let marks = [('!', " (! is overspent)"), ('·', " (· was not watched)")];
    let notes: String =
        marks.into_iter().filter(|(mark, _)| bars.contains(*mark)).map(|(_, note)| note).collect();
    Some(format!(
        "Budget left by day, {} to {}: {bars}{notes}",
        view.dates.day(first.from),
        view.dates.day(last.from)
    ))
}
