//! What a server's trace span says of one finished request, and whether that can be true.

mod origin;
mod resends;

use super::request::{Request, Wait};
pub use origin::Origin;
pub use resends::{REMEMBERED_FOR, REMEMBERED_SPANS, Resends, SpanId};

/// The name of the span that a server makes for each finished request. Others are ignored.
pub const REQUEST_SPAN: &str = "llm_request";

/// The engine's clock and the API process's differ a little, so a part may exceed the whole by this.
const MOST_PART_RATIO: f64 = 1.5;
const MOST_PART_EXCESS: f64 = 1.0;
/// No client waits for a week.
const MOST_SECONDS: f64 = 7.0 * 86_400.0;

/// Request spans of one process, from one export.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub origin: Origin,
    pub spans: Vec<Span>,
}

/// A span's attributes as they were sent. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// Absent if the ids are missing or malformed.
    pub id: Option<SpanId>,
    /// A client can choose it: any text, and not unique.
    pub request_id: Option<String>,
    pub first_token: Option<f64>,
    pub end_to_end: Option<f64>,
    pub queue: Option<f64>,
    pub decode: Option<f64>,
    pub inference: Option<f64>,
    pub prompt_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    /// How many answers were asked for. An embedding has none.
    pub choices: Option<i64>,
}

impl Span {
    /// `None` if the span cannot be true.
    ///
    /// vLLM gives a request that it aborted in the queue an ordinary span, with no tokens, a false
    /// first token and the time since boot as its inference time.
    pub fn request(&self) -> Option<Request> {
        // TensorRT-LLM writes -1 for a time that it does not know.
        let known = |seconds: Option<f64>| seconds.filter(|&seconds| seconds != -1.0);
        let whole = known(self.end_to_end).filter(|it| (0.0..=MOST_SECONDS).contains(it))?;
        let parts = [self.first_token, self.queue, self.decode, self.inference].map(known);
        let possible = 0.0..=whole * MOST_PART_RATIO + MOST_PART_EXCESS;
        let count = |count: Option<i64>| count.map(u64::try_from).transpose().ok();
        let (prompt_tokens, output_tokens) =
            (count(self.prompt_tokens)?, count(self.output_tokens)?);
        let gave_nothing = output_tokens == Some(0) && self.choices.is_some();
        if gave_nothing || !parts.iter().flatten().all(|part| possible.contains(part)) {
            return None;
        }
        let [first_token, queue, decode, _] = parts;
        let decode = decode.or(first_token.map(|first| (whole - first).max(0.0)));
        let later_tokens = output_tokens.filter(|&all| all > 1).map(|all| (all - 1) as f64);
        Some(Request {
            prompt_tokens,
            output_tokens,
            queue: Wait::of(queue),
            first_output: Wait::of(first_token),
            per_token: Wait::of(decode.zip(later_tokens).map(|(time, tokens)| time / tokens)),
            end_to_end: Wait::of(Some(whole)),
            ..Request::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordinary() -> Span {
        Span {
            first_token: Some(0.25),
            end_to_end: Some(2.5),
            queue: Some(0.0),
            decode: Some(2.0),
            inference: Some(2.125),
            prompt_tokens: Some(80),
            output_tokens: Some(9),
            choices: Some(1),
            ..Span::default()
        }
    }

    #[test]
    fn time_per_token_leaves_out_the_first_token() {
        let per_token = |span: Span| span.request().unwrap().per_token.measured;
        assert_eq!(per_token(ordinary()), Some(0.25));
        assert_eq!(per_token(Span { decode: None, ..ordinary() }), Some(2.25 / 8.0));
        assert_eq!(per_token(Span { output_tokens: Some(1), ..ordinary() }), None);
        assert_eq!(per_token(Span { output_tokens: Some(0), choices: None, ..ordinary() }), None);
        assert_eq!(per_token(Span { decode: None, first_token: Some(-1.0), ..ordinary() }), None);
    }

    #[test]
    fn a_span_that_cannot_be_true_gives_no_request() {
        for span in [
            Span { inference: Some(1_294.0), ..ordinary() },
            Span { output_tokens: Some(0), ..ordinary() },
            Span { queue: Some(-0.2), ..ordinary() },
            Span { first_token: Some(f64::NAN), ..ordinary() },
            Span { end_to_end: Some(f64::INFINITY), ..ordinary() },
            Span { end_to_end: None, ..ordinary() },
            Span { prompt_tokens: Some(-5), ..ordinary() },
        ] {
            assert_eq!(span.request(), None, "{span:?}");
        }
    }
}
