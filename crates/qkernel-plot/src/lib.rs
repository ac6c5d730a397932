//! SVG figures and notebook display for qkernel.
//!
//! [`Plot`] gives each result its usual [`Figure`]. Figures can be relabelled, overlaid, set in a
//! grid and saved. [`NotebookDisplay`] makes the last value of an evcxr cell show as a figure or
//! a table.
//!
//! ```
//! use qkernel_plot::{Figure, Plot};
//! use qkernel_spectra::RxSpectrum;
//!
//! let mut figure = Figure::new().title("40 qubits");
//! for c in [1.0, 0.1] {
//!     figure = figure.overlay(RxSpectrum::new(40, c)?.plot().label(format!("c = {c}")));
//! }
//! assert!(figure.to_svg()?.contains("c = 0.1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draw;
mod error;
mod figure;
mod notebook;
mod output;
mod results;
mod series;

pub use error::PlotError;
pub use figure::Figure;
pub use notebook::{NotebookDisplay, TextTable};
pub use results::Plot;
