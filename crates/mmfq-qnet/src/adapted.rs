//! Which weights adaptation may change.

use mmfq_env::{SettingsError, WeightPart};
use mmfq_keys::{covers, hint, invalid};

/// The weights that `adapt.only` names. A few weights can be learned from a few slots, and the meta loop can then shape
/// all others to make the most of them (CAVIA, Zintgraf et al. 2019). The default is all weights.
#[derive(Clone, Debug, Default)]
pub struct AdaptedWeights {
    /// For each weight of one network, whether it adapts; empty if all do.
    is_adapted: Vec<bool>,
}

impl AdaptedWeights {
    /// The parts with some names, in a network of `len` weights. A layer's name stands for all its parts.
    ///
    /// # Errors
    ///
    /// If no part has one of the names.
    pub fn named(names: &[String], parts: &[WeightPart], len: usize) -> Result<Self, SettingsError> {
        let mut is_adapted = vec![false; if names.is_empty() { 0 } else { len }];
        for name in names {
            let named: Vec<_> =
                parts.iter().filter(|part| covers(&name.to_lowercase(), &part.name.to_lowercase())).collect();
            if named.is_empty() || name.is_empty() {
                let hint = hint(name, parts.iter().map(|part| &part.name));
                return Err(invalid("adapt.only", format!("lists `{name}`, which this network lacks; {hint}")));
            }
            named.iter().for_each(|part| is_adapted[part.offset..][..part.shape.iter().product()].fill(true));
        }
        Ok(Self { is_adapted })
    }

    /// Whether every weight adapts.
    pub fn are_all(&self) -> bool {
        self.is_adapted.is_empty()
    }

    /// Sets the gradient of all other weights to 0, in every network. Adam then leaves those as they are.
    pub fn restrict(&self, gradient: &mut [f32]) {
        let marked = gradient.iter_mut().zip(self.is_adapted.iter().cycle());
        marked.filter(|(_, is_adapted)| !**is_adapted).for_each(|(entry, _)| *entry = 0.0);
    }
}
