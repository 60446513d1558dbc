//! An axis that fits its values: its scale, its range and its ticks.

use std::sync::Arc;

use kuva::render::layout::TickFormat;

/// Values that span less than this ratio read well on a linear axis, however they are spaced.
const LEAST_LOG_RATIO: f64 = 16.0;
/// Kuva draws no logarithmic ticks below a tenth of this.
const LEAST_LOG_VALUE: f64 = 1e-9;
/// The share of the values' span that is left free at each end.
const MARGIN: f64 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub range: (f64, f64),
    pub scale: Scale,
}

#[derive(Clone, Copy)]
pub(super) enum Scale {
    Linear {
        tick_step: f64,
    },
    /// It has no place for 0, which is therefore put one decade before the others, under its own tick.
    Log {
        zero_at: Option<f64>,
    },
}

impl Axis {
    /// A linear axis with at most about `n_ticks` ticks. Whole values get whole ticks.
    pub fn linear(values: &[f64], n_ticks: usize) -> Self {
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(0.0);
        let are_whole = values.iter().all(|value| value.fract() == 0.0);
        let size = low.abs().max(high.abs());
        let margin = match high - low > 1e-9 * size {
            true => (high - low) * MARGIN,
            false => (size * MARGIN).max(f64::from(are_whole)),
        };
        let range = (low - margin, high + margin);
        let least_step = ((range.1 - range.0) / n_ticks as f64).max(f64::from(are_whole));
        let decade = 10f64.powf(least_step.log10().floor());
        let tick_step = [1.0, 2.0, 5.0].map(|factor| factor * decade).into_iter().find(|&step| step >= least_step);
        Self { range, scale: Scale::Linear { tick_step: tick_step.unwrap_or(10.0 * decade) } }
    }

    /// A logarithmic axis, if the values span a wide ratio and lie more evenly on one than on a linear axis.
    pub fn log(values: &[f64]) -> Option<Self> {
        let mut sorted: Vec<_> = values.iter().copied().filter(|&value| value != 0.0).collect();
        sorted.sort_by(f64::total_cmp);
        let (&low, &high) = sorted.first().zip(sorted.last())?;
        let middle = sorted[sorted.len() / 2].min(sorted[(sorted.len() - 1) / 2]);
        let is_bunched_low = (middle - low) / (high - low) < 0.25;
        if low < LEAST_LOG_VALUE || high / low < LEAST_LOG_RATIO || !is_bunched_low {
            return None;
        }
        let zero_at = (sorted.len() < values.len()).then(|| 10f64.powf(low.log10().floor() - 1.0));
        let low = zero_at.unwrap_or(low);
        let margin = (high / low).powf(MARGIN);
        Some(Self { range: (low / margin, high * margin), scale: Scale::Log { zero_at } })
    }

    /// Where a value is drawn.
    pub fn place(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Log { zero_at: Some(zero_at) } if value == 0.0 => zero_at,
            _ => value,
        }
    }

    pub fn tick_step(&self) -> Option<f64> {
        match self.scale {
            Scale::Linear { tick_step } => Some(tick_step),
            Scale::Log { .. } => None,
        }
    }

    pub fn tick_format(self) -> TickFormat {
        TickFormat::Custom(Arc::new(move |value| self.tick_label(value).replace('-', "−")))
    }

    /// A panel has room for about six labels.
    fn decades_per_label(&self) -> f64 {
        ((self.range.1 / self.range.0).log10() / 6.0).ceil()
    }

    fn tick_label(&self, value: f64) -> String {
        // The last digit that counts, and the size that decides on the notation.
        let (step, size) = match self.scale {
            Scale::Linear { tick_step } => (tick_step, self.range.0.abs().max(self.range.1.abs())),
            Scale::Log { zero_at: Some(zero_at) } if value < 1.5 * zero_at => return "0".into(),
            Scale::Log { zero_at: Some(zero_at) } if value < 9.0 * zero_at => return String::new(),
            Scale::Log { .. } if value.log10().round() % self.decades_per_label() != 0.0 => return String::new(),
            Scale::Log { .. } => (value, value),
        };
        if value.abs() < step / 2.0 {
            return "0".into();
        }
        let exponent = (size.log10() + 1e-9).floor() as i32;
        let is_tiny = matches!(self.scale, Scale::Log { .. }) && self.range.0 < 5e-5;
        let (exponent, suffix) = match exponent {
            ..0 if is_tiny => (exponent, format!("e{exponent}")),
            -3..=3 => (0, String::new()),
            4..=5 => (3, "k".into()),
            6..=8 => (6, "M".into()),
            _ => (exponent, format!("e{exponent}")),
        };
        let unit = 10f64.powi(exponent);
        let decimals = (-((step / unit).log10() + 1e-9).floor()).max(0.0) as usize;
        format!("{:.decimals$}{suffix}", value / unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_get_whole_ticks_and_small_rates_their_own() {
        assert_eq!(Axis::linear(&[1.0, 2.0, 3.0], 6).tick_step(), Some(1.0));
        let rates = Axis::linear(&[1e-6, 4e-6, 9e-6], 6);
        assert!(rates.range.1 < 1e-5 && rates.tick_label(4e-6) == "4e-6");
        assert_eq!(Axis::linear(&[0.41, 0.62], 6).tick_label(0.5), "0.50");
        assert_eq!(Axis::linear(&[0.0, 320_000.0], 6).tick_label(200_000.0), "200k");
    }

    #[test]
    fn only_values_that_grow_by_ratios_get_a_log_axis() {
        assert!(Axis::log(&[20.0, 60.0, 100.0, 200.0]).is_none());
        assert!(Axis::log(&Vec::from_iter((1..=100).map(f64::from))).is_none());
        assert!(Axis::log(&[-1.0, 10.0, 1000.0]).is_none());
        let axis = Axis::log(&[0.0, 0.001, 0.003, 0.01, 0.03]).unwrap();
        let labels = [axis.place(0.0), 5e-4, 1e-3, 2e-2].map(|value| axis.tick_label(value));
        assert_eq!(labels, ["0", "", "0.001", "0.02"]);
    }
}
