//! How results and errors print.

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
