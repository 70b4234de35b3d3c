//! The results, as Markdown.

use crate::Row;
use crate::measure::Cost;
use crate::watchers::Kind;

const KIB: f64 = 1_024.0;
const MIB: f64 = KIB * KIB;

impl Cost {
    fn micros_per_scrape(&self) -> f64 {
        self.cpu_seconds * 1e6 / self.served.pages as f64
    }

    fn percent_of_core(&self) -> f64 {
        100.0 * self.cpu_seconds / self.case.duration.as_secs_f64()
    }

    fn peak_mib(&self) -> f64 {
        self.peak_resident_bytes as f64 / MIB
    }
}

pub fn print(results: &[Cost]) {
    let Some(first) = results.first() else { return };
    let cores = std::thread::available_parallelism().map_or(0, usize::from);
    let seconds = first.case.duration.as_secs();
    println!("\nReplies of {} kB, {seconds} s a run, {cores} cores.\n", first.page_bytes / 1_000);
    header(
        "Row | Watcher | Targets | Pools | CPU per scrape | Of one core | Peak memory | Scrapes \
         | New connections | Missed | Failed",
    );
    results.iter().for_each(|cost| println!("{}", line(cost)));

    let ours: Vec<_> = results.iter().filter(|cost| cost.case.watcher == Kind::Exporter).collect();
    if !ours.is_empty() {
        println!();
        header(
            "Row | Series | `/metrics` | With gzip | Median time | Store | For each pool | Written a day | Ready after",
        );
        ours.iter().for_each(|cost| print_output(cost));
        println!();
        ours.iter().for_each(|cost| print_comparisons(cost, results));
        ours.iter().filter(|cost| !cost.reports.is_empty()).for_each(|cost| print_reports(cost));
    }
}

fn header(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

pub fn line(cost: &Cost) -> String {
    let Cost { case, served, version, failed, .. } = cost;
    format!(
        "| {} | {} {version} | {} | {} | {:.0} µs | {:.1}% | {:.1} MiB | {} | {} | {} | {failed} |",
        case.row,
        case.watcher,
        case.layout.targets,
        case.layout.pools,
        cost.micros_per_scrape(),
        cost.percent_of_core(),
        cost.peak_mib(),
        served.pages,
        served.connections,
        served.missed,
    )
}

fn print_output(cost: &Cost) {
    let mut scrapes = cost.own_scrapes.clone();
    scrapes.sort_by_key(|scrape| scrape.took);
    let Some(median) = scrapes.get(scrapes.len() / 2) else { return };
    println!(
        "| {} | {} | {:.0} KiB | {:.0} KiB | {} ms | {:.1} MiB | {:.1} MiB | {:.0} MiB | {:.1} s |",
        cost.case.row,
        median.series,
        median.plain_bytes as f64 / KIB,
        median.gzip_bytes as f64 / KIB,
        median.took.as_millis(),
        cost.stored_bytes as f64 / MIB,
        cost.stored_bytes as f64 / MIB / f64::from(cost.case.layout.pools),
        cost.disk_bytes_per_second * 86_400.0 / MIB,
        cost.ready_after.as_secs_f64(),
    );
}

fn print_reports(cost: &Cost) {
    println!();
    header("Question | Median time | More memory so far | Missed scrapes");
    for each in &cost.reports {
        let (seconds, more) = (each.took.as_secs_f64(), each.more_bytes as f64 / MIB);
        println!(
            "| `{}` | {seconds:.2} s | {more:.1} MiB | {} |",
            each.question, each.missed_scrapes
        );
    }
}

fn print_comparisons(ours: &Cost, results: &[Cost]) {
    let row = ours.case.row;
    let peers = results.iter().filter(|peer| peer.case.watcher != Kind::Exporter);
    for peer in peers.filter(|peer| peer.case.row == row) {
        println!(
            "- {row}: {} takes {:.1} times our CPU and {:.1} times our memory.",
            peer.case.watcher,
            peer.micros_per_scrape() / ours.micros_per_scrape(),
            peer.peak_mib() / ours.peak_mib(),
        );
    }
    let Some(base) = results.iter().find(|cost| cost.case.row == Row::Base) else { return };
    let more_kib = (ours.peak_mib() - base.peak_mib()) * KIB;
    match row {
        Row::Pools => {
            let pools = f64::from(ours.case.layout.pools - base.case.layout.pools);
            println!(
                "- {row}: each further pool takes {:.4}% of a core, {:.0} KiB of memory and {:.0} KiB of store.",
                (ours.percent_of_core() - base.percent_of_core()) / pools,
                more_kib / pools,
                (ours.stored_bytes as f64 - base.stored_bytes as f64) / KIB / pools,
            );
        }
        Row::Scale => println!(
            "- {row}: a scrape takes {:.2} times the CPU of the base row, and each further target {:.1} KiB.",
            ours.micros_per_scrape() / base.micros_per_scrape(),
            more_kib / f64::from(ours.case.layout.targets - base.case.layout.targets),
        ),
        Row::Main | Row::Tls | Row::Base | Row::One | Row::Year => {}
    }
}
