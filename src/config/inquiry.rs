//! A question about the past, from the command line's flags or from a URL's query.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::yaml::{quoted, suggest};
use super::{ConfigError, dates, value};
use crate::core::review::{Inquiry, MAX_DAYS, Stretch};
use crate::core::time::{DAY, MINUTE};

const KEYS: [&str; 6] = ["month", "from", "to", "last", "pool", "slo"];
const LENGTHS: RangeInclusive<Duration> = MINUTE..=DAY.saturating_mul(MAX_DAYS);

/// Names with their values. One without a value counts as absent, as a form's empty field does.
#[derive(Clone, Debug, Default)]
pub struct Parameters(pub Vec<(String, String)>);

impl Parameters {
    pub fn of_query(query: &str) -> Self {
        Self(url::form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    pub fn to_query(&self) -> String {
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    fn all(&self, key: &str) -> Vec<String> {
        let values = self.0.iter().filter(|(name, value)| name == key && !value.trim().is_empty());
        values.map(|(_, value)| value.clone()).collect()
    }

    pub fn one<T>(
        &self,
        key: &str,
        convert: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, ConfigError> {
        match &self.all(key)[..] {
            [] => Ok(None),
            [text] => convert(text.trim())
                .map(Some)
                .map_err(|cause| ConfigError(format!("{key}: {} {cause}", quoted(text)))),
            _ => Err(ConfigError(format!("`{key}` is given twice"))),
        }
    }

    /// `more_keys` are those that the caller reads itself.
    pub fn inquiry(&self, more_keys: &[&str]) -> Result<Inquiry, ConfigError> {
        let known = [&KEYS, more_keys].concat();
        if let Some((key, _)) = self.0.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            return Err(ConfigError(format!(
                "unknown parameter {}; {}",
                quoted(key),
                suggest(key, &known)
            )));
        }
        let last = self.one("last", |text| match text.parse::<u32>() {
            Ok(number) => Err(format!("needs a unit, such as {number}d or {number}h")),
            Err(_) if text.ends_with('M') => {
                Err("could be minutes or months; write 30d, or use `month`".to_owned())
            }
            Err(_) => value::duration_within(text, LENGTHS),
        })?;
        let ends = (self.one("from", dates::moment)?, self.one("to", dates::moment)?);
        let stretch = match (self.one("month", dates::month)?, last, ends) {
            (None, None, (None, None)) => Stretch::default(),
            (Some(month), None, (None, None)) => Stretch::Month(month),
            (None, Some(length), (None, None)) => Stretch::Last(length),
            (None, None, (from, to)) => Stretch::Between(from, to),
            _ => {
                return Err(ConfigError(
                    "give only one of `month`, `last`, and `from` with `to`".to_owned(),
                ));
            }
        };
        Ok(Inquiry { stretch, pools: self.all("pool"), slos: self.all("slo") })
    }

    /// For suggestions.
    pub fn objective(&self) -> Result<f64, ConfigError> {
        Ok(self.one("objective", value::objective)?.unwrap_or(0.99))
    }
}
