//! The one task that owns the core, and feeds it all that happens.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior};
use tracing::{debug, error, info, warn};

use super::handle::{Handle, Question};
use super::prometheus::{Link, News};
use super::reload::{self, Loaded};
use super::{Service, SpanPort, describe, systemd};
use crate::config::address::without_secrets;
use crate::config::{Config, ScrapeLimits, summary};
use crate::core::fleet::{Fleet, Input};
use crate::core::history::{Extent, Save};
use crate::core::notice::Level;
use crate::core::report::{ExporterReport, Report};
use crate::core::series::What;
use crate::core::settings::Settings;
use crate::core::span::Batch;
use crate::core::time::{MINUTE, SECOND, Time};
use crate::io::clock::{Clock, wall_clock};
use crate::io::discovery::{Discovery, Listing};
use crate::io::listen::Refusals;
use crate::io::probe::{Probed, StandingProbes};
use crate::io::scrape::{Scraped, Scraper};
use crate::io::store::{Store, Wanted};
use crate::io::web::Server;

/// The length of each channel to the owner. A sender that finds one full waits.
const QUEUE: usize = 64;
const INTERVALS_BETWEEN_SAVES: u32 = 12;
const FOLLOWING_LAG: Duration = Duration::from_secs(5);
const MISSED_SCRAPES_LOGGED_EVERY: Duration = MINUTE.saturating_mul(10);

pub struct Owner {
    fleet: Fleet,
    clock: Clock,
    limits: ScrapeLimits,
    store: Store,
    last_save: Time,
    /// What the store keeps of the configuration.
    summary: Arc<str>,

    discovery: Discovery,
    scraper: Scraper,
    probes: StandingProbes,
    prometheus: Option<Link>,
    span_port: SpanPort,
    inbox: Inbox,
    /// A reload that waits for discovery's listing, so that new settings never meet old labels.
    reloading: Option<(Config, oneshot::Sender<String>)>,
    _reloader: JoinSet<()>,

    /// The part of the report that the core cannot know.
    condition: ExporterReport,
    refusals: Arc<Refusals>,
    report: Option<(Time, Arc<Report>)>,
    last_tick: watch::Sender<Instant>,
    watchdog: Option<Duration>,
    missed_logged: Option<Time>,
}

struct Inbox {
    scrapes: mpsc::Receiver<Scraped>,
    probes: mpsc::Receiver<Probed>,
    questions: mpsc::Receiver<Question>,
    configs: mpsc::Receiver<Loaded>,
}

#[expect(clippy::large_enum_variant, reason = "an event is handled at once, and never stored")]
enum Event {
    Tick,
    Scraped(Scraped),
    Probed(Probed),
    Spans(Batch),
    Listed(Listing),
    Prometheus(News),
    Loaded(Box<Loaded>),
    Asked(Question),
}

impl Owner {
    /// Starts the scrapes. The web server is handed back, to serve from the [`Handle`].
    pub async fn start(service: Service) -> (Self, Handle, Server) {
        let Service { config, load_config, mut fleet, now, store, server, span_port, .. } = service;
        let (scrape_sender, scrapes) = mpsc::channel(QUEUE);
        let (probe_sender, probes) = mpsc::channel(QUEUE);
        let (question_sender, questions) = mpsc::channel(QUEUE);
        let (reloads, reload_requests) = mpsc::channel(1);
        let (config_sender, configs) = mpsc::channel(1);
        let mut reloader = JoinSet::new();
        reloader.spawn(reload::serve(load_config, reload_requests, config_sender));
        let mut standing = StandingProbes::new(probe_sender);
        standing.configure(&config);

        let wall = wall_clock();
        fleet.apply(now, Input::Tick { wall });
        let (prometheus, wall) = (Link::start(&config, &mut fleet, now, wall), wall.seconds());
        let mut owner = Self {
            fleet,
            clock: Clock::starting_at(now),
            limits: config.scrape,
            store,
            last_save: now,
            summary: summary::for_reports(&config.settings).into(),
            discovery: Discovery::start(config.targets, config.discovery),
            scraper: Scraper::new(scrape_sender),
            probes: standing,
            prometheus,
            span_port,
            inbox: Inbox { scrapes, probes, questions, configs },
            reloading: None,
            _reloader: reloader,
            condition: ExporterReport {
                config_last_reload_success_timestamp_seconds: Some(wall),
                simulated_until_timestamp_seconds: service.simulated_history.then_some(wall),
                ..ExporterReport::default()
            },
            refusals: server.refusals(),
            report: None,
            last_tick: watch::Sender::new(Instant::now()),
            watchdog: systemd::watchdog_timeout(),
            missed_logged: None,
        };
        let listing = owner.discovery.next().await;
        owner.handle(Event::Listed(listing));
        let last_tick = owner.last_tick.subscribe();
        (owner, Handle { questions: question_sender, reloads, last_tick }, server)
    }

