//! The routes.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::backdrops::{Backdrops, Turn};
use super::history::{self, Request};
use super::pages::{Page, Shelf};
use super::{Exporter, gate};
use crate::config::ConfigError;
use crate::core::report::Report;
use crate::io::limits::HISTORY_TIMEOUT;
use crate::io::listen::Refusals;
use crate::io::process_metrics;
use crate::io::store::ReadError;
use crate::render::page::PageQuery;
use crate::render::{self, metrics};

const HTML: &str = "text/html; charset=utf-8";
const CORE_TIMEOUT: Duration = Duration::from_secs(10);

struct Routes<E> {
    exporter: Arc<E>,
    enable_lifecycle: bool,
    refusals: Arc<Refusals>,
    shelf: Arc<Shelf>,
    // Each route renders one page at a time, and none waits for another.
    metrics: Latest,
    json: Latest,
    html: Latest,
    past: Turn,
    backdrops: Backdrops,
}

type Latest = Arc<Mutex<Option<Rendered>>>;

struct Rendered {
    page: Arc<Page>,
    report: Weak<Report>,
    query: Option<String>,
    finished: Instant,
}

pub(super) fn router<E: Exporter>(
    exporter: E,
    enable_lifecycle: bool,
    refusals: Arc<Refusals>,
) -> Router {
    let (shelf, metrics, json, html, past, backdrops) = Default::default();
    Router::new()
        .route("/", get(status_page))
        .route("/metrics", get(metrics_page))
        .route("/api/v1/report", get(report))
        .route("/api/v1/gate", get(ask_gate))
        .route("/runbooks", get(runbooks))
        .route("/report", get(report_page))
        .route("/api/v1/history", get(past_report))
        .route("/api/v1/suggestions", get(suggestions))
        .route("/-/healthy", get(healthy))
        .route("/-/ready", get(ready))
        .route("/-/reload", post(reload).put(reload))
        .fallback((
            StatusCode::NOT_FOUND,
            "Not found. Try /, /report, /runbooks, /metrics, /api/v1/report, /api/v1/history or /api/v1/gate.\n",
        ))
        .with_state(Arc::new(Routes {
            exporter: Arc::new(exporter),
            enable_lifecycle,
            refusals,
            shelf,
            metrics,
            json,
            html,
            past,
            backdrops,
        }))
}

type Shared<E> = State<Arc<Routes<E>>>;

async fn status_page<E: Exporter>(
    State(routes): Shared<E>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let (query, shared) = (PageQuery::parse(uri.query().unwrap_or_default()), Arc::clone(&routes));
    let runtime = tokio::runtime::Handle::current();
    let render = move |report: &Arc<Report>| {
        let look_back = |pools, range| {
            let (report, exporter) = (Arc::clone(report), Arc::clone(&shared.exporter));
            runtime.block_on(shared.backdrops.get(pools, range, report, exporter, &shared.past))
        };
        Page::render(|out| out.write_all(render::page::html(report, &query, look_back).as_bytes()))
    };
    let page = routes.page(&routes.html, uri.query(), render).await;
    routes.send(page, HTML, &headers)
}

async fn runbooks() -> Response {
    static PAGE: LazyLock<String> = LazyLock::new(render::runbooks::html);
    ([(header::CONTENT_TYPE, HTML)], PAGE.as_str()).into_response()
}

async fn metrics_page<E: Exporter>(State(routes): Shared<E>, headers: HeaderMap) -> Response {
    let render = |report: &Arc<Report>| {
        Page::render(|out| metrics::write(report, out).and_then(|()| process_metrics::write(out)))
    };
    let page = routes.page(&routes.metrics, None, render).await;
    routes.send(page, metrics::CONTENT_TYPE, &headers)
}

async fn report<E: Exporter>(State(routes): Shared<E>, headers: HeaderMap) -> Response {
    let render = |report: &Arc<Report>| {
        Page::render(|out| {
            serde_json::to_writer(&mut *out, &**report)?;
            writeln!(out)
        })
    };
    let page = routes.page(&routes.json, None, render).await;
    routes.send(page, "application/json", &headers)
}

async fn ask_gate<E: Exporter>(State(routes): Shared<E>, RawQuery(query): RawQuery) -> Response {
    match gate::selector(&query.unwrap_or_default()) {
        Ok(selector) => {
            gate::answer(timeout(CORE_TIMEOUT, routes.exporter.gate(selector)).await.ok().flatten())
        }
        Err(reason) => gate::bad_request(&reason),
    }
}

async fn report_page<E: Exporter>(
    State(routes): Shared<E>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let answer =
        routes.look_back(Request::report(uri.query().unwrap_or_default(), true), &headers).await;
    answer.unwrap_or_else(|reason| {
        (StatusCode::BAD_REQUEST, format!("No report: {reason}.\n")).into_response()
    })
}

async fn past_report<E: Exporter>(
    State(routes): Shared<E>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let answer =
        routes.look_back(Request::report(uri.query().unwrap_or_default(), false), &headers).await;
    answer.unwrap_or_else(|reason| gate::bad_request(&reason))
}

async fn suggestions<E: Exporter>(
    State(routes): Shared<E>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let answer =
        routes.look_back(Request::suggestions(uri.query().unwrap_or_default()), &headers).await;
    answer.unwrap_or_else(|reason| gate::bad_request(&reason))
}

