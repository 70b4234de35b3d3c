//! Adds up the label sets of each model, for engines that spread one model's counts over several.

use std::sync::Arc;

use super::Engine;
use crate::core::failure::{Failure, Reason};

/// The samples of one label set.
#[derive(Debug)]
pub struct Part {
    pub(super) labels: Vec<(String, String)>,
    pub(super) worker: Box<str>,
    pub(super) engine: Engine,
}

impl Part {
    pub(super) fn label(&self, name: &str) -> Option<&str> {
        self.labels.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str())
    }
}

/// Series that name no model belong to the page's only one. Beside several they belong to none.
pub(super) fn add_up_by_model(mut parts: Vec<Part>) -> Result<Vec<Part>, Failure> {
    parts.sort_by_key(|part| part.engine.model.is_none());
    let mut models: Vec<Part> = Vec::new();
    for mut part in parts {
        let model: Option<&Arc<str>> = part.engine.model.as_ref();
        let whole = match (model, models.as_mut_slice()) {
            (None, [only]) => Some(only),
            (None, [_, ..]) => continue,
            (_, all) => all.iter_mut().find(|each| each.engine.model.as_ref() == model),
        };
        if let Some(Part { engine: whole, .. }) = whole {
            whole.load.add(part.engine.load);
            whole.counts.add(part.engine.counts).ok_or_else(|| {
                let detail =
                    "one histogram of one model has different bounds under different labels";
                Failure::new(Reason::Malformed, detail)
            })?;
        } else {
            part.engine.key = model.map_or("", |model| model).into();
            models.push(part);
        }
    }
    Ok(models)
}
