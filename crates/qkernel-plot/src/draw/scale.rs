//! The range and ticks of one axis.

use qkernel_runtime::{Short, check};

use super::canvas::text_width;
use crate::error::{PlotError, Result};
use crate::series::AxisSettings;

/// Beyond this, the span of a linear axis could overflow.
const LARGEST: f64 = 1e300;

/// An axis counted in ticks: they stand at the whole numbers from `low` to `high`.
#[derive(Clone)]
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    /// The distance between ticks, which on a log axis is in decades.
    step: f64,
    log: bool,
    names: Vec<String>,
}

/// Where `value` lies along an axis, if it has a place there.
pub(super) fn coordinate(value: f64, log: bool) -> Option<f64> {
    Some(if log { value.log10() } else { value }).filter(|place| place.abs() <= LARGEST)
}

/// The least of 1, 2 and 5 times a power of ten that divides `span` into at most 7 parts.
fn round_step(span: f64) -> f64 {
    let least = span / 7.0;
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|m| m * power).find(|&s| s >= least).unwrap_or(10.0 * power)
}

impl Scale {
    /// The axis that `settings` ask for, which by default shows all `values`.
    pub fn fit(settings: &AxisSettings, values: impl Iterator<Item = f64>) -> Result<Self> {
        let (log, names) = (settings.log, settings.names.clone());
        if !names.is_empty() {
            return Ok(Self { low: -0.5, high: names.len() as f64 - 0.5, step: 1.0, log, names });
        }
        let (low, high) = match settings.range {
            Some((low, high)) => (coordinate(low, log).zip(coordinate(high, log)))
                .filter(|(low, high)| low < high)
                .ok_or_else(|| {
                    let rule = "finite and rising, and above 0 on a log axis";
                    let error = check::invalid("the range", format!("{low:?} to {high:?}"), rule);
                    PlotError::Invalid(error.to_string())
                })?,
            None => (values.filter_map(|value| coordinate(value, log)).map(|place| (place, place)))
                .reduce(|(low, high), (place, _)| (low.min(place), high.max(place)))
                .unwrap_or((0.0, 1.0)),
        };
        Ok(Self::spanning(low, high, log).padded())
    }

    /// An axis from one coordinate to another, widened if it would have fewer than two labels.
    pub fn spanning(mut low: f64, mut high: f64, log: bool) -> Self {
        let size = low.abs().max(high.abs());
        if log && high.floor() - low.ceil() < 1.0 {
            let decades = [-1.0, 0.0, 1.0, 2.0].map(|decade| low.floor() + decade);
            let marks = decades.iter().flat_map(|d| [1.0, 2.0, 5.0].map(|m| d + f64::log10(m)));
            low = marks.clone().rfind(|&mark| mark <= low).unwrap_or(low);
            high = marks.clone().find(|&mark| mark >= high && mark > low).unwrap_or(high);
        } else if high - low <= (1e-9 * size).max(1.0 / LARGEST) {
            let room = if size > 1.0 / LARGEST { size / 10.0 } else { 1.0 };
            (low, high) = (low - room, high + room);
        }
        let step = round_step(high - low).max(if log { 1.0 } else { 0.0 });
        Self { low: low / step, high: high / step, step, log, names: Vec::new() }
    }

    /// An axis with a unit for each of `count` indices, of which the first is at the top if `down`.
    pub fn indices(count: usize, down: bool) -> Self {
        let end = count.max(1) as f64 - 0.5;
        let step = round_step(1.4 * end).max(1.0) * if down { -1.0 } else { 1.0 };
        let (first, last) = (-0.5 / step, end / step);
        Self { low: first.min(last), high: first.max(last), step, log: false, names: Vec::new() }
    }

    /// Leaves room for markers at the ends.
    fn padded(self) -> Self {
        let room = 0.04 * (self.high - self.low);
        Self { low: self.low - room, high: self.high + room, ..self }
    }

