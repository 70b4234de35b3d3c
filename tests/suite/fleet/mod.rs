//! The core through its one door, in virtual time.

mod alerts;
mod availability;
mod budget;
mod conditions;
mod diagnosis;
mod endings;
mod exclusions;
mod figures;
mod history;
mod impossible;
mod incidents;
mod indicators;
mod matching;
mod months;
mod outliers;
mod pager;
mod properties;
mod recordings;
mod recount;
mod restarts;
mod rig;
mod spans;
mod stalls;
mod suggestions;
mod tears;
mod time_to_page;
