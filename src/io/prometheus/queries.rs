//! The questions that we ask, in PromQL.

use std::time::Duration;

use reqwest::Method;

use super::answer::{Problem, Results};
use super::client::Client;
use crate::config::PrometheusConfig;
use crate::core::engine::{Catalogue, Role};
use crate::core::labels::Labels;
use crate::core::series::Series;
use crate::core::time::{DAY, HOUR, MINUTE, Time};
use crate::core::window::TimeRange;

/// How much is looked through at once for the first or last sample.
const SEARCH_STEP: Duration = DAY.saturating_mul(7);

pub struct Database {
    client: Client,
    pub catalogue: Catalogue,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A regular expression for exactly these.
fn any_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let escaped = |text: &str| regex::escape(text).replace(r"\-", "-");
    texts.into_iter().map(escaped).collect::<Vec<_>>().join("|")
}

fn seconds(time: Time) -> String {
    format!("{:.3}", time.seconds())
}

impl Database {
    pub fn new(config: &PrometheusConfig) -> Result<Self, Problem> {
        Ok(Self { client: Client::new(config)?, catalogue: Catalogue::default() })
    }

    pub fn config(&self) -> &PrometheusConfig {
        &self.client.config
    }

    pub fn no_series(&self) -> Problem {
        let advice = match self.config().selector.as_str() {
            "" => "check that it scrapes the servers, and that relabelling keeps their series, such as `vllm:generation_tokens_total`".to_owned(),
            selector => format!("check the selector {{{selector}}}"),
        };
        Problem::Lasting(format!(
            "{} answers, but has no series of vLLM or another engine for this time; {advice}",
            self.config().server()
        ))
    }

    /// The configured selector is about the engines' series. The others are found by their instances.
    fn selector(&self, names: &str, is_of_engines: bool, instances: Option<&[&str]>) -> String {
        let own =
            Some(self.config().selector.clone()).filter(|own| is_of_engines && !own.is_empty());
        let instances =
            instances.map(|all| format!("instance=~{}", quoted(&any_of(all.iter().copied()))));
        let matchers = [Some(format!("__name__=~{}", quoted(names))), instances, own];
        format!("{{{}}}", matchers.into_iter().flatten().collect::<Vec<_>>().join(","))
    }

    pub(super) fn of_engines(&self, roles: &[Role], instances: Option<&[&str]>) -> String {
        self.selector(&any_of(self.catalogue.names(roles)), true, instances)
    }

    pub(super) fn of_servers(&self, instances: &[&str]) -> String {
        let names = self.catalogue.names(&Role::OF_SERVERS);
        self.selector(&any_of(names.into_iter().chain(["up"])), false, Some(instances))
    }

