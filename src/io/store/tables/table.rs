//! A table whose rows are declared once, each with a checksum. A row that fails it is left out.

use std::marker::PhantomData;

use rusqlite::{CachedStatement, Connection, Params, Result, ToSql, params_from_iter};

pub struct Column {
    pub name: &'static str,
    pub kind: &'static str,
    pub about: &'static str,
}

pub trait Cell: ToSql {
    /// Appends the bytes that its row's checksum is made of.
    fn write(&self, bytes: &mut Vec<u8>);
}

pub trait Kind {
    const KIND: &'static str;
}

macro_rules! cells {
    ($($type:ty: $kind:literal = |$value:ident| $bytes:expr;)*) => {
        $(impl Kind for $type {
            const KIND: &'static str = $kind;
        }

        impl Cell for $type {
            fn write(&self, bytes: &mut Vec<u8>) {
                let $value = self;
                let own: &[u8] = $bytes;
                bytes.extend((own.len() as u32).to_le_bytes());
                bytes.extend(own);
            }
        })*
    };
}

cells! {
    i64: "INTEGER" = |number| &number.to_le_bytes();
    bool: "INTEGER" = |flag| &[u8::from(*flag)];
    // SQLite drops the sign of a zero.
    f64: "REAL" = |number| &(number + 0.0).to_le_bytes();
    String: "TEXT" = |text| text.as_bytes();
    Vec<u8>: "BLOB" = |blob| blob;
}

impl<T: Kind> Kind for Option<T> {
    const KIND: &'static str = T::KIND;
}

impl<T: Cell> Cell for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(self.is_some()));
        self.iter().for_each(|value| value.write(bytes));
    }
}

pub trait Row: Sized {
    const COLUMNS: &'static [Column];
    /// How many of the first columns make the key.
    const KEY: usize;

    fn cells(&self) -> Vec<&dyn Cell>;
    fn read(row: &rusqlite::Row<'_>) -> Result<Self>;

    /// The low 15 bits of a CRC-32, which take two bytes. SQLite checks its own structure, but not what the rows hold.
    fn checksum(&self) -> u32 {
        let mut bytes = Vec::with_capacity(128);
        self.cells().iter().for_each(|cell| cell.write(&mut bytes));
        let mut crc = flate2::Crc::new();
        crc.update(&bytes);
        crc.sum() & 0x7fff
    }
}

/// Declares a row's struct and its columns, whose comments become the table's documentation.
macro_rules! row {
    ($name:ident, key: $key:literal, { $(#[doc = $about:literal] $field:ident: $type:ty,)* }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(#[doc = $about] pub $field: $type,)*
        }

        impl Row for $name {
            const COLUMNS: &'static [Column] =
                &[$(Column { name: stringify!($field), kind: <$type>::KIND, about: $about },)*];
            const KEY: usize = $key;

            fn cells(&self) -> Vec<&dyn Cell> {
                vec![$(&self.$field,)*]
            }

            fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
                let mut columns = 0..;
                Ok(Self { $($field: row.get(columns.next().unwrap_or_default())?,)* })
            }
        }
    };
}
pub(super) use row;

/// What there is to know of a table without its row's type.
#[derive(Clone, Copy)]
pub struct Schema {
    pub name: &'static str,
    pub about: &'static str,
    pub columns: &'static [Column],
    pub key: usize,
    /// Small rows take least room in their key's own tree, and large ones outside it.
    has_large_rows: bool,
}

impl Schema {
    fn names(columns: &[Column]) -> String {
        columns.iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
    }

    pub fn create(&self) -> String {
        let column = |each: &Column| format!("  {} {}, --{}\n", each.name, each.kind, each.about);
        let columns: String = self.columns.iter().map(column).collect();
        let key = Self::names(&self.columns[..self.key]);
        let layout = if self.key > 1 && !self.has_large_rows { " WITHOUT ROWID" } else { "" };
        let Self { name, about, .. } = self;
        // A gap is kept in the slot of its end. This finds those that reach back into a stretch of time.
        let has_gaps = self.columns.iter().any(|column| column.name == "gap_from");
        let gaps =
            format!("CREATE INDEX {name}_gaps ON {name} (slot, gap_from) WHERE gap_from != 0;");
        let gaps = if has_gaps { &gaps } else { "" };
        format!(
            "CREATE TABLE {name} ( -- {about}\n{columns}  checksum INTEGER,\n  PRIMARY KEY ({key})\n){layout};{gaps}"
        )
    }

