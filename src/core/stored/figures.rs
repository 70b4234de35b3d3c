//! What is kept of a pool's samples and totals.

use prost::Message;

/// The lists have an entry for each point. Each count is given as the fall since the point before.
#[derive(Clone, PartialEq, Message)]
pub struct Curve {
    /// Nanoseconds, as `digits * 32 + trailing zeros * 2`, plus 1 on a server's bucket bound.
    #[prost(uint64, repeated, tag = "1")]
    pub thresholds: Vec<u64>,
    #[prost(sint64, repeated, tag = "2")]
    pub lower: Vec<i64>,
    #[prost(sint64, repeated, tag = "3")]
    pub upper: Vec<i64>,
    /// In 256ths.
    #[prost(sint64, repeated, tag = "4")]
    pub estimate: Vec<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Totals {
    /// By family.
    #[prost(message, repeated, tag = "1")]
    pub means: Vec<Ratio>,
    #[prost(message, repeated, tag = "2")]
    pub measures: Vec<Ratio>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Ratio {
    #[prost(uint32, tag = "1")]
    pub code: u32,
    #[prost(double, tag = "2")]
    pub sum: f64,
    #[prost(double, tag = "3")]
    pub count: f64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sketches {
    #[prost(message, repeated, tag = "1")]
    pub sketches: Vec<Sketch>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sketch {
    #[prost(uint32, tag = "1")]
    pub family: u32,
    #[prost(message, repeated, tag = "2")]
    pub bins: Vec<Bin>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Bin {
    #[prost(double, tag = "1")]
    pub low: f64,
    #[prost(double, tag = "2")]
    pub high: f64,
    #[prost(float, repeated, tag = "3")]
    pub cells: Vec<f32>,
    #[prost(message, required, tag = "4")]
    pub certain: Group,
    #[prost(message, required, tag = "5")]
    pub doubtful: Group,
}

/// Each list alternates between a value and a number of samples.
#[derive(Clone, PartialEq, Message)]
pub struct Group {
    #[prost(double, tag = "1")]
    pub count: f64,
    #[prost(float, repeated, tag = "2")]
    pub floors: Vec<f32>,
    #[prost(float, repeated, tag = "3")]
    pub negated_ceilings: Vec<f32>,
}
