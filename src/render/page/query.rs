//! Which part of the fleet the page shows, and links to the other parts.

use url::form_urlencoded::{self, Serializer};

use super::sort::Sort;
use super::timeline::Range;
use crate::render::view::{PoolView, Row};

/// More than anyone types. Each is looked for in every row.
const MOST_WORDS: usize = 16;

/// The query string of the status page.
#[derive(Clone, Debug, Default)]
pub struct PageQuery {
    /// Keeps what shows each of these words, in any letter case.
    pub(super) q: String,
    /// Keeps the pool of exactly this name, and its targets.
    pub(super) pool: String,
    /// The window of the figures. The longest by default.
    pub(super) window: String,
    pub(super) range: Range,
    pub(super) sort: Option<Sort>,
    pub(super) pool_page: usize,
    pub(super) target_page: usize,
}

impl PageQuery {
    /// Whatever cannot be understood is left at its default: a mangled link must still show the page.
    pub fn parse(text: &str) -> Self {
        let mut query = Self::default();
        for (key, value) in form_urlencoded::parse(text.as_bytes()) {
            match &*key {
                "q" => query.q = value.into_owned(),
                "pool" => query.pool = value.into_owned(),
                "window" => query.window = value.into_owned(),
                "range" => query.range = value.parse().unwrap_or_default(),
                "sort" => query.sort = Sort::parse(&value),
                "pool_page" => query.pool_page = value.parse().unwrap_or_default(),
                "target_page" => query.target_page = value.parse().unwrap_or_default(),
                _ => {}
            }
        }
        query
    }

    pub(super) fn is_filtered(&self) -> bool {
        !self.q.trim().is_empty() || !self.pool.is_empty()
    }

    pub(super) fn keeps_pool(&self, pool: &PoolView) -> bool {
        self.keeps(Some(&pool.report.name.pool), || {
            let mut texts = vec![pool.name.clone(), pool.report.state.to_string()];
            texts.extend(pool.load());
            texts.extend(
                pool.findings.iter().flat_map(|finding| finding.texts()).map(str::to_owned),
            );
            for slo in pool.slos() {
                texts.extend(
                    [slo.name, slo.promise, slo.verdict.to_owned()]
                        .into_iter()
                        .chain(slo.description),
                );
            }
            texts.join(" ")
        })
    }

    pub(super) fn keeps_row(&self, row: &Row) -> bool {
        self.keeps(row.pool, || row.texts().collect::<Vec<_>>().join(" "))
    }

    fn keeps(&self, pool: Option<&str>, shown: impl FnOnce() -> String) -> bool {
        let shown = std::cell::LazyCell::new(|| shown().to_lowercase());
        (self.pool.is_empty() || pool == Some(&self.pool))
            && self
                .q
                .split_whitespace()
                .take(MOST_WORDS)
                .all(|word| shown.contains(&word.to_lowercase()))
    }

    /// How things are shown, as far as that is not the default. A new filter keeps these.
    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("window", Some(self.window.clone()).filter(|window| !window.is_empty())),
            ("range", (self.range != Range::default()).then(|| self.range.to_string())),
            ("sort", self.sort.map(|sort| sort.to_string())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// A link that is only a query and a section, so that it works behind any path prefix.
    pub(super) fn link(&self, section: &str) -> String {
        let filters =
            [("q", &self.q), ("pool", &self.pool)].into_iter().filter(|(_, text)| !text.is_empty());
        let pages = [("pool_page", self.pool_page), ("target_page", self.target_page)];
        let pages = pages
            .into_iter()
            .filter(|(_, page)| *page > 1)
            .map(|(key, page)| (key, page.to_string()));
        let query = Serializer::new(String::new())
            .extend_pairs(filters)
            .extend_pairs(self.settings())
            .extend_pairs(pages)
            .finish();
        format!("?{query}#{section}")
    }

    /// An empty name stands for all pools.
    pub(super) fn link_to_pool(&self, pool: &str) -> String {
        Self {
            pool: pool.to_owned(),
            q: String::new(),
            pool_page: 0,
            target_page: 0,
            ..self.clone()
        }
        .link("pools")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_add_to_a_link() {
        assert_eq!(PageQuery::default().link_to_pool("a&q=\"#"), "?pool=a%26q%3D%22%23#pools");
    }

    #[test]
    fn a_bad_value_falls_back_to_its_default() {
        let query = PageQuery::parse(
            "range=2y&sort=--x&pool_page=-1&target_page=1e99&q=a&q=b&%ff=%&range=7D",
        );
        assert_eq!(query.link("x"), "?q=b&range=7d#x");
    }
}
