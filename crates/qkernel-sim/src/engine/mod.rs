//! The engines. Each has a folder, with its kernels and its costs, and implements [`Backend`].

mod closed_form;
pub(crate) mod interface;
mod mps;
pub(crate) mod statevector;
mod vectors;

use interface::{Backend, Problem};

/// Every engine, in the order in which the planner asks them. One whose estimate takes work comes
/// after those that can tell it when to give up.
pub(crate) fn all<'a>(problem: &'a Problem) -> Vec<Box<dyn Backend + 'a>> {
    vec![
        Box::new(closed_form::ClosedForm::new(problem)),
        Box::new(statevector::Statevector::new(problem)),
        Box::new(mps::MatrixProduct::new(problem)),
    ]
}
