//! Values that are valid, but hardly what was meant.

use std::sync::LazyLock;

use regex::Regex;

use super::Loader;
use crate::config::value;
use crate::config::yaml::{Node, quoted};
use crate::core::settings::Indicator;
use crate::core::time::{HOUR, MINUTE, SECOND};

/// `${NAME}` and `$(NAME)` anywhere, and `$NAME` as the whole value.
static VARIABLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"\$[{(](?:env:)?(?<name>[A-Za-z_][A-Za-z0-9_]*)(?:[})]|:?[-?])|^\$[A-Z_][A-Z0-9_]+$",
    )
    .ok()
});

impl Loader<'_> {
    /// Warns of a latency that no client would wait for, such as `500m` for `500ms`.
    pub(super) fn warn_if_never_reached(&mut self, limit: &Node<'_>, indicator: Indicator) {
        let longest = match indicator {
            Indicator::Tpot | Indicator::Itl | Indicator::ProbeChunkGap => 59 * SECOND,
            Indicator::E2e => HOUR,
            _ => 10 * MINUTE,
        };
        let text = limit.text().unwrap_or_default().trim();
        if value::duration(text).is_ok_and(|limit| limit > longest) {
            let minutes = text.strip_suffix(['m', 'M']).map(str::trim_end);
            let slip = (minutes.filter(|number| number.parse::<f64>().is_ok()))
                .map(|number| format!("; `m` means minutes, so did you mean {number}ms?"));
            let (text, slip) = (quoted(text), slip.unwrap_or_default());
            self.warn(
                limit,
                format!("{text} is so long that `{indicator}` will hardly ever exceed it{slip}"),
            );
        }
    }

    /// Warns of each value within `node` that a shell would have expanded.
    pub(super) fn warn_of_variables(&mut self, node: &Node<'_>) {
        if !node.is_scalar() {
            return node.children().iter().for_each(|child| self.warn_of_variables(child));
        }
        let text = node.text().unwrap_or_default();
        let Some(found) = VARIABLE.as_ref().and_then(|variable| variable.captures(text)) else {
            return;
        };
        // Without its brackets it may as well be a password, so it is not shown.
        let what = (found.name("name").map(|name| quoted(&format!("${{{}}}", name.as_str()))))
            .unwrap_or("this value".to_owned());
        let advice = "a secret can come from a file, such as `credentials_file`";
        self.warn(
            node,
            format!(
                "{what} is used as written, since environment variables are not expanded; {advice}"
            ),
        );
    }
}
