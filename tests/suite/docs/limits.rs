//! `docs/limits.md` is `limits.md` here, with each `{module::NAME}` filled in from the code.

use std::num::NonZeroUsize;
use std::time::Duration;

use regex::Regex;
use vllm_slo_exporter::config::limits as config;
use vllm_slo_exporter::core::{engine, exposition, fleet, matching, probe, review, span, target};
use vllm_slo_exporter::io::limits as io;
use vllm_slo_exporter::io::otlp::limits as otlp;
use vllm_slo_exporter::render::view::words::whole;

use super::files;
use crate::support::generated::assert_current;

const TEMPLATE: &str = include_str!("limits.md");

trait Limit {
    fn in_words(self, is_size: bool) -> String;
}

impl Limit for Duration {
    fn in_words(self, _: bool) -> String {
        match self.as_secs() {
            seconds @ 120.. if seconds % 60 == 0 => format!("{} minutes", seconds / 60),
            _ => format!("{} s", self.as_secs_f64()),
        }
    }
}

impl Limit for NonZeroUsize {
    fn in_words(self, is_size: bool) -> String {
        self.get().in_words(is_size)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Limit for $number {
            fn in_words(self, is_size: bool) -> String {
                let mut units = [(1_048_576.0, " MiB"), (1_024.0, " KiB"), (1.0, " bytes")].into_iter();
                let fitting = units.find(|(unit, _)| is_size && self as f64 % unit == 0.0);
                let (unit, name) = fitting.unwrap_or((1.0, ""));
                whole(self as f64 / unit) + name
            }
        }
    )*};
}
numbers!(u32, u64, usize, f64);

macro_rules! limits {
    ($($module:ident: $($name:ident)*;)*) => {
        [$($((
            concat!("{", stringify!($module), "::", stringify!($name), "}"),
            $module::$name.in_words(stringify!($name).contains("BYTES")),
        ),)*)*]
    };
}

#[test]
fn the_page_of_limits_is_current() {
    let limits = limits! {
        config: MAX_WINDOWS MAX_FILE_BYTES MAX_VALUES MAX_TEXT_BYTES MAX_DEPTH MAX_TARGETS
            MAX_ENTRIES MAX_SLO_FILES MAX_EXCLUSIONS MAX_PROSE_BYTES MAX_EXPECTED MAX_GROUP_BY
            MAX_LABELS MAX_NAME_BYTES MAX_URL_BYTES MAX_PATTERN_BYTES MAX_SECRET_FILE_BYTES
            MAX_REQUEST_FILE_BYTES MAX_TOKENS MAX_SEARCHED_FOLDERS RELOAD_TIMEOUT;
        io: MAX_REDIRECTS OTHER_FILES MOST_KEPT_BACK MAX_LOOKUPS MAX_WEB_CONFIG_BYTES
            MAX_TARGET_FILE_BYTES MAX_FILE_TARGETS MAX_FILE_LABELS MAX_MODEL_LIST_BYTES
            MAX_ANSWER_BYTES ANSWER_TIMEOUT HISTORY_TIMEOUT MAX_CONNECTIONS TIME_TO_ASK
            TIME_TO_READ IDLE_TIME MAX_REQUEST_BYTES MAX_HELD_BYTES MAX_PASSWORD_WAIT
            MAX_WAITING_LOG_BYTES MAX_HEADERS MAX_REPLY_HEAD_BYTES;
        exposition: MAX_LINE_BYTES;
        engine: MAX_LABELS MAX_LABEL_BYTES MAX_ENGINES MAX_PAGE_BUCKETS;
        target: MAX_SERIES MAX_MODELS;
        fleet: MAX_POOLS;
        matching: MAX_UNMATCHED;
        probe: MAX_STREAM_BYTES MAX_CHOICES MAX_EVENT_BYTES;
        otlp: EXPORT_BYTES EXPORT_SPANS SPANS_PER_SECOND LEAST_SPANS_OF_AN_EXPORT BYTES_OF_A_SPAN
            BYTES_IN_FLIGHT EXPORT_TIME HEADER_BYTES CONNECTIONS EXPORTS_OF_A_CONNECTION IDLE_TIME
            SPAN_BYTES TEXT_BYTES;
        span: REMEMBERED_FOR REMEMBERED_SPANS;
        review: MAX_DAYS MAX_DAILY_FIGURES;
    };
    let fill = |page: String, (name, value): &(&str, String)| page.replace(name, value);
    let page = limits.iter().fold(TEMPLATE.to_owned(), fill);
    assert_eq!(page.lines().find(|line| line.contains("::")), None);
    assert_current("docs/limits.md", &page);
}

#[test]
fn every_constant_in_a_file_of_limits_is_on_the_page() {
    let (constant, files) = (Regex::new(r"pub const (\w+)").unwrap(), files("src/**/limits.rs"));
    assert!(files.len() >= 2);
    for (path, source) in files {
        let module = path.parent().unwrap().file_name().unwrap().display();
        for found in constant.captures_iter(&source) {
            let name = format!("{{{module}::{}}}", &found[1]);
            assert!(TEMPLATE.contains(&name), "tests/suite/docs/limits.md lacks {name}");
        }
    }
}
