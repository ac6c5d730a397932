//! The engines. Each has a folder, with its kernels and its costs, and implements [`Backend`].

mod closed_form;
pub(crate) mod interface;
mod mps;
mod panels;
mod phase;
pub(crate) mod statevector;
mod vectors;

use interface::{Backend, Problem};

type Constructor = for<'a> fn(&'a Problem) -> Box<dyn Backend + 'a>;

/// Every engine, in the order in which the planner asks them. One whose estimate takes work comes
/// after those that can tell it when to give up.
pub(crate) const ALL: &[Constructor] = &[
    |problem| Box::new(closed_form::ClosedForm::new(problem)),
    |problem| Box::new(statevector::Statevector::new(problem)),
    |problem| Box::new(mps::Graded::new(problem)),
    |problem| Box::new(mps::MatrixProduct::new(problem)),
];
