//! Prometheus's `file_sd` format, as JSON or YAML: a list of `{targets, labels}` groups.

use std::sync::Arc;

use url::form_urlencoded::Serializer;

use super::address::locate;
use crate::config::limits::MAX_TEXT_BYTES;
use crate::config::yaml::{Document, Node};
use crate::config::{ConfigError, DiscoveryEntry, Endpoint, value};
use crate::core::labels::{Labels, MODEL_NAME, RESERVED};
use crate::io::limits::{MAX_FILE_LABELS, MAX_FILE_TARGETS};

pub fn parse(
    text: &str,
    origin: &str,
    entry: &DiscoveryEntry,
) -> Result<Vec<Endpoint>, ConfigError> {
    let document = Document::parse(text, origin)?;
    // A file is empty for a moment whenever it is rewritten in place.
    if document.is_blank() {
        return Err(ConfigError(format!("{origin} is empty; write [] for no targets")));
    }
    let mut endpoints = Vec::new();
    // Each group copies the entry's labels, and each target its group's path.
    let mut room = MAX_TEXT_BYTES;
    let mut spend = |bytes: usize| {
        room = room
            .checked_sub(bytes)
            .ok_or("the file is too large once its URLs and labels are spelled out")?;
        Ok::<_, &str>(())
    };
    for group in document.root().items() {
        if group.is_scalar() {
            return Err(group.error("expected a group such as {\"targets\": [\"gpu-1:8000\"]}"));
        }
        let group = group.fields(&["targets", "labels"])?;
        let Shared { scheme, path, labels } = Shared::read(group.get("labels"), entry)?;
        spend(labels.iter().map(|(name, value)| name.len() + value.len()).sum())
            .map_err(|cause| group.error(cause))?;
        let labels = Arc::new(labels);
        for node in group.list("targets") {
            if endpoints.len() == MAX_FILE_TARGETS {
                return Err(
                    node.error(format!("the file has more than {MAX_FILE_TARGETS} targets"))
                );
            }
            let mut endpoint = locate(node.text()?, &scheme, &path, &entry.access)
                .map_err(|error| node.error(error))?;
            spend(endpoint.target.id.len()).map_err(|cause| node.error(cause))?;
            endpoint.target.labels = Arc::clone(&labels);
            endpoints.push(endpoint);
        }
    }
    Ok(endpoints)
}

/// What the targets of one group have in common.
struct Shared {
    scheme: String,
    path: String,
    labels: Labels,
}

impl Shared {
    fn read(written: Option<&Node<'_>>, entry: &DiscoveryEntry) -> Result<Self, ConfigError> {
        let (mut scheme, mut path) = (entry.scheme.clone(), entry.path.clone());
        let mut labels = Labels::clone(&entry.labels);
        let mut query = Serializer::new(String::new());
        for (name, node) in written.map(Node::entries).transpose()?.unwrap_or_default() {
            // As in Prometheus, an empty label is no label.
            if node.is_null() || node.text()?.trim().is_empty() {
                continue;
            }
            if let Some(parameter) = name.strip_prefix("__param_") {
                query.append_pair(parameter, node.text()?);
            } else if name == "__scheme__" {
                scheme = node.text()?.trim().to_owned();
            } else if name == "__metrics_path__" {
                path = node.text()?.trim().to_owned();
            } else if name == MODEL_NAME || !(name.starts_with("__") || RESERVED.contains(&name)) {
                labels.insert(name.to_owned(), node.parse(value::label_value)?);
            }
            if labels.len() > MAX_FILE_LABELS {
                return Err(node.error(format!("there are more than {MAX_FILE_LABELS} labels")));
            }
        }
        let query = query.finish();
        if !query.is_empty() {
            path = format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' });
        }
        Ok(Self { scheme, path, labels })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn read(text: &str) -> Result<Vec<String>, ConfigError> {
        let config = Config::parse("discovery: {files: {files: x, labels: {role: a, site: b}}}")?;
        let endpoints = parse(text, "sd", &config.discovery[0])?;
        Ok(endpoints
            .iter()
            .map(|each| format!("{} {:?}", each.target.id, each.target.labels))
            .collect())
    }

    #[test]
    fn a_file_written_for_prometheus_works_as_it_is() {
        let json = "[\n\t{\"targets\": [\"a:1\", \"[::1]:2\"], \"labels\": {\"job\": \"vllm\",\n\t\
            \"__meta_x\": \"y\", \"model_name\": \"org\\/m\", \"role\": 7, \"none\": \"\"}},\n\t\
            {\"targets\": null}\n]";
        let labels = r#"{"model_name": "org/m", "role": "7", "site": "b"}"#;
        assert_eq!(
            read(json).unwrap(),
            [format!("http://a:1/metrics {labels}"), format!("http://[::1]:2/metrics {labels}")]
        );
    }

    #[test]
    fn a_character_that_json_writes_as_two_escapes_is_read() {
        let found = read(r#"[{"targets": ["a:1"], "labels": {"role": "search \ud83d\ude80"}}]"#);
        assert_eq!(found.unwrap(), [r#"http://a:1/metrics {"role": "search 🚀", "site": "b"}"#]);
    }

    #[test]
    fn null_is_no_targets_but_a_blank_file_is_being_written() {
        for text in ["null", "null\n", "~", "--- null", "[]"] {
            assert_eq!(read(text), Ok(Vec::new()), "{text}");
        }
        for text in ["", "\n", "# a heading\n", "---\n"] {
            assert!(read(text).unwrap_err().0.contains("is empty"), "{text}");
        }
    }

    #[test]
    fn a_long_path_is_not_spelled_out_without_end() {
        let (path, targets) = ("x".repeat(100_000), "a:1, ".repeat(50_000));
        let text = format!("- {{labels: {{__metrics_path__: {path}}}, targets: [{targets}]}}");
        assert!(read(&text).unwrap_err().0.contains("too large once its URLs and labels"));
    }

    #[test]
    fn special_labels_shape_the_url_unless_the_target_is_one() {
        let yaml = "- targets: [a:1, 'http://b:1/v1']\n  \
            labels: {__scheme__: https, __metrics_path__: v1/metrics, __param_x: a&b}";
        let found = read(yaml).unwrap();
        assert!(found[0].starts_with("https://a:1/v1/metrics?x=a%26b "), "{found:?}");
        assert!(found[1].starts_with("http://b:1/metrics "), "{found:?}");
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, cause) in [
            ("- targets: [a:1]\n- target: [b:1]", "did you mean `targets`"),
            ("- targets: [a:1]\n- b:1", "expected a group"),
            ("- targets:\n  - a:99999", "invalid port"),
            ("- labels: {__scheme__: ftp}\n  targets: [a:1]", "http or https"),
        ] {
            let error = read(text).unwrap_err().0;
            assert!(error.starts_with("sd, line 2") && error.contains(cause), "{error}");
        }
    }
}
