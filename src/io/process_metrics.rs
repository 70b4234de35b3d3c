//! The standard `process_*` families, which `/metrics` carries after the report's.

use std::io;

/// Writes nothing where there is no `/proc` to read them from.
pub fn write(out: &mut impl io::Write) -> io::Result<()> {
    use prometheus::Encoder;
    prometheus::TextEncoder::new().encode(&collect(), out).map_err(io::Error::other)
}

#[cfg(not(target_os = "linux"))]
fn collect() -> Vec<prometheus::proto::MetricFamily> {
    Vec::new()
}

#[cfg(target_os = "linux")]
fn collect() -> Vec<prometheus::proto::MetricFamily> {
    use prometheus::core::Collector;
    use prometheus::process_collector::ProcessCollector;

    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let Some(seconds) = cpu_seconds(&stat) else { return Vec::new() };
    let mut families = ProcessCollector::for_self().collect();
    // The collector counts whole seconds, and a small fleet takes many minutes to use one.
    let cpu = families.iter_mut().filter(|family| family.name() == "process_cpu_seconds_total");
    for metric in cpu.flat_map(|family| family.mut_metric()) {
        let mut counter = prometheus::proto::Counter::default();
        counter.set_value(seconds);
        metric.set_counter(counter);
    }
    families
}

/// `utime` plus `stime`: fields 14 and 15 in proc_pid_stat(5), where the command is field 2.
#[cfg(target_os = "linux")]
fn cpu_seconds(stat: &str) -> Option<f64> {
    const USER_HZ: f64 = 100.0;
    let (_, after_command) = stat.rsplit_once(')')?;
    let mut ticks =
        after_command.split_whitespace().skip(11).map(|field| field.parse::<f64>().ok());
    Some((ticks.next()?? + ticks.next()??) / USER_HZ)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn cpu_time_keeps_its_hundredths() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 121 4 9 9 20 0 1 0 5000";
        assert_eq!(cpu_seconds(stat), Some(1.25));
        assert_eq!(cpu_seconds(""), None);
    }

    #[test]
    fn the_standard_families_are_written() {
        let mut page = Vec::new();
        write(&mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        for name in ["cpu_seconds_total", "resident_memory_bytes", "open_fds", "start_time_seconds"]
        {
            assert!(page.contains(&format!("\nprocess_{name} ")), "{name} in {page}");
        }
    }
}
