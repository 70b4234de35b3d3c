//! A streamed reply, which must measure the same however its bytes are split.

use std::time::Duration;

use vllm_slo_exporter::core::probe::{Measurement, StreamMeter};

fn measure(stream: &[u8], piece_bytes: usize) -> Measurement {
    let mut meter = StreamMeter::default();
    let mut elapsed = Duration::ZERO;
    for line in stream.split_inclusive(|&byte| byte == b'\n') {
        elapsed += Duration::from_millis(10);
        if let Err(failure) =
            line.chunks(piece_bytes).try_for_each(|piece| meter.feed(elapsed, piece))
        {
            return meter.fail(elapsed, failure);
        }
    }
    meter.finish(elapsed)
}

pub fn check(input: &[u8]) {
    let whole = measure(input, usize::MAX);
    assert_eq!(whole, measure(input, 1 + input.len() % 13));
    assert_eq!(whole.ok, whole.error.is_none());
    let speeds =
        [whole.seconds_per_token, whole.decode_tokens_per_second, whole.prefill_tokens_per_second];
    assert!(
        speeds.into_iter().flatten().all(|speed| speed.is_finite() && speed >= 0.0),
        "{whole:?}"
    );
}
