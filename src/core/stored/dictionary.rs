//! The parts of a baseline that seldom change, and so are written apart from its counts.

use std::sync::Arc;

/// Messages refer to its entries by their places.
#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    pub texts: Vec<Arc<str>>,
    /// Lists of bucket bounds.
    pub buckets: Vec<Arc<[f64]>>,
}

impl Dictionary {
    pub fn add_text(&mut self, text: &str) -> u32 {
        place_in(&mut self.texts, text, || text.into())
    }

    pub fn add_buckets(&mut self, bounds: &Arc<[f64]>) -> u32 {
        place_in(&mut self.buckets, bounds, || Arc::clone(bounds))
    }

    pub fn text(&self, place: u32) -> Option<&Arc<str>> {
        self.texts.get(place as usize)
    }

    pub fn buckets(&self, place: u32) -> Option<&[f64]> {
        self.buckets.get(place as usize).map(Arc::as_ref)
    }
}

fn place_in<T: PartialEq + ?Sized>(
    list: &mut Vec<Arc<T>>,
    entry: &T,
    own: impl FnOnce() -> Arc<T>,
) -> u32 {
    let place = list.iter().position(|known| **known == *entry).unwrap_or_else(|| {
        list.push(own());
        list.len() - 1
    });
    place as u32
}
