//! A report's query, with its dates as people type them. It is refused, or its days fill its period.

use vllm_slo_exporter::config::dates;
use vllm_slo_exporter::config::inquiry::Parameters;
use vllm_slo_exporter::core::time::Time;

pub fn check(input: &[u8]) {
    let parameters = Parameters::of_query(&String::from_utf8_lossy(input));
    assert_eq!(Parameters::of_query(&parameters.to_query()).0, parameters.0);
    assert!(parameters.objective().ok().is_none_or(|share| share > 0.0 && share < 1.0));
    let (Ok(inquiry), Ok(zone)) =
        (parameters.inquiry(&["objective", "zone"]), parameters.one("zone", dates::zone))
    else {
        return;
    };
    let Ok(frame) = inquiry.frame(&zone.unwrap_or_default(), Time::from_seconds(1.8e9)) else {
        return;
    };
    let mut reached = frame.range.from;
    for day in &frame.days {
        assert!(day.from == reached && day.to > day.from, "{day:?}");
        reached = day.to;
    }
    assert_eq!((reached, frame.previous.to), (frame.range.to, frame.range.from));
}
