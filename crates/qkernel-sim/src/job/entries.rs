//! The matrix as it fills up. Entries start at 0, so the results of disjoint tiles simply add.

use std::ops::Range;

use ndarray::Array2;
use qkernel_linalg::mirror_lower;
use qkernel_runtime::zeros;

use crate::engine::interface::Problem;
use crate::error::Result;
use crate::map::Measure;

pub(super) struct Entries {
    shape: (usize, usize),
    symmetric: bool,
    /// Finished entries, or the real and then the imaginary parts of partial overlaps.
    pub planes: Vec<Vec<f64>>,
    /// The largest angle between a state that has been used and its exact one.
    pub state_error: f64,
    /// Whether only the lower triangle can be relied on.
    pub lower_only: bool,
}

impl Entries {
    pub fn new(problem: &Problem, summed: bool) -> Result<Self> {
        let (shape, symmetric) = (problem.shape(), problem.symmetric);
        let planes = (0..1 + usize::from(summed))
            .map(|_| zeros(shape.0 * shape.1))
            .collect::<Result<_, _>>()?;
        Ok(Self { shape, symmetric, planes, state_error: 0.0, lower_only: summed })
    }

    /// For each row, the part of a plane that determines the rest.
    pub fn essential(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let ((rows, columns), symmetric) = (self.shape, self.symmetric);
        (0..rows).map(move |row| {
            row * columns..row * columns + if symmetric { row + 1 } else { columns }
        })
    }

    pub fn finish(mut self, measure: &Measure) -> Array2<f64> {
        let essential = self.essential();
        if let [re, im] = &mut self.planes[..] {
            for row in essential {
                let overlaps = re[row.clone()].iter_mut().zip(&im[row]);
                overlaps.for_each(|(re, im)| *re = (*re * *re + im * im).min(1.0));
            }
        }
        let mut matrix = Array2::from_shape_vec(self.shape, self.planes.swap_remove(0))
            .expect("the lengths match");
        if self.symmetric && self.lower_only {
            mirror_lower(&mut matrix);
        }
        if self.symmetric && !matches!(measure, Measure::Biased { .. }) {
            matrix.diag_mut().fill(1.0);
        }
        matrix
    }
}