    /// Runs until it is asked to stop, and then makes the last write.
    pub async fn run(mut self) {
        let mut ticks = ticker(self.tick_period());
        loop {
            if ticks.period() != self.tick_period() {
                ticks = ticker(self.tick_period());
            }
            let event = tokio::select! {
                _ = ticks.tick() => Event::Tick,
                Some(scraped) = self.inbox.scrapes.recv() => Event::Scraped(scraped),
                Some(question) = self.inbox.questions.recv() => Event::Asked(question),
                Some(result) = self.inbox.probes.recv() => Event::Probed(result),
                Some(batch) = self.span_port.batches.recv() => Event::Spans(batch),
                Some(loaded) = self.inbox.configs.recv() => Event::Loaded(Box::new(loaded)),
                Some(news) = async { self.prometheus.as_mut()?.news.recv().await } => Event::Prometheus(news),
                listing = self.discovery.next() => Event::Listed(listing),
            };
            let is_last = matches!(event, Event::Asked(Question::Stop));
            let may_flood = matches!(event, Event::Spans(_));
            self.handle(event);
            if is_last {
                return;
            }
            // Scrapes end in groups, and need not each wait on every other source.
            while let Ok(scraped) = self.inbox.scrapes.try_recv() {
                self.handle(Event::Scraped(scraped));
            }
            if may_flood {
                tokio::task::yield_now().await;
            }
        }
    }

    fn handle(&mut self, event: Event) {
        if let Some(pause) = self.clock.wake(Instant::now()) {
            warn!("the exporter stood still for {}s; that time was not watched", pause.as_secs());
            self.apply(Input::Resume);
        }
        match event {
            Event::Tick => self.tick(),
            // Its failure would be ours, and its page is from an unknown time.
            Event::Scraped(scraped) if self.clock.was_interrupted(scraped.started) => {}
            Event::Scraped(Scraped { target, outcome, took, .. }) => {
                if let Err(failure) = &outcome {
                    debug!("scrape of {} failed: {failure}", without_secrets(&target));
                }
                self.apply(Input::Scrape { target, outcome, took: Some(took) });
            }
            Event::Probed(probed) if self.clock.was_interrupted(probed.started) => {}
            Event::Probed(Probed { result, .. }) => self.apply(Input::Probe(result)),
            Event::Spans(batch) => self.apply(Input::Spans(batch)),
            Event::Listed(listing) => self.watch(listing),
            Event::Prometheus(news) => self.take_news(news),
            Event::Loaded(loaded) => self.begin_reload(*loaded),
            // A client that has left needs no answer.
            Event::Asked(Question::Report(reply)) => drop(reply.send(self.report())),
            Event::Asked(Question::Gate(selector, reply)) => {
                drop(reply.send(self.fleet.gate(self.clock.now(), &selector)));
            }
            Event::Asked(Question::Past(reader)) => {
                if self.clock.now().since(self.last_save) >= SECOND.min(self.limits.interval) {
                    self.save(Extent::Checkpoint);
                }
                let settings = self.fleet.settings().clone();
                self.store.read(move |past| reader(past, &settings));
            }
            Event::Asked(Question::Stop) => self.stop(),
        }
        for notice in self.fleet.take_notices() {
            match notice.level {
                Level::Info => info!("{}", notice.message),
                Level::Warn => warn!("{}", notice.message),
            }
        }
    }

