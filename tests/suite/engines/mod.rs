//! Generates `docs/engines.md` from the engines' tables.

use strum::IntoEnumIterator;
use vllm_slo_exporter::core::engine::{EngineKind, Feature, KINDS, PageReader, Support};
use vllm_slo_exporter::core::settings::Settings;

use crate::support::generated::assert_current;
use crate::support::{pages, recordings};

#[test]
fn the_engines_page_is_current() {
    let mut page =
        include_str!("page.md").replace("{table}", &table()).replace("{unfed}", &unfed());
    for kind in KINDS {
        let place = format!("{{{}}}", kind.id);
        assert!(page.contains(&place), "{} has no section", kind.name);
        page = page.replace(&place, &details(kind));
    }
    assert_current("docs/engines.md", &page);
}

#[test]
fn no_page_offers_what_its_table_rules_out_or_lacks_what_it_promises() {
    let recorded = [
        "v035_a_mixed",
        "sglang_101_a_mixed_seed1",
        "dynamo_161_a_mixed_seed1",
        "llamacpp_b9222_a_mixed_seed1",
    ];
    let last = |name| recordings::pages(name).pop().unwrap().1;
    for page in recorded.map(last).into_iter().chain([pages::trtllm(3)]) {
        let kind = PageReader::read(page.as_bytes()).unwrap().kind;
        for feature in Feature::iter() {
            let is_wrong = match (kind.support)(feature) {
                Support::Yes(_) => !offers(&page, feature),
                Support::No(_) => offers(&page, feature),
                Support::With(_) | Support::Roughly(..) => false,
            };
            assert!(!is_wrong, "{}: {}", kind.name, feature.name());
        }
    }
}

fn offers(page: &str, feature: Feature) -> bool {
    let snapshot = PageReader::read(page.as_bytes()).unwrap();
    snapshot.engines_by_process().all(|(process, engine)| feature.is_offered(process, engine))
}

/// The columns after those of the kinds say what the reader makes of pages in these shapes.
fn table() -> String {
    let shapes =
        [("vLLM 0.4", pages::vllm_0_4(3)), ("NIM 1.0", pages::nim(3)), ("Ray 2.32", pages::ray(3))];
    let names = KINDS.iter().map(|kind| kind.name).chain(shapes.iter().map(|shape| shape.0));
    let names = Vec::from_iter(names);
    let mut lines =
        vec![format!("| | {} |\n|{}", names.join(" | "), "---|".repeat(names.len() + 1))];
    for feature in Feature::iter() {
        let of_kinds = KINDS.iter().map(|kind| match (kind.support)(feature) {
            Support::Yes(_) => "yes",
            Support::With(_) => "depends",
            Support::Roughly(..) => "differs",
            Support::No(_) => "no",
        });
        let of_shapes =
            shapes.iter().map(|(_, page)| if offers(page, feature) { "yes" } else { "no" });
        lines.push(format!(
            "| {} | {} |",
            feature.name(),
            Vec::from_iter(of_kinds.chain(of_shapes)).join(" | ")
        ));
    }
    lines.join("\n")
}

fn unfed() -> String {
    let defaults = Settings::default().all_slos();
    let row = |kind: &EngineKind| {
        let slos = defaults.iter().filter(|slo| kind.never_gives(slo.indicator));
        let names = Vec::from_iter(slos.map(|slo| format!("`{}`", slo.name)));
        (!names.is_empty()).then(|| format!("| {} | {} |", kind.name, names.join(", ")))
    };
    Vec::from_iter(KINDS.into_iter().filter_map(row)).join("\n")
}

fn details(kind: &EngineKind) -> String {
    let mut rows = Vec::<(Vec<&str>, String)>::new();
    for feature in Feature::iter() {
        let text = match (kind.support)(feature) {
            Support::Yes(_) => continue,
            Support::With(needs) => format!("Needs {needs}."),
            Support::Roughly(needs, difference) if needs.contains(' ') => {
                format!("Needs {needs}. {difference}")
            }
            Support::Roughly(_, difference) => difference.to_owned(),
            Support::No(reason) => format!("Not given: {reason}."),
        };
        match rows.iter_mut().find(|row| row.1 == text) {
            Some(row) => row.0.push(feature.name()),
            None => rows.push((vec![feature.name()], text)),
        }
    }
    let rows: String =
        rows.iter().map(|(names, text)| format!("\n| {} | {text} |", names.join(", "))).collect();
    let notes: String = kind.notes.iter().map(|note| format!("\n\n{note}")).collect();
    let code = regex::Regex::new(
        r"--[a-z][a-z-]+|\B[/?][\w/=]+|\b(\w+[:.])?\w+_\w+(: true)?|scrape\.timeout",
    )
    .unwrap();
    let text = format!("{}{notes}\n\n| Figure | Limit |\n|---|---|{rows}", kind.setup);
    code.replace_all(&text, "`$0`").into_owned()
}
