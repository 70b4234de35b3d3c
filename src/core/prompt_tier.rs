//! The sizes of prompt by which requests are told apart.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, EnumMessage, EnumString, IntoStaticStr};

/// The `prompt_tier` label. The doc comments are the reference page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(Display, EnumCount, EnumIter, EnumMessage, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum PromptTier {
    /// Under 2,000 prompt tokens.
    Short,
    /// From 2,000 prompt tokens to under 10,000.
    Medium,
    /// 10,000 prompt tokens or more.
    Long,
}

impl PromptTier {
    pub fn of(prompt_tokens: u64) -> Self {
        let reached = |tier: &Self| prompt_tokens >= tier.least_tokens();
        [Self::Long, Self::Medium].into_iter().find(reached).unwrap_or(Self::Short)
    }

    pub fn least_tokens(self) -> u64 {
        match self {
            Self::Short => 0,
            Self::Medium => 2_000,
            Self::Long => 10_000,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PromptTier::{self, Long, Medium, Short};

    #[test]
    fn a_tier_begins_at_its_limit() {
        let tiers = [0, 1_999, 2_000, 9_999, 10_000].map(PromptTier::of);
        assert_eq!(tiers, [Short, Short, Medium, Medium, Long]);
    }
}
