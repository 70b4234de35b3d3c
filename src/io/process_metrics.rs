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

    let stat = procfs::process::Process::myself().and_then(|process| process.stat());
    let Ok(stat) = stat else { return Vec::new() };
    let seconds = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn cpu_time_keeps_its_hundredths() {
        let seconds = || {
            let families = collect();
            let cpu = families.iter().find(|each| each.name() == "process_cpu_seconds_total");
            cpu.unwrap().get_metric()[0].get_counter().get_value()
        };
        // Collecting uses the processor, so this ends unless only whole seconds are counted.
        let mut readings = std::iter::repeat_with(seconds);
        let first = readings.next().unwrap();
        let reading = readings.find(|each| each.fract() != 0.0 || *each > first + 3.0).unwrap();
        assert_ne!(reading.fract(), 0.0);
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
