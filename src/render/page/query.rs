//! Which part of the fleet the page shows, and links to the other parts.

use serde::Deserialize;
use url::form_urlencoded::Serializer;

use crate::core::report::TargetReport;
use crate::render::view::words::whole;
use crate::render::view::{PoolView, Row};

/// The query string of the status page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PageQuery {
    /// Keeps the pools and targets whose name, state or failure holds this, in any letter case.
    pub q: String,
    /// Keeps the pool of exactly this name, and its targets.
    pub pool: String,
    /// The window of the figures. The longest by default.
    pub window: String,
    pub pool_page: usize,
    pub target_page: usize,
}

impl PageQuery {
    pub(super) fn is_filtered(&self) -> bool {
        !self.q.trim().is_empty() || !self.pool.is_empty()
    }

    pub(super) fn keeps_pool(&self, pool: &PoolView) -> bool {
        let name = pool.report.name.pool.as_str();
        (self.pool.is_empty() || self.pool == name) && self.finds([name, pool.report.state.into()])
    }

    pub(super) fn keeps_target(&self, target: &TargetReport) -> bool {
        let pools = target.pools.iter().map(|replica| replica.name.pool.as_str());
        let own = [&*target.name, &*target.url, target.state.map_or("untried", Into::into)];
        let failure =
            target.failure.iter().flat_map(|why| [why.reason.into(), why.detail.as_str()]);
        (self.pool.is_empty() || pools.clone().any(|pool| pool == self.pool))
            && self.finds(own.into_iter().chain(pools).chain(failure))
    }

    pub(super) fn keeps_probe(&self, row: &Row) -> bool {
        (self.pool.is_empty() || row.pool == Some(&self.pool))
            && self.finds([row.name.as_str(), row.state].into_iter().chain(row.pool))
    }

    fn finds<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> bool {
        let wanted = self.q.trim().to_lowercase();
        wanted.is_empty() || texts.into_iter().any(|text| text.to_lowercase().contains(&wanted))
    }

    /// A link that is only a query, so that it works behind any path prefix.
    pub(super) fn link(&self) -> String {
        let mut link = Serializer::new(String::new());
        for (key, text) in [("q", &self.q), ("pool", &self.pool), ("window", &self.window)] {
            if !text.is_empty() {
                link.append_pair(key, text);
            }
        }
        for (key, page) in [("pool_page", self.pool_page), ("target_page", self.target_page)] {
            if page > 1 {
                link.append_pair(key, &page.to_string());
            }
        }
        format!("?{}", link.finish())
    }

    pub(super) fn link_to_pool(&self, pool: &str) -> String {
        Self { pool: pool.to_owned(), window: self.window.clone(), ..Self::default() }.link()
    }

    pub(super) fn link_to_window(&self, window: &str) -> String {
        Self { window: window.to_owned(), ..self.clone() }.link()
    }
}

/// One page of a long list.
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

    #[test]
    fn a_name_cannot_add_to_a_link() {
        assert_eq!(PageQuery::default().link_to_pool("a&q=\"#"), "?pool=a%26q%3D%22%23");
    }
}
