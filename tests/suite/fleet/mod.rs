//! The core through its one door, in virtual time.

mod availability;
mod budget;
mod diagnosis;
mod figures;
mod history;
mod properties;
mod recordings;
mod recount;
mod restarts;
mod rig;
mod stalls;
mod tears;
