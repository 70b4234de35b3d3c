//! Store format 2: its tables, and the core's values as rows of them.

mod ids;
mod incident_rows;
mod schema;
mod slot_rows;
mod state_rows;
mod table;

pub use ids::{id_list, ledger_id, pool_id, source_id, target_id};
pub use schema::*;
pub use table::{Row, Schema, Table};
