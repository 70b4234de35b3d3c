//! Every test that uses the program from outside, in one binary so that it links once.

mod accuracy;
mod chart;
mod commands;
mod config;
mod daemon;
mod demo;
mod discovery;
mod docs;
mod engines;
mod fleet;
mod fuzzing;
mod kubernetes;
mod layers;
mod metrics;
mod monitoring;
mod package;
mod page;
mod probe;
mod prometheus;
mod released;
mod sim;
mod store;
pub mod support;
mod web;
