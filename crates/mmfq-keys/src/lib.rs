//! Typed settings from layers of files and changes, each value with its origin.
//!
//! A key is a field of a struct, which gives its type, default, range and doc line. [`Layers`] hold only what the user
//! gave, and [`Layers::resolve`] lays that over the struct's defaults. An [`Audit`] then refuses any change that a job
//! would ignore.
//!
//! ```
//! use mmfq_keys::{Audit, IdleKeys, Layers};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! struct Lamp {
//!     is_on: bool,
//!     #[schemars(range(min = 0.0, max = 100.0))]
//!     power_w: f64,
//! }
//!
//! let mut given = Layers::parse("lamp.is_on = false", "room.toml")?;
//! given.apply("lamp.power_w=40")?;
//! let lamp = given.resolve("lamp", &Lamp::default())?;
//! assert_eq!(lamp.power_w, 40.0);
//!
//! let mut idle = IdleKeys::default();
//! idle.when(!lamp.is_on, ["lamp.power_w"], "the lamp is off; set `lamp.is_on`");
//! let refusal = Audit::of(&given, &idle).finish().unwrap_err();
//! assert_eq!(refusal.to_string(), "`lamp.power_w` has no effect: the lamp is off; set `lamp.is_on`");
//! # Ok::<(), mmfq_keys::SettingsError>(())
//! ```

mod audit;
mod error;
mod hint;
mod idle;
mod json_schema;
mod layers;
mod print;
mod resolve;
mod schema;
mod table;

pub use audit::{Audit, Fault, Finding};
pub use error::{SettingsError, invalid, within};
pub use hint::hint;
pub use idle::IdleKeys;
pub use layers::{Entry, Layers, Origin};
pub use print::to_toml;
pub use resolve::Keys;
pub use schema::{Kind, Schema, UNSET};
pub use table::{covers, fold_name, is_same_value, leaves, lookup, to_table};
