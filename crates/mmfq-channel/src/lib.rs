//! Path loss, fading, detection and a vectorised SINR kernel for drone swarms.
//!
//! [`Propagation`] says how signals travel. A [`Kernel`] takes one slot's [`Scene`] and gives the SINR of every pair at
//! its receiver and at the listeners, and counts its neighbours on each channel. [`Rate`] and [`Risk`] turn SINRs into
//! rates and risks. Powers are in watts, lengths in metres, and ratios are linear unless a name ends in `_db`.
//!
//! ```
//! use mmfq_channel::{Column, Interference, Kernel, Points, Propagation, Scene};
//! use nalgebra::Point3;
//!
//! // Two pairs share channel 0, a kilometre apart.
//! let tx: Points = [Point3::new(0.0, 0.0, 80.0), Point3::new(1000.0, 0.0, 80.0)].into_iter().collect();
//! let rx: Points = [Point3::new(30.0, 0.0, 80.0), Point3::new(970.0, 0.0, 80.0)].into_iter().collect();
//! let mut kernel = Kernel::new(&Propagation::default(), 3e-15, 150.0, Interference::All);
//! kernel.transmit(&Scene {
//!     tx: &tx,
//!     rx: &rx,
//!     power_w: &Column::filled(2, 1.0),
//!     channel: &Column::zeros(2),
//!     n_channels: 4,
//!     jammers: &[],
//!     listeners: &[],
//!     fading_key: 1,
//! });
//! assert!(kernel.sinr().iter().all(|&sinr| sinr > 1.0));
//! assert_eq!(kernel.neighbours().of(0), [0, 0, 0, 0]);
//! ```

mod aerial;
mod buckets;
mod budget;
mod co_channel;
mod detector;
mod doppler;
mod effect;
mod grid;
mod kernel;
mod leakage;
mod listening;
mod medium;
mod near_links;
mod neighbour_counts;
mod neighbours;
mod propagation;
mod scene;
mod score;
mod sensed_power;
mod shadowing;
mod slot;
mod sparse_band;

pub use aerial::Aerial;
pub use budget::{Cause, LinkBudget};
pub use detector::{EnergyDetector, least_detection_error};
pub use doppler::Sinusoids;
pub use effect::{Payoff, Reception};
pub use kernel::{Interference, Kernel};
pub use leakage::Leakage;
pub use medium::{Link, Medium, Obstacles, range_squared};
pub use mmfq_simd::{Column, InstructionSet, Points};
pub use neighbour_counts::NeighbourCounts;
pub use propagation::{
    ChannelModel, Fading, LineOfSight, MeanLink, PathLoss, Propagation, db_to_ratio, dbm_to_watts, free_space_loss_db,
};
pub use scene::{Jammer, Listener, Scene};
pub use score::{Rate, Risk};
pub use sensed_power::Beacons;
pub use shadowing::{LinkField, Shadowing, Wave};
