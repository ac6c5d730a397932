//! SVG figures and notebook display.

pub use qkernel_plot::{Figure, NotebookDisplay, Plot, PlotError, TextTable};
