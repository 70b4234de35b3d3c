//! An export of spans, whose parts must each read the same on their own, as a recording has them.

use vllm_slo_exporter::core::settings::Indicator;
use vllm_slo_exporter::io::otlp::read_export;

pub fn check(input: &[u8]) {
    for part in read_export(&input.to_vec().into()).unwrap_or_default() {
        let alone = read_export(&part.export).unwrap();
        assert_eq!(alone.len(), 1);
        // NaN equals nothing, but prints alike.
        assert_eq!(format!("{:?}", alone[0].batch), format!("{:?}", part.batch));
        for request in part.batch.spans.iter().filter_map(|span| span.request()) {
            let waits = Indicator::IN_SPANS.map(|latency| request.wait(latency).measured);
            assert!(
                waits.into_iter().flatten().all(|it| it.is_finite() && it >= 0.0),
                "{request:?}"
            );
        }
    }
}
