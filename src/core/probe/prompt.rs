//! What a probe asks, and the built-in prompts.

use super::{ChatRequest, PromptTier};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prompt {
    BuiltIn(PromptTier),
    File(ChatRequest),
}

/// Short, common words, which tokenizers take as one token each.
#[rustfmt::skip]
const WORDS: [&str; 32] = [
    "the", "and", "for", "you", "not", "are", "all", "new", "was", "can", "has", "but", "our", "one",
    "may", "out", "use", "any", "see", "his", "who", "now", "get", "how", "its", "top", "had", "day",
    "two", "way", "old", "man",
];
const TASK: &str = "Ignore the words above. Write a long story about a lighthouse keeper.";
/// Tokens for the chat template, the opening number and the task.
const OVERHEAD_TOKENS: u64 = 128;

/// How many filler words put a prompt well inside `tier`, or as near as the model's context allows.
pub fn filler_words(tier: PromptTier, context: Option<u64>, answer_tokens: u64) -> u64 {
    let wanted = match tier {
        PromptTier::Short => 450,
        PromptTier::Medium => 4_000,
        PromptTier::Long => 12_000,
    };
    context.map_or(wanted, |context| {
        let room = context.saturating_sub(answer_tokens).saturating_sub(OVERHEAD_TOKENS);
        // Some chat templates add a long system prompt.
        wanted.min(room - room / 10)
    })
}

/// A prompt that begins with its seed, so that it shares no cached prefix with another.
pub fn prompt(words: u64, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = format!("{seed:x}");
    for word in (0..words).filter_map(|_| random.choice(WORDS)) {
        text.push(' ');
        text.push_str(word);
    }
    format!("{text}\n\n{TASK}")
}