    fn apply(&mut self, input: Input) {
        self.fleet.apply(self.clock.now(), input);
    }

    fn tick_period(&self) -> Duration {
        let for_watchdog = self.watchdog.map_or(SECOND, |timeout| timeout / 4);
        SECOND.min(self.limits.interval * 4).min(for_watchdog).max(Duration::from_millis(10))
    }

    fn tick(&mut self) {
        self.apply(Input::Tick { wall: wall_clock() });
        let now = self.clock.now();
        let by_next_tick = now.since(self.last_save) + self.tick_period();
        if by_next_tick > self.limits.interval * INTERVALS_BETWEEN_SAVES {
            self.save(Extent::Checkpoint);
        } else if self.fleet.save_is_urgent() {
            self.save(Extent::Urgent);
        }
        self.take_answers();
        self.order_filling();
        // An old report is of no use, and a large fleet's takes room.
        self.report.take_if(|(built, _)| now.since(*built) >= SECOND);
        self.log_missed_scrapes(now);
        self.last_tick.send_replace(Instant::now());
        if self.watchdog.is_some() {
            systemd::feed_watchdog();
        }
    }

    fn take_news(&mut self, news: News) {
        match news {
            News::Followed { events, interval } => {
                // Evidence must last until the next scrape has come through.
                let scrape_interval = interval
                    .map_or(self.fleet.settings().scrape_interval, |it| it.max(FOLLOWING_LAG));
                if scrape_interval.abs_diff(self.fleet.settings().scrape_interval)
                    > scrape_interval / 10
                {
                    self.apply(Input::Settings(Settings {
                        scrape_interval,
                        ..self.fleet.settings().clone()
                    }));
                }
                let has_list = events.iter().any(|event| matches!(event.what, What::Listed(_)));
                events.into_iter().for_each(|event| self.apply(Input::Sampled(event)));
                if has_list {
                    self.span_port.know(self.fleet.listed());
                }
            }
            News::Filled { filling, reread_ledgers, taken } => {
                let is_taken = self.fleet.fill(filling, reread_ledgers);
                self.save(Extent::Checkpoint);
                self.store.read(move |_| taken.send(is_taken).unwrap_or_default());
            }
            News::Status(status) => {
                let Some(link) = &mut self.prometheus else { return };
                link.take(status);
                if link.follows {
                    self.fleet.apply(self.clock.now(), Input::Sources(vec![link.source()]));
                }
                self.order_filling();
            }
        }
    }

    fn order_filling(&mut self) {
        let now = self.clock.now();
        let Some(until) =
            self.prometheus.as_ref().and_then(|link| link.filling_due(&self.fleet, now))
        else {
            return;
        };
        self.fleet.settle(now);
        self.save(Extent::Checkpoint);
        self.prometheus
            .iter_mut()
            .for_each(|link| link.order_filling(until, &mut self.fleet, &self.store));
    }

    fn log_missed_scrapes(&mut self, now: Time) {
        let missed = self.scraper.missed();
        let is_time =
            self.missed_logged.is_none_or(|at| now.since(at) >= MISSED_SCRAPES_LOGGED_EVERY);
        if missed > self.condition.scrapes_missed_total && is_time {
            let more = missed - self.condition.scrapes_missed_total;
            warn!(
                "the exporter fell behind and skipped {more} scrapes; later scrapes cover the gaps"
            );
            (self.condition.scrapes_missed_total, self.missed_logged) = (missed, Some(now));
        }
    }

    fn save(&mut self, mut extent: Extent) {
        let now = self.clock.now();
        if extent != Extent::Urgent {
            self.last_save = now;
            // A checkpoint and a report are the two largest things that come and go.
            self.report = None;
        }
        self.store.save(now, |wanted| {
            if wanted == Wanted::Everything {
                self.fleet.carry_over();
                extent = extent.max(Extent::Checkpoint);
            }
            Save { configuration: Some(Arc::clone(&self.summary)), ..self.fleet.take_save(extent) }
        });
    }

