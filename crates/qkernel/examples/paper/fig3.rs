//! Figure 3: the IQP kernel's shape, spectrum and alignment on Fashion-MNIST.

use qkernel::prelude::*;

use crate::Result;
use crate::fig_a4_a5::{eigenvalue_panel, power_panel};
use crate::protocol::BANDWIDTHS;
use crate::report::{Report, by_bandwidth};
use crate::study::{Map, Study};

pub fn run(study: &Study, report: &mut Report) -> Result {
    report.text(
        "The IQP kernel on Fashion-MNIST: its shape about the first training row along \
         d = (1, …, 1), and the eigenvalues and the labels' cumulative power on the training rows.",
    );
    let (set, direction) = (&study.sets[0], Array1::ones(study.features));
    let shapes = by_bandwidth(&BANDWIDTHS, |c| {
        Ok(Figure::kernel_shape(&Map::Iqp.at(study.features, c), &set.x.row(0), &direction))
    })?;
    let panels = [
        shapes.title("Shape"),
        eigenvalue_panel(study, set, Map::Iqp)?.title("Spectrum"),
        power_panel(study, set, Map::Iqp)?.title("Alignment"),
    ];
    report.figure("fig3", &Figure::grid(panels, 3))
}
