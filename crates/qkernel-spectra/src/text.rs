//! Short descriptions of long results.

use std::fmt;

/// The first few numbers of a list.
pub(crate) struct Leading(Vec<f64>);

impl Leading {
    const SHOWN: usize = 5;

    pub fn of<'a>(values: impl IntoIterator<Item = &'a f64>) -> Self {
        Self(values.into_iter().take(Self::SHOWN + 1).copied().collect())
    }
}

impl fmt::Display for Leading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.0.iter().take(Self::SHOWN).map(|x| format!("{x:.3e}")).collect();
        write!(f, "{}{}", shown.join(", "), if self.0.len() > Self::SHOWN { ", …" } else { "" })
    }
}