    /// How far along the axis `value` is, from 0 to 1 if it is in range.
    pub fn share(&self, value: f64) -> Option<f64> {
        // Far enough out to be cut off, and near enough to be written as a short number.
        coordinate(value, self.log).map(|c| self.share_of_tick(c / self.step).clamp(-1e3, 1e3))
    }

    pub fn share_of_tick(&self, tick: f64) -> f64 {
        (tick - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.low.ceil() as i64..=self.high.floor() as i64).map(|tick| tick as f64)
    }

    /// Whether this is a log axis with too few decades to read it by them alone.
    fn is_narrow(&self) -> bool {
        self.log && self.ticks().count() < 2
    }

    /// The shares at which 2 to 9 times a power of ten lie, if each decade has a tick. On a narrow
    /// axis 2 and 5 come with a label, and otherwise that is empty.
    pub fn minor_ticks(&self) -> Vec<(f64, String)> {
        if !self.log || self.step != 1.0 {
            return Vec::new();
        }
        let decades = self.ticks().chain([self.low.ceil() - 1.0]);
        let ticks = decades.flat_map(|decade| (2..10).map(move |multiple| (decade, multiple)));
        let ticks = ticks.map(|(decade, multiple)| {
            let tick = decade + f64::from(multiple).log10();
            let labelled = self.is_narrow() && matches!(multiple, 2 | 5);
            let label = if labelled { self.tick_label(tick) } else { String::new() };
            (self.share_of_tick(tick), label)
        });
        ticks.filter(|(share, _)| (0.0..=1.0).contains(share)).collect()
    }

    pub fn tick_label(&self, tick: f64) -> String {
        if self.is_narrow() {
            return format!("{:.1}", Short(10f64.powf(tick))).replace('-', "−");
        }
        let value = tick.round() * self.step + 0.0;
        if !self.names.is_empty() {
            return self.names.get(value as usize).cloned().unwrap_or_default();
        }
        if self.log {
            return power_of_ten(value.round() as i64);
        }
        let last_digit = (self.step.abs().log10() + 1e-9).floor();
        let label = match value {
            _ if (-4.0..5.0).contains(&last_digit) => {
                format!("{value:.*}", (-last_digit).max(0.0) as usize)
            }
            0.0 => "0".into(),
            _ => {
                let first_digit = (value.abs().log10() + 1e-9).floor();
                format!("{value:.*e}", (first_digit - last_digit) as usize)
            }
        };
        label.replace('-', "−")
    }

    pub fn widest_label(&self, size: u32) -> f64 {
        let minor = self.minor_ticks().into_iter().map(|(_, label)| label);
        let labels = self.ticks().map(|tick| self.tick_label(tick)).chain(minor);
        labels.map(|label| text_width(&label, size)).fold(0.0, f64::max)
    }
}

fn power_of_ten(exponent: i64) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raised = |c: char| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raised)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: [f64; 2], log: bool) -> String {
        let settings = AxisSettings { log, ..AxisSettings::default() };
        let scale = Scale::fit(&settings, values.into_iter()).unwrap();
        let minor = scale.minor_ticks().into_iter().map(|(_, label)| label);
        let labels = scale.ticks().map(|tick| scale.tick_label(tick)).chain(minor);
        labels.filter(|label| !label.is_empty()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_at_any_magnitude() {
        assert_eq!(labels([0.0, 1.0], false), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels([-3e-13, 2e-13], false), "−3e−13 −2e−13 −1e−13 0 1e−13 2e−13");
        assert_eq!(labels([1e-24, 1.0], true), "10⁻²⁰ 10⁻¹⁵ 10⁻¹⁰ 10⁻⁵ 10⁰");
        assert_eq!(labels([0.3, 0.3], true), "0.2 0.5");
        assert_eq!(labels([0.6, 1.1], true), "1 2 0.5");
    }
}
