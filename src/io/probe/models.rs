//! What a server says under `/v1/models`.

use serde_json::Value;

use super::reply::refusal;
use super::transport::Transport;
use crate::core::probe::{ProbeFailure, ProbeReason};
use crate::io::limits::MAX_MODEL_LIST_BYTES;
use crate::io::net::read_up_to;

#[derive(Clone)]
pub struct Model {
    pub name: String,
    /// The most tokens of prompt and answer together.
    pub context: Option<u64>,
}

/// The model named `wanted`, or else the first that the server lists.
pub async fn look_up(transport: &Transport, wanted: Option<&str>) -> Result<Model, ProbeFailure> {
    let mut response = transport.list_models().await?;
    if !response.status().is_success() {
        let mut failure = refusal(response).await;
        if failure.reason != ProbeReason::Unauthorized {
            failure.detail.push_str("; check the URL, or name the model");
        }
        return Err(failure);
    }
    let body = read_up_to(&mut response, MAX_MODEL_LIST_BYTES).await;
    choose(&serde_json::from_slice(&body).unwrap_or_default(), wanted).ok_or_else(|| {
        let path = response.url().path();
        let detail = format!("{path} gives no list of models; check the URL, or name the model");
        ProbeFailure::new(ProbeReason::UnknownModel, detail)
    })
}

fn choose(list: &Value, wanted: Option<&str>) -> Option<Model> {
    let models = list["data"].as_array()?;
    let name = wanted.or_else(|| models.iter().find_map(|model| model["id"].as_str()))?;
    let named = |name: &str| models.iter().find(|model| model["id"] == name);
    let context = named(name).and_then(|model| {
        // A LoRA adapter has the context of its parent.
        let of_parent = || named(model["parent"].as_str()?)?["max_model_len"].as_u64();
        model["max_model_len"].as_u64().or_else(of_parent)
    });
    Some(Model { name: name.to_owned(), context })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_model_is_the_default_and_an_adapter_has_its_parents_context() {
        let list = json!({"data": [
            {"id": "base", "max_model_len": 4096},
            {"id": "tuned", "parent": "base", "max_model_len": null},
        ]});
        let chosen = |wanted| choose(&list, wanted).map(|model| (model.name, model.context));
        assert_eq!(chosen(None), Some(("base".to_owned(), Some(4096))));
        assert_eq!(chosen(Some("tuned")), Some(("tuned".to_owned(), Some(4096))));
        assert_eq!(chosen(Some("alias")), Some(("alias".to_owned(), None)));
    }
}
