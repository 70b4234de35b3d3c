//! The `indicator` column: which events a row holds, and for `goodput` its limits.

use crate::core::settings::EventSource;
use crate::core::slo::{Definition, Stream};

const OF_SPANS: &str = "spans:";

/// `ttft`, `spans:ttft` or `spans:ttft:long`.
pub fn stream_text(Stream { source, prompt_tier, indicator }: Stream) -> String {
    let source = if source == EventSource::Spans { OF_SPANS } else { "" };
    let tier = prompt_tier.map(|tier| format!(":{tier}")).unwrap_or_default();
    format!("{source}{indicator}{tier}")
}

pub fn parse_stream(text: &str) -> Option<Stream> {
    let Some(rest) = text.strip_prefix(OF_SPANS) else {
        return text.parse().ok().map(Stream::usual);
    };
    match rest.split_once(':') {
        Some((indicator, tier)) => {
            Some(Stream::of_spans(indicator.parse().ok()?, Some(tier.parse().ok()?)))
        }
        None => Some(Stream::of_spans(rest.parse().ok()?, None)),
    }
}

/// Its stream, and then its limits: `spans:goodput ttft=400000000 tpot=60000000`.
pub(super) fn definition_text(definition: &Definition) -> String {
    let limits =
        definition.limits_nanos.iter().map(|(latency, nanos)| format!(" {latency}={nanos}"));
    std::iter::once(stream_text(definition.events)).chain(limits).collect()
}

pub(super) fn parse_definition(text: &str, threshold_ns: Option<i64>) -> Option<Definition> {
    let mut words = text.split(' ');
    let events = parse_stream(words.next()?)?;
    let limit = |word: &str| {
        let (latency, nanos) = word.split_once('=')?;
        latency.parse().ok().zip(nanos.parse().ok())
    };
    let limits_nanos = words.map(limit).collect::<Option<_>>()?;
    let threshold_nanos = threshold_ns.map(i64::cast_unsigned);
    Some(Definition { events, threshold_nanos, limits_nanos, probe_slo: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_written_as_it_is_read() {
        let forms =
            ["probe_success", "spans:e2e", "spans:ttft:long", "spans:goodput:short ttft=4 tpot=6"];
        for text in forms {
            assert_eq!(definition_text(&parse_definition(text, None).unwrap()), text);
        }
        for damaged in ["", "spans:", "spans:ttft:huge", "spans:goodput ttft"] {
            assert_eq!(parse_definition(damaged, None), None);
        }
    }
}
