//! Store format 2: its tables, and the core's values as rows of them.

mod ids;
mod incident_rows;
mod indicators;
mod schema;
mod slot_rows;
mod state_rows;
mod table;

pub use ids::{curves_id, id_list, ledger_id, pool_id, source_id, target_id};
pub use indicators::{parse_stream, stream_text};
pub use schema::*;
pub use table::{Row, Schema, Table};