    fn take_answers(&mut self) {
        for answer in self.store.take_answers() {
            self.apply(Input::Answer(answer));
            self.report = None;
        }
    }

    fn watch(&mut self, Listing { endpoints, sources }: Listing) {
        let reloaded = self.reloading.take();
        if let Some((config, _)) = &reloaded {
            self.limits = config.scrape;
            self.summary = summary::for_reports(&config.settings).into();
            self.probes.configure(config);
            let mut settings = config.settings.clone();
            if !self.prometheus.as_ref().is_some_and(|link| link.fits(config)) {
                self.prometheus =
                    Link::start(config, &mut self.fleet, self.clock.now(), wall_clock());
            } else if config.follows_prometheus() {
                settings.scrape_interval = self.fleet.settings().scrape_interval;
            }
            self.apply(Input::Settings(settings));
            self.condition.config_last_reload_successful = true;
            self.condition.config_last_reload_success_timestamp_seconds =
                Some(wall_clock().seconds());
            info!("reloaded the configuration: {}", describe(config));
        }
        self.scraper.watch(&endpoints, self.limits);
        let targets = endpoints.into_iter().map(|endpoint| endpoint.target).collect();
        match self.prometheus.as_ref().filter(|link| link.follows) {
            Some(link) => self.apply(Input::Sources(vec![link.source()])),
            None => self.apply(Input::Targets { targets, sources }),
        }
        self.span_port.know(self.fleet.listed());
        // So that a new SLO's past is being read by the time that the reload is answered.
        if reloaded.is_some() && self.fleet.save_is_urgent() {
            self.save(Extent::Urgent);
        }
        self.report = None;
    }

    fn begin_reload(&mut self, Loaded { config, done }: Loaded) {
        match config.and_then(|it| self.span_port.reconfigure(it.otlp.as_ref()).map(|()| it)) {
            Ok(config) => {
                self.discovery.reconfigure(config.targets.clone(), config.discovery.clone());
                self.reloading = Some((config, done));
            }
            Err(cause) => {
                error!("keeping the running configuration: {cause}");
                self.condition.config_last_reload_successful = false;
                self.report = None;
                self.span_port.know(self.fleet.listed());
                let _ = done.send(cause);
            }
        }
    }

    fn report(&mut self) -> Arc<Report> {
        self.take_answers();
        let now = self.clock.now();
        let lifetime = SECOND.min(self.limits.interval);
        if let Some((built, report)) = &self.report
            && now.since(*built) < lifetime
        {
            return report.clone();
        }
        let mut report = self.fleet.report(now);
        let store = Some(self.store.status())
            .filter(|_| self.condition.simulated_until_timestamp_seconds.is_none());
        report.exporter = ExporterReport {
            external_url: report.exporter.external_url,
            calendar: report.exporter.calendar,
            target_details: report.exporter.target_details,
            store_healthy: store.map(|store| store.healthy),
            store_last_write_timestamp_seconds: store
                .and_then(|store| store.last_write)
                .map(Time::seconds),
            prometheus: self.prometheus.as_ref().map(Link::report),
            otlp: self.span_port.report(),
            scrapes_missed_total: self.scraper.missed(),
            log_lines_dropped_total: crate::app::logging::dropped_lines(),
            web_refused_total: self.refusals.total(),
            ..self.condition.clone()
        };
        report.discovery.retain(|_| self.prometheus.as_ref().is_none_or(|link| !link.follows));
        // A query may hold a key.
        for target in report.targets.iter_mut().filter(|target| target.url.contains('?')) {
            target.url = without_secrets(&target.url).into();
        }
        self.report.insert((now, Arc::new(report))).1.clone()
    }

    /// The store writes what it is given here when it is dropped.
    fn stop(&mut self) {
        systemd::stopping();
        self.inbox.questions.close();
        self.span_port.close().into_iter().for_each(|batch| self.apply(Input::Spans(batch)));
        self.fleet.settle(self.clock.now());
        self.save(Extent::Last);
    }
}

fn ticker(period: Duration) -> tokio::time::Interval {
    let mut ticks = tokio::time::interval(period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    ticks
}
