#![no_main]

#[path = "../../tests/suite/fuzzing/inquiry.rs"]
mod inquiry;

libfuzzer_sys::fuzz_target!(|input: &[u8]| inquiry::check(input));