    pub fn select(&self, clause: &str) -> String {
        format!("SELECT {}, checksum FROM {} {clause}", Self::names(self.columns), self.name)
    }
}

pub struct Table<R> {
    pub schema: Schema,
    row: PhantomData<R>,
}

fn checked<R: Row>(row: &rusqlite::Row<'_>) -> Option<R> {
    let (read, stored) = (R::read(row).ok()?, row.get::<_, u32>(R::COLUMNS.len()).ok()?);
    (read.checksum() == stored).then_some(read)
}

impl<R: Row> Table<R> {
    pub const fn new(name: &'static str, about: &'static str) -> Self {
        Self {
            schema: Schema { name, about, columns: R::COLUMNS, key: R::KEY, has_large_rows: false },
            row: PhantomData,
        }
    }

    pub const fn with_large_rows(mut self) -> Self {
        self.schema.has_large_rows = true;
        self
    }

    /// Visits the rows that a clause selects, and gives how many of them were unreadable. So is one
    /// of which `visit` can make no sense.
    pub fn each(
        &self,
        connection: &Connection,
        clause: &str,
        params: impl Params,
        mut visit: impl FnMut(R) -> Option<()>,
    ) -> Result<usize> {
        let mut statement = connection.prepare(&self.schema.select(clause))?;
        let (mut rows, mut unreadable) = (statement.query(params)?, 0);
        while let Some(row) = rows.next()? {
            unreadable += usize::from(checked(row).and_then(&mut visit).is_none());
        }
        Ok(unreadable)
    }

    pub fn delete(&self, connection: &Connection, clause: &str, params: impl Params) -> Result<()> {
        let sql = format!("DELETE FROM {} {clause}", self.schema.name);
        connection.prepare_cached(&sql)?.execute(params).map(drop)
    }

    pub fn writer<'a>(&self, connection: &'a Connection) -> Result<Writer<'a, R>> {
        let (key, rest) = R::COLUMNS.split_at(R::KEY);
        let marks = |count: usize| vec!["?"; count].join(", ");
        let find = format!("WHERE ({}) = ({})", Schema::names(key), marks(R::KEY));
        let rest = rest.iter().map(|column| column.name).chain(["checksum"]);
        let update: Vec<String> = rest.map(|name| format!("{name} = excluded.{name}")).collect();
        let put = format!(
            "INSERT INTO {} VALUES ({}) ON CONFLICT DO UPDATE SET {}",
            self.schema.name,
            marks(R::COLUMNS.len() + 1),
            update.join(", ")
        );
        let find = connection.prepare_cached(&self.schema.select(&find))?;
        Ok(Writer { find, put: connection.prepare_cached(&put)?, row: PhantomData })
    }
}

pub struct Writer<'a, R> {
    find: CachedStatement<'a>,
    put: CachedStatement<'a>,
    row: PhantomData<R>,
}

impl<R: Row> Writer<'_, R> {
    /// SQLite writes no page for a row that stays as it is.
    pub fn put(&mut self, row: &R) -> Result<()> {
        let checksum = i64::from(row.checksum());
        let cells = row.cells().into_iter().chain([&checksum as &dyn Cell]);
        self.put.execute(params_from_iter(cells)).map(drop)
    }

    /// Puts a row, after `absorb` has added to it the one that has its key.
    pub fn add(&mut self, mut row: R, absorb: impl FnOnce(&mut R, R)) -> Result<()> {
        let key = params_from_iter(row.cells().into_iter().take(R::KEY));
        let old = self.find.query(key)?.next()?.and_then(checked);
        if let Some(old) = old {
            absorb(&mut row, old);
        }
        self.put(&row)
    }
}
