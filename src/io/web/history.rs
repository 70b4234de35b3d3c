//! Questions about the past, in HTTP.

use std::io;

use super::pages::Page;
use crate::config::inquiry::Parameters;
use crate::config::{ConfigError, value};
use crate::core::settings::Settings;
use crate::io::store::{Past, ReadError};
use crate::render::history::{self, Format, Links};
use crate::render::json;

/// Reads the history on the store's thread, and gives what renders the answer elsewhere.
type Reading = Box<dyn FnOnce(&Past<'_>, &Settings) -> Result<Rendering, ReadError> + Send>;
type Rendering = Box<dyn FnOnce(&mut dyn io::Write) -> io::Result<()> + Send>;

pub(super) struct Request {
    pub format: Format,
    pub reading: Reading,
}

impl Request {
    /// `/report` has links to other periods.
    pub fn report(query: &str, is_page: bool) -> Result<Self, ConfigError> {
        let parameters = Parameters::of_query(query);
        let inquiry = parameters.inquiry(&["format"])?;
        let default = if is_page { Format::Html } else { Format::Json };
        let format = parameters.one("format", value::choice)?.unwrap_or(default);
        let given = parameters.0.into_iter().filter(|(name, _)| name != "format");
        let (selection, period) = given.partition(|(name, _)| name == "pool" || name == "slo");
        let links = is_page.then_some(Links { period, selection });
        let reading: Reading = Box::new(move |past, settings| {
            let report = past.report(&inquiry, settings)?;
            Ok(Box::new(move |out| history::write(&report, format, links.as_ref(), out)))
        });
        Ok(Self { format, reading })
    }

    pub fn suggestions(query: &str) -> Result<Self, ConfigError> {
        let parameters = Parameters::of_query(query);
        let (inquiry, objective) = (parameters.inquiry(&["objective"])?, parameters.objective()?);
        let reading: Reading = Box::new(move |past, settings| {
            let suggestions = past.suggest(&inquiry, objective, settings)?;
            Ok(Box::new(move |out| json::write(&suggestions, out)))
        });
        Ok(Self { format: Format::Json, reading })
    }
}

pub(super) fn page(rendering: Rendering) -> io::Result<Page> {
    Page::render(|out| rendering(out))
}
