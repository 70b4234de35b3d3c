//! `docs/runbooks.md` as a page, so that the links in notifications work wherever the exporter does.

use askama::Template;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

const TEXT: &str = include_str!("../../docs/runbooks.md");
const STYLE: &str = concat!(include_str!("theme.css"), include_str!("page/runbooks.css"));

#[derive(Template)]
#[template(path = "runbooks.html")]
struct Page {
    body: String,
}

pub fn html() -> String {
    let mut events: Vec<Event> = Parser::new_ext(TEXT, Options::ENABLE_TABLES).collect();
    let mut elsewhere = None;
    for place in 0..events.len() {
        let next = events.get(place + 1).cloned();
        match (&mut events[place], next) {
            (Event::Start(Tag::Heading { id, .. }), Some(Event::Text(title))) => {
                *id = Some(title.to_lowercase().replace(' ', "-").into());
            }
            // The rest of the manual is not served, so a link to it names its file.
            (Event::Start(Tag::Link { dest_url, .. }), _) if !dest_url.starts_with('#') => {
                elsewhere = dest_url.split('#').next().map(|file| format!(" (docs/{file})"));
                events[place] = Event::Text("".into());
            }
            (Event::End(TagEnd::Link), _) => {
                if let Some(file) = elsewhere.take() {
                    events[place] = Event::Text(file.into());
                }
            }
            _ => {}
        }
    }
    let mut body = String::new();
    html::push_html(&mut body, events.into_iter());
    Page { body }.to_string()
}
