//! Figures A.4 and A.5: eigenvalues and cumulative power, for each map and data set.

use qkernel::prelude::*;

use crate::Result;
use crate::protocol::{BANDWIDTHS, semidefinite};
use crate::report::{Report, by_bandwidth};
use crate::study::{Map, Set, Study};

fn spectrum(study: &Study, set: &Set, map: Map, c: f64) -> Result<Spectrum> {
    let all = study.matrix(set, map, c)?;
    let gram = semidefinite(&set.gram(&all))?;
    Ok(Spectrum::of(&gram)?)
}

pub fn eigenvalue_panel(study: &Study, set: &Set, map: Map) -> Result<Figure> {
    by_bandwidth(&BANDWIDTHS, |c| Ok(spectrum(study, set, map, c)?.plot().y_range(1e-10, 1.0)))
}

pub fn power_panel(study: &Study, set: &Set, map: Map) -> Result<Figure> {
    by_bandwidth(&BANDWIDTHS, |c| Ok(spectrum(study, set, map, c)?.project(&set.train_y)?.plot()))
}

pub fn eigenvalues(study: &Study, report: &mut Report) -> Result {
    report.text(
        "The eigenvalues of K/M on the M training rows. A flat line at 1/M is the identity matrix. \
         Each is certain to within the tolerance of the entries.",
    );
    report.figure("fig-a4", &study.panels(|set, map| eigenvalue_panel(study, set, map))?)
}

pub fn powers(study: &Study, report: &mut Report) -> Result {
    report.text(
        "The share of the labels' power in the first k modes. An early rise is good alignment.",
    );
    report.figure("fig-a5", &study.panels(|set, map| power_panel(study, set, map))?)
}