async fn healthy<E: Exporter>(State(routes): Shared<E>) -> Response {
    condition(routes.exporter.is_healthy(), "healthy")
}

async fn ready<E: Exporter>(State(routes): Shared<E>) -> Response {
    condition(routes.exporter.is_ready(), "ready")
}

fn condition(holds: bool, word: &str) -> Response {
    let (status, not) =
        if holds { (StatusCode::OK, "") } else { (StatusCode::SERVICE_UNAVAILABLE, "not ") };
    (status, format!("vllm-slo-exporter is {not}{word}.\n")).into_response()
}

async fn reload<E: Exporter>(State(routes): Shared<E>) -> Response {
    if !routes.enable_lifecycle {
        let hint = "Reloading over HTTP needs --web.enable-lifecycle. SIGHUP always works.\n";
        return (StatusCode::FORBIDDEN, hint).into_response();
    }
    match routes.exporter.reload().await {
        Ok(()) => "Reloaded.\n".into_response(),
        Err(error) => {
            let text = format!("Not reloaded; the running configuration stays in force: {error}\n");
            (StatusCode::INTERNAL_SERVER_ERROR, text).into_response()
        }
    }
}

impl<E: Exporter> Routes<E> {
    /// Requests that wait for the same rendering share it, so a crowd costs what one client does.
    async fn page(
        &self,
        latest: &Latest,
        query: Option<&str>,
        render: impl FnOnce(&Arc<Report>) -> io::Result<Page> + Send + 'static,
    ) -> io::Result<Arc<Page>> {
        let asked = Instant::now();
        let mut latest = Arc::clone(latest).lock_owned().await;
        let alike =
            latest.as_ref().filter(|last| last.query.as_deref() == query && last.page.is_held());
        if let Some(last) = alike.filter(|last| last.finished >= asked) {
            return Ok(Arc::clone(&last.page));
        }
        let patience = CORE_TIMEOUT.saturating_sub(asked.elapsed()).max(CORE_TIMEOUT / 10);
        let report = timeout(patience, self.exporter.report()).await.ok().flatten();
        let report = report.ok_or_else(|| io::Error::other("the core does not answer"))?;
        if let Some(last) = alike.filter(|last| last.report.as_ptr() == Arc::as_ptr(&report)) {
            return Ok(Arc::clone(&last.page));
        }
        // The lock goes along, since the work goes on when its client has left.
        let (shelf, query) = (Arc::clone(&self.shelf), query.map(str::to_owned));
        let work = tokio::task::spawn_blocking(move || {
            *latest = None;
            let page = shelf.add(render(&report)?);
            let (report, finished) = (Arc::downgrade(&report), Instant::now());
            *latest = Some(Rendered { page: Arc::clone(&page), report, query, finished });
            Ok(page)
        });
        work.await?
    }

    /// The error says what is wrong with the request.
    async fn look_back(
        self: Arc<Self>,
        request: Result<Request, ConfigError>,
        headers: &HeaderMap,
    ) -> Result<Response, String> {
        let Request { format, reading } = request.map_err(|error| error.0)?;
        let work = async {
            let (turn, routes) = (Arc::clone(&self.past).lock_owned().await, Arc::clone(&self));
            // The turn goes along, since the work goes on when its client has left.
            let answer = tokio::spawn(async move {
                let rendering = routes.exporter.read_past(reading).await?;
                let page =
                    move || (rendering.map(|it| Ok(routes.shelf.add(history::page(it)?))), turn);
                Some(tokio::task::spawn_blocking(page).await.ok()?.0)
            });
            answer.await.ok().flatten()
        };
        let page = match timeout(HISTORY_TIMEOUT, work).await.ok().flatten() {
            Some(Ok(page)) => page,
            Some(Err(ReadError::Refused(reason))) => return Err(reason),
            Some(Err(error)) => Err(io::Error::other(error)),
            None => Err(io::Error::other(
                "reading the history takes too long; choose a pool or a shorter time",
            )),
        };
        Ok(self.send(page, format.content_type(), headers))
    }

    fn send(
        &self,
        page: io::Result<Arc<Page>>,
        content_type: &'static str,
        request: &HeaderMap,
    ) -> Response {
        let gzip = accepts_gzip(request);
        let body = match page {
            Ok(page) => page.body(gzip, Arc::clone(&self.refusals)),
            Err(error) => {
                return (StatusCode::SERVICE_UNAVAILABLE, format!("No report: {error}.\n"))
                    .into_response();
            }
        };
        let headers = [(header::CONTENT_TYPE, content_type), (header::VARY, "Accept-Encoding")];
        let mut response = (headers, body).into_response();
        if gzip {
            response
                .headers_mut()
                .insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        response
    }
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let values =
        headers.get_all(header::ACCEPT_ENCODING).iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let weight =
            weight.split_once('=').and_then(|(_, number)| number.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case("gzip") && weight.is_none_or(|weight| weight > 0.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gzip_is_sent_only_when_it_is_wanted() {
        let accepts = |value| {
            accepts_gzip(&HeaderMap::from_iter([(
                header::ACCEPT_ENCODING,
                HeaderValue::from_static(value),
            )]))
        };
        assert!(["gzip", "br, GZIP", "zstd;q=1, gzip ; q=0.5"].into_iter().all(accepts));
        assert!(
            !["", "identity", "gzip;q=0", "br, gzip; q=0.000", "gzipped"].into_iter().any(accepts)
        );
    }
}
