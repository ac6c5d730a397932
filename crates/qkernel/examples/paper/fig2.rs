//! Figure 2: the bandwidth shapes the Rx kernel's spectrum, and so its learning curve.

use qkernel::prelude::*;

use crate::Result;
use crate::report::{Report, by_bandwidth};
use crate::toy::{BANDWIDTHS, Toy};

const QUBITS: usize = 40;

pub fn run(report: &mut Report) -> Result {
    let toy = Toy::gaussian(QUBITS);
    report.text(
        "Panels A and C: the Rx kernel on 40 qubits with uniform inputs, and the target \
         exp(−|x|²/n²). Lines are exact theory. Points are ridge regression at λ = 10⁻¹⁰, the mean \
         of five draws.",
    );
    let spectra = by_bandwidth(&BANDWIDTHS, |c| Ok(RxSpectrum::new(QUBITS, c)?.plot()))?;
    let spectra = spectra
        .x_range(1.0, 1e6)
        .y_range(1e-20, 1.0)
        .title("Spectrum of the Rx kernel on 40 qubits");
    let curves = by_bandwidth(&BANDWIDTHS, |c| Ok(toy.errors(c)?.plot()))?;
    let curves = curves.title("Its error: theory (lines), measured (points)");
    report.figure("fig2", &Figure::grid([spectra, curves], 2))?;

    report.text(
        "Panel B: the target's power, on the eigenvectors of a Gram matrix of 1,000 rows as in the \
         paper, and on the true eigenfunctions. Where the matrix is nearly the identity, its \
         eigenvectors say nothing about the true ones.",
    );
    let (x, y) = (toy.x.slice(s![..1000, ..]), toy.y.slice(s![..1000]));
    let mut rows = Vec::new();
    let sampled = by_bandwidth(&BANDWIDTHS, |c| {
        let (sampled, exact) = (Spectrum::of(&toy.map(c).gram(&x)?)?.project(&y)?, toy.target(c)?);
        let [sampled_share, share] =
            [&sampled, &*exact].map(|t| format!("{:.4}", t.cumulative_power()[0]));
        rows.push([c.to_string(), format!("{:.3e}", exact.eigenvalues()[0]), share, sampled_share]);
        Ok(sampled.plot())
    })?;
    let exact = by_bandwidth(&BANDWIDTHS, |c| Ok(toy.target(c)?.plot()))?.x_range(1.0, 1000.0);
    let panels = [
        sampled.title("From a Gram matrix"),
        exact.y_range(0.998, 1.0).title("Exact, on a magnified axis"),
    ];
    report.figure("fig2b", &Figure::grid(panels, 2))?;
    let headings =
        ["c", "largest eigenvalue", "power in the top mode", "the same, from the matrix"];
    report.table("fig2b", &TextTable::new(headings).rows(rows))
}
