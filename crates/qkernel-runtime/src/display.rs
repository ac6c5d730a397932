//! How results and errors print.

use std::fmt;

/// A number to four significant digits, or as many as the precision asks,
/// with an exponent if it is very large or small.
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(4).saturating_sub(1);
        let rounded: f64 = format!("{:.*e}", decimals, self.0).parse().unwrap_or(self.0);
        let plain = rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs());
        // Adding zero turns −0 into 0.
        let text = if plain { (rounded + 0.0).to_string() } else { format!("{rounded:e}") };
        // `pad` would cut the text to the precision.
        if f.precision().is_some() { f.write_str(&text) } else { f.pad(&text) }
    }
}

/// An amount of memory. It is a float so that the size of an impossible request cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Bytes(pub f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = (self.0.log2() / 10.0).floor();
        if power < 1.0 {
            return write!(f, "{:.0} bytes", self.0);
        }
        match UNITS.get((power as usize).saturating_sub(1)) {
            Some(unit) => write!(f, "{:.1} {unit}", self.0 / 1024f64.powf(power)),
            None if self.0.is_finite() => write!(f, "{:.1e} bytes", self.0),
            None => write!(f, "more than 1e308 bytes"),
        }
    }
}

/// Gives types a `Debug` that is their `Display`.
///
/// `?` in `main` and a notebook print with `Debug`, and a derived one would hide an error's message
/// or flood the screen with every number of a result.
#[macro_export]
macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_well() {
        let shown = [0.0, 900.0, 1536.0, 2f64.powi(36), 1e30].map(|b| Bytes(b).to_string());
        assert_eq!(shown, ["0 bytes", "900 bytes", "1.5 KiB", "64.0 GiB", "1.0e30 bytes"]);
    }

    #[test]
    fn numbers_keep_their_significant_digits_and_no_more() {
        let values = [-0.0, 0.5, 1234.56, 999_999.0, 1.23456e-4, -9.9e-5, f64::NAN];
        let shown = values.map(|value| Short(value).to_string());
        assert_eq!(shown, ["0", "0.5", "1235", "1e6", "0.0001235", "-9.9e-5", "NaN"]);
        assert_eq!(format!("{:.2} {:>5}", Short(0.01234), Short(2.0)), "0.012     2");
    }
}