    /// The names that end in one of these, in this time.
    pub fn names<'a>(
        &self,
        endings: impl IntoIterator<Item = &'a str> + Clone,
        range: TimeRange,
    ) -> Result<Vec<String>, Problem> {
        let selector = self.selector(&format!(".*({})", any_of(endings.clone())), true, None);
        let parameters =
            [("match[]", &*selector), ("start", &seconds(range.from)), ("end", &seconds(range.to))];
        let mut names: Vec<String> =
            self.client.ask(Method::GET, "label/__name__/values", &parameters)?;
        names.retain(|name| endings.clone().into_iter().any(|ending| name.ends_with(ending)));
        Ok(names)
    }

    /// Finds what the engines' series are called in this time.
    pub fn find_names(&mut self, range: TimeRange) -> Result<(), Problem> {
        let mut names = Vec::new();
        in_pieces(range, range.length(), false, |piece| {
            names.extend(self.names(Catalogue::signs(), piece)?);
            Ok(None::<()>)
        })?;
        self.catalogue = Catalogue::of(&names);
        Ok(())
    }

    /// The series that show a server in this time, without their samples.
    pub(super) fn servers(&self, range: TimeRange) -> Result<Vec<Series>, Problem> {
        let parameters = [
            ("match[]", &*self.of_engines(&Role::SIGNS, None)),
            ("start", &seconds(range.from)),
            ("end", &seconds(range.to)),
        ];
        let found: Vec<Labels> = self.client.ask(Method::POST, "series", &parameters)?;
        Ok(found.into_iter().map(|labels| Series { labels, points: Vec::new() }).collect())
    }

    fn instant(&self, query: &str, at: Time) -> Result<Vec<Series>, Problem> {
        self.client
            .ask(Method::POST, "query", &[("query", query), ("time", &seconds(at))])
            .map(Results::into_series)
    }

    /// At the end of each step of the range.
    fn stepped(
        &self,
        query: &str,
        range: TimeRange,
        step: Duration,
    ) -> Result<Vec<Series>, Problem> {
        let (start, step) =
            (seconds((range.from + step).min(range.to)), step.as_secs().to_string());
        let parameters =
            [("query", query), ("start", &start), ("end", &seconds(range.to)), ("step", &step)];
        self.client.ask(Method::POST, "query_range", &parameters).map(Results::into_series)
    }

    /// Every sample in the range, and perhaps some from the second before.
    pub(super) fn raw(&self, selector: &str, range: TimeRange) -> Result<Vec<Series>, Problem> {
        self.instant(&format!("{selector}[{}s]", range.length().as_secs() + 1), range.to)
    }

    /// The last sample of each step, at that step's end. Unlike a plain selector, this repeats none.
    pub(super) fn last_of_steps(
        &self,
        selector: &str,
        range: TimeRange,
        step: Duration,
    ) -> Result<Vec<Series>, Problem> {
        self.stepped(&format!("last_over_time({selector}[{}s])", step.as_secs()), range, step)
    }

    /// Whether anything with these labels was scraped both at the beginning of a time and at its end.
    pub(super) fn was_scraping(
        &self,
        labels: &[(&str, &str)],
        range: TimeRange,
    ) -> Result<bool, Problem> {
        let matchers: Vec<String> =
            labels.iter().map(|(name, value)| format!("{name}={}", quoted(value))).collect();
        let third = (range.length() / 3).max(MINUTE).as_secs();
        let count = |ago: &str| {
            format!("count(count_over_time(up{{{}}}[{third}s]{ago}))", matchers.join(","))
        };
        let query = format!("{} and {}", count(""), count(&format!(" offset {}s", 2 * third)));
        Ok(!self.instant(&query, range.to)?.is_empty())
    }

    /// The hour that has the last sample of any server. It finds the names too, and looks no further back than it must.
    pub fn newest_hour(&mut self, now: Time) -> Result<Option<TimeRange>, Problem> {
        for range in [2 * HOUR, 32 * DAY, 400 * DAY].map(|length| TimeRange::trailing(now, length))
        {
            self.find_names(range)?;
            if let Some(hour) = self.outermost_hour(range, true)? {
                return Ok(Some(hour));
            }
        }
        Ok(None)
    }

    /// The hour of this time that has the first sample of any server, or the last.
    pub fn outermost_hour(
        &self,
        range: TimeRange,
        is_last: bool,
    ) -> Result<Option<TimeRange>, Problem> {
        if self.catalogue.is_empty() {
            return Ok(None);
        }
        let query = format!("count(last_over_time({}[1h]))", self.of_engines(&Role::SIGNS, None));
        let hours = TimeRange { from: range.from.floor(HOUR), to: range.last_slot(HOUR) + HOUR };
        in_pieces(hours, SEARCH_STEP, is_last, |piece| {
            let found = self.stepped(&query, piece, HOUR)?;
            let mut ends = found.iter().flat_map(|series| &series.points).map(|(end, _)| *end);
            Ok(if is_last { ends.next_back() } else { ends.next() }
                .map(|end| TimeRange::trailing(end, HOUR)))
        })
    }
}

/// Asks about a range piece by piece, from one end, until there is an answer. A piece that is refused is halved.
fn in_pieces<T>(
    mut range: TimeRange,
    mut length: Duration,
    is_backwards: bool,
    mut ask: impl FnMut(TimeRange) -> Result<Option<T>, Problem>,
) -> Result<Option<T>, Problem> {
    while range.from < range.to {
        let piece = if is_backwards {
            TimeRange::trailing(range.to, length)
        } else {
            TimeRange { to: range.from + length, ..range }
        };
        match ask(piece.cut_to(range)) {
            Err(Problem::TooLarge(_)) if length > HOUR => {
                length = HOUR * (length.as_secs() / 7_200).max(1) as u32
            }
            Ok(None) if is_backwards => range.to = piece.from,
            Ok(None) => range.from = piece.to,
            outcome => return outcome,
        }
    }
    Ok(None)
}
