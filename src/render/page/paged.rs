//! One page of a long list.

use crate::render::view::words::whole;

pub struct Paged<T> {
    pub items: Vec<T>,
    /// `51 to 100 of 1,000`, where there is more than one page.
    pub position: Option<String>,
    pub previous: Option<String>,
    pub next: Option<String>,
}

impl<T> Paged<T> {
    /// Pages count from 1. One past the end gives the last, since lists shrink while they are read.
    pub fn new(all: Vec<T>, size: usize, page: usize, link: impl Fn(usize) -> String) -> Self {
        let total = all.len();
        let last = total.div_ceil(size).max(1);
        let page = page.clamp(1, last);
        let skipped = (page - 1) * size;
        let [from, to, of] =
            [skipped + 1, total.min(skipped + size), total].map(|n| whole(n as f64));
        Self {
            items: all.into_iter().skip(skipped).take(size).collect(),
            position: (last > 1).then(|| format!("{from} to {to} of {of}")),
            previous: (page > 1).then(|| link(page - 1)),
            next: (page < last).then(|| link(page + 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_past_the_end_is_the_last() {
        let paged = Paged::new((1..=7).collect(), 3, usize::MAX, |page| page.to_string());
        assert_eq!(paged.items, [7]);
        assert_eq!(paged.position.as_deref(), Some("7 to 7 of 7"));
        assert_eq!((paged.previous.as_deref(), paged.next), (Some("2"), None));
    }
}
