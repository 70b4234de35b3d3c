#![no_main]

#[path = "../../tests/suite/fuzzing/otlp.rs"]
mod otlp;

libfuzzer_sys::fuzz_target!(|input: &[u8]| otlp::check(input));
