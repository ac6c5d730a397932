//! What a figure is made of.

/// One point, and half the height of its error bar.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub error: f64,
}

/// Points that are drawn alike.
#[derive(Clone, Default)]
pub(crate) struct Series {
    pub points: Vec<Point>,
    pub label: Option<String>,
    pub joined: bool,
    pub marked: bool,
    pub dashed: bool,
}

/// How one axis is labelled and scaled.
#[derive(Clone, Default)]
pub(crate) struct AxisSettings {
    pub label: Option<String>,
    pub log: bool,
    pub range: Option<(f64, f64)>,
    /// Names that stand at 0, 1, 2 and so on, in place of numbers.
    pub names: Vec<String>,
}

impl AxisSettings {
    /// These settings, with what they leave open taken from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            label: self.label.or(other.label),
            log: self.log || other.log,
            range: self.range.or(other.range),
            names: if self.names.is_empty() { other.names } else { self.names },
        }
    }
}
