//! A line search that stays near where it began.

use basin::{
    Backtracking, Gradient, LineSearch, LineSearchBounds, LineSearchContext, LineSearchResult,
    MoreThuente,
};

/// A step changes the logarithm of a factor by this much at most, and a parameter by this or by its
/// own size.
const MOST_MOVE: f64 = 1.0;

/// A step is halved at most this often.
const MOST_HALVINGS: u32 = 20;

/// Moré and Thuente's search, with a limit on its step.
///
/// A long step could leap over the bandwidths that learn. Beyond them the kernel is the identity,
/// which may score better than the start, and from which no gradient leads back.
pub(super) struct ShortSteps {
    /// How many of the variables are parameters.
    pub parameters: usize,
}

impl<P> LineSearch<P, Vec<f64>> for ShortSteps
where
    P: Gradient<Param = Vec<f64>, Output = f64, Gradient = Vec<f64>>,
{
    type Error = P::Error;

    fn search(
        &mut self,
        line: &mut LineSearchContext<'_, P, Vec<f64>>,
    ) -> Result<LineSearchResult<Vec<f64>>, P::Error> {
        let reach = |(index, (value, direction)): (usize, (&f64, &f64))| {
            let size = if index < self.parameters { value.abs() } else { 0.0 };
            size.max(MOST_MOVE) / direction.abs()
        };
        let reaches = line.param().iter().zip(line.direction()).enumerate().map(reach);
        let (longest, before) = (reaches.fold(f64::INFINITY, f64::min), line.cost());
        if !longest.is_normal() {
            return Ok(LineSearchResult::Failed);
        }
        line.with_restricted_bounds(LineSearchBounds::new(longest.min(1.0), longest), |line| {
            match MoreThuente::new().search(line)? {
                found @ LineSearchResult::Accepted { cost, .. } if cost <= before => Ok(found),
                // It cannot interpolate through a rejected point, whose cost is infinite.
                _ => Backtracking::new().max_iter(MOST_HALVINGS).search(line),
            }
        })
    }
}
