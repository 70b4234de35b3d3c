//! Every test that uses the program from outside, in one binary so that it links once.

pub mod support;
