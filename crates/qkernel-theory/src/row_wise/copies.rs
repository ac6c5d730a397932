//! How the copies of one row enter a random training set, each with the probability q.
//!
//! The other rows leave this one a variance v, and miss its mean label by a square e on average.
//! With n copies in the training set, the fit there keeps the share λ/(nv + λ) of that miss.

/// The equal rows of a sample. Most rows have no copy, and make a group of one.
#[derive(Clone, Copy)]
pub(super) struct Copies {
    pub count: usize,
    /// The mean squared distance of their labels from their mean label.
    pub label_variance: f64,
}

/// One row with a ridge of its own and a noisy label, which stands in for a random set of copies.
pub(super) struct Effective {
    /// The ridge r. For a single row it is (λ + (1 − q)v)/q.
    pub ridge: f64,
    /// dr/dv, which is also the label's noise for each unit of e. For a single row it is (1 − q)/q.
    pub gain: f64,
    /// The further noise that comes from drawing among unequal labels.
    pub noise: f64,
}

/// The chance q that a row is trained on, and the ridge λ.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    pub share: f64,
    pub ridge: f64,
}

impl Copies {
    /// The row that has the same mean effect on the others, and the same mean square.
    pub fn effective(self, draw: Draw, variance: f64) -> Effective {
        // The precision n/(nv + λ) is taken in units of that of one copy, to stay in range.
        let single = variance + draw.ridge;
        let precision = |drawn: f64| drawn * single / (drawn * variance + draw.ridge);
        let mean = |of: &dyn Fn(f64) -> f64| draw.mean(self.count, of);
        let first = mean(&precision);
        Effective {
            ridge: single * mean(&|drawn| draw.kept(drawn, variance)) / first,
            gain: mean(&|drawn| (precision(drawn) / first - 1.0).powi(2)),
            noise: mean(&|drawn| (precision(drawn) / first).powi(2) * self.noise_of_mean(drawn)),
        }
    }

    /// The squared error on a copy that is held out, given the others' `variance` v and `miss` e.
    pub fn test_error(self, draw: Draw, variance: f64, miss: f64) -> f64 {
        let others = self.count - 1;
        let overlap = -self.label_variance / others.max(1) as f64;
        draw.mean(others, &|drawn| self.error(draw.kept(drawn, variance), drawn, miss, overlap))
    }

    /// The same on a copy that is trained on.
    pub fn training_error(self, draw: Draw, variance: f64, miss: f64) -> f64 {
        draw.mean(self.count - 1, &|others| {
            let drawn = others + 1.0;
            self.error(draw.kept(drawn, variance), drawn, miss, self.noise_of_mean(drawn))
        })
    }

    /// `overlap` is the covariance of the copy's label with the mean label of those drawn.
    fn error(self, kept: f64, drawn: f64, miss: f64, overlap: f64) -> f64 {
        let fitted = 1.0 - kept;
        let of_labels =
            self.label_variance + fitted * (fitted * self.noise_of_mean(drawn) - 2.0 * overlap);
        kept * kept * miss + of_labels.max(0.0)
    }

    /// The variance of the mean label of so many copies, drawn without replacement.
    fn noise_of_mean(self, drawn: f64) -> f64 {
        let count = self.count as f64;
        self.label_variance * (count - drawn) / (drawn * (count - 1.0)).max(1.0)
    }
}

impl Draw {
    fn kept(self, drawn: f64, variance: f64) -> f64 {
        self.ridge / (drawn * variance + self.ridge)
    }

    /// The mean of a function of how many of `count` rows are drawn.
    fn mean(self, count: usize, of: &dyn Fn(f64) -> f64) -> f64 {
        let count = count as f64;
        if self.share == 1.0 {
            return of(count);
        }
        let ln_odds = (self.share / (1.0 - self.share)).ln();
        let (mut ln_chance, mut sum) = (count * (-self.share).ln_1p(), 0.0);
        for drawn in (0..=count as usize).map(|drawn| drawn as f64) {
            sum += ln_chance.exp() * of(drawn);
            ln_chance += ln_odds + ((count - drawn) / (drawn + 1.0)).ln();
        }
        sum
    }
}
