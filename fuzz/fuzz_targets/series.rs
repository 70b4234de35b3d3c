#![no_main]

#[path = "../../tests/suite/fuzzing/series.rs"]
mod series;

libfuzzer_sys::fuzz_target!(|input: &[u8]| series::check(input));
