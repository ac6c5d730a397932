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
        let text = if plain { rounded.to_string() } else { format!("{rounded:e}") };
        // `pad` would cut the text to the precision.
        if f.precision().is_some() { f.write_str(&text) } else { f.pad(&text) }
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
