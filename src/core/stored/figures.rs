//! What is kept of a pool's samples and totals.

use prost::Message;

/// The lists have an entry for each point. Each count is given as the fall since the point before.
#[derive(Clone, PartialEq, Message)]
pub struct Curve {
    /// Nanoseconds, as `digits * 32 + trailing zeros * 2`, plus 1 on a server's bucket bound.
    #[prost(uint64, repeated, tag = "1")]
    pub thresholds: Vec<u64>,
    /// The bounds stay level within a bucket, so most of their falls are zero.
    #[prost(message, required, tag = "2")]
    pub lower: Sparse,
    #[prost(message, required, tag = "3")]
    pub upper: Sparse,
    /// In 256ths.
    #[prost(sint64, repeated, tag = "4")]
    pub estimate: Vec<i64>,
}

/// A list of numbers in which a zero takes one bit.
#[derive(Clone, PartialEq, Message)]
pub struct Sparse {
    /// A bit for each entry, from the lowest of each byte: 1 unless the entry is zero.
    #[prost(bytes, tag = "1")]
    marks: Vec<u8>,
    #[prost(sint64, repeated, tag = "2")]
    marked: Vec<i64>,
}

impl Sparse {
    pub fn of(mut entries: Vec<i64>) -> Self {
        let byte = |eight: &[i64]| eight.iter().rfold(0, |bits, &n| bits << 1 | u8::from(n != 0));
        let marks = entries.chunks(8).map(byte).collect();
        entries.retain(|&entry| entry != 0);
        Self { marks, marked: entries }
    }

    /// Zeros fill up the last eight. It ends early where a marked entry is missing.
    pub fn entries(&self) -> impl Iterator<Item = i64> {
        let mut marked = self.marked.iter().copied();
        let marks = self.marks.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        marks.map_while(move |is_marked| if is_marked { marked.next() } else { Some(0) })
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_list_keeps_its_zeros_as_bits() {
        let mut sparse = Sparse::of(vec![0, 7, 0, 0, 0, 0, 0, 0, -1]);
        assert_eq!(sparse.encode_to_vec(), [0x0a, 2, 0b10, 0b1, 0x12, 2, 14, 1]);
        assert!(sparse.entries().eq([0, 7, 0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0]));

        sparse.marked.pop();
        assert_eq!(sparse.entries().count(), 8);
    }
}
