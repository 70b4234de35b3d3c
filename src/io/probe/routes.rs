//! From the URL that a user has at hand to the two routes that a probe needs.

use url::Url;

pub struct Routes {
    pub chat: Url,
    pub models: Url,
}

impl Routes {
    pub fn of(given: &Url) -> Self {
        let path = given.path().trim_end_matches('/');
        let base = ["/chat/completions", "/completions"]
            .into_iter()
            .find_map(|route| path.strip_suffix(route))
            .map_or_else(|| versioned(path), str::to_owned);
        let route = |name: &str| {
            let mut url = given.clone();
            url.set_path(&format!("{base}/{name}"));
            url.set_fragment(None);
            url
        };
        Self { chat: route("chat/completions"), models: route("models") }
    }
}

fn versioned(path: &str) -> String {
    let root = ["/v1", "/v1/models", "/metrics"].into_iter().find_map(|end| path.strip_suffix(end));
    format!("{}/v1", root.unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chat(path: &str) -> String {
        let url = Url::parse(&format!("http://gateway{path}")).unwrap();
        Routes::of(&url).chat.as_str().replace("http://gateway", "")
    }

    #[test]
    fn every_way_to_write_a_server_gives_its_chat_route() {
        for path in ["", "/", "/v1", "/v1/", "/v1/models", "/metrics", "/v1/chat/completions/"] {
            assert_eq!(chat(path), "/v1/chat/completions");
            assert_eq!(chat(&format!("/team{path}")), "/team/v1/chat/completions");
        }
    }

    #[test]
    fn a_full_route_is_used_as_it_is() {
        assert_eq!(chat("/ai/chat/completions?version=2"), "/ai/chat/completions?version=2");
    }
}
