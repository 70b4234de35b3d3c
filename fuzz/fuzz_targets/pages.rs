#![no_main]

#[path = "../../tests/suite/fuzzing/pages.rs"]
mod pages;

libfuzzer_sys::fuzz_target!(|input: &[u8]| pages::check(input));
