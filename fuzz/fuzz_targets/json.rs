#![no_main]

#[path = "../../tests/suite/fuzzing/json.rs"]
mod json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| json::check(input));
