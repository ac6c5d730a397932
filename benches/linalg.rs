//! Each hand-written routine of qkernel-linalg beside faer's, which it must beat 1.5 times over.
//!
//! `cargo bench --bench linalg -- 1000 2000` takes the numbers of rows. `RAYON_NUM_THREADS` sets the
//! threads of both sides.

use std::hint::black_box;
use std::time::Instant;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors, tridiag};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::matrix_free::eigen::{partial_self_adjoint_eigen, partial_self_adjoint_eigen_scratch};
use faer::{Col, Mat, MatMut, MatRef, Par};
use qkernel::ndarray::Array2;
use qkernel_linalg::{Reduction, Symmetric, product};
use qkernel_runtime::{Control, Threads, with_threads, zeros};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const REPEAT_FOR_SECONDS: f64 = 0.5;

/// The best time of `job`, in milliseconds.
fn time<R>(mut job: impl FnMut() -> R) -> f64 {
    let (began, mut best) = (Instant::now(), f64::INFINITY);
    while began.elapsed().as_secs_f64() < REPEAT_FOR_SECONDS {
        let start = Instant::now();
        black_box(job());
        best = best.min(start.elapsed().as_secs_f64());
    }
    1e3 * best
}

/// A Gaussian kernel on 20 features, with a spectrum like that of a tuned quantum kernel.
fn gram(rows: usize) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((rows, 20), || random.sample(StandardNormal));
    let inner = product(&x, &x.t());
    let distance = |i, j| inner[[i, i]] + inner[[j, j]] - (inner[[i, j]] + inner[[j, i]]);
    Array2::from_shape_fn((rows, rows), |(i, j)| (-0.05 * distance(i, j)).exp())
}

/// Gives faer its workspace on the huge pages that our side gets.
fn with_stack<R>(request: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> R {
    let mut bytes = zeros::<u8>(request.unaligned_bytes_required()).unwrap();
    bytes.clear();
    work(MemStack::new(bytes.spare_capacity_mut()))
}

/// faer's routines, on one matrix.
struct Faer<'a> {
    matrix: MatRef<'a, f64>,
    par: Par,
}

impl Faer<'_> {
    /// The eigenvalues, rising, and on request the eigenvectors, of the matrix or of a tridiagonal one.
    fn eigen(
        &self,
        tridiagonal: Option<&[Diag<f64>; 2]>,
        with_vectors: bool,
    ) -> (Diag<f64>, Vec<f64>) {
        let (size, par, settings) = (self.matrix.nrows(), self.par, Default::default());
        let mut values = Diag::zeros(size);
        let mut entries = zeros(if with_vectors { size * size } else { 0 }).unwrap();
        let vectors =
            with_vectors.then(|| MatMut::from_column_major_slice_mut(&mut entries, size, size));
        let wanted = if with_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let request = evd::self_adjoint_evd_scratch::<f64>(size, wanted, par, settings);
        let out = values.as_mut();
        with_stack(request, |stack| match tridiagonal {
            None => evd::self_adjoint_evd(self.matrix, out, vectors, par, stack, settings),
            Some([main, below]) => evd::tridiagonal_self_adjoint_evd(
                main.as_ref(),
                below.as_ref(),
                out,
                vectors,
                par,
                stack,
                settings,
            ),
        })
        .unwrap();
        (values, entries)
    }

    /// The diagonal and the subdiagonal of the tridiagonal form.
    fn reduce(&self) -> [Diag<f64>; 2] {
        let (size, par, settings) = (self.matrix.nrows(), self.par, Default::default());
        let mut entries = zeros(size * size).unwrap();
        let mut copy = MatMut::from_column_major_slice_mut(&mut entries, size, size);
        copy.copy_from_triangular_lower(self.matrix);
        let mut factors = Mat::zeros(recommended_block_size::<f64>(size, size), size - 1);
        with_stack(tridiag::tridiag_in_place_scratch::<f64>(size, par, settings), |stack| {
            tridiag::tridiag_in_place(copy.as_mut(), factors.as_mut(), par, stack, settings);
        });
        let entry = |row: usize, column: usize| if row < size { copy[(row, column)] } else { 0.0 };
        [0, 1].map(|below| Col::from_fn(size, |i| entry(i + below, i)).into_diagonal())
    }

    /// The `count` largest eigenvalues, to the residual that ours reach for the least of them.
    fn largest(&self, count: usize, least: f64) -> Vec<f64> {
        let (size, par, settings) = (self.matrix.nrows(), self.par, Default::default());
        let (mut values, mut vectors) = (vec![0.0; count], Mat::zeros(size, count));
        let start = Col::from_fn(size, |i| 1.0 + (i as f64).sin());
        let mut scratch =
            MemBuffer::new(partial_self_adjoint_eigen_scratch(&self.matrix, count, par, settings));
        let (stack, residual) = (MemStack::new(&mut scratch), 1e-10 * least);
        partial_self_adjoint_eigen(
            vectors.as_mut(),
            &mut values,
            &self.matrix,
            start.as_ref(),
            residual,
            par,
            stack,
            settings,
        );
        values
    }
}

fn compare(rows: usize, threads: Threads) {
    let row = |routine: &str, ours: f64, theirs: f64| {
        println!("| {routine} | {rows} | {ours:.3} | {theirs:.3} | {:.1}× |", theirs / ours);
    };
    let agree = |ours: f64, theirs: f64| assert!((ours / theirs - 1.0).abs() < 1e-9);
    let (gram, control) = (gram(rows), Control::new());
    let ours = Symmetric::new(&gram).unwrap();
    let matrix = MatRef::from_column_major_slice(gram.as_slice().unwrap(), rows, rows);
    let par = if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq };
    let faer = Faer { matrix, par };

    let (mut reduction, mut tridiagonal) = (None, None);
    let reducing = time(|| reduction = Reduction::of(&ours, &control).ok());
    row("Reduction to a tridiagonal matrix", reducing, time(|| tridiagonal = Some(faer.reduce())));
    let (reduction, tridiagonal) = (reduction.unwrap(), tridiagonal.as_ref());
    agree(reduction.eigenvalues().unwrap()[rows - 1], faer.eigen(tridiagonal, false).0[0]);
    let rotating = time(|| reduction.eigenvalues());
    row("Its eigenvalues, by QR", rotating, time(|| faer.eigen(tridiagonal, false)));
    // With no eigenvector selected, all are found and none is transformed back.
    let dividing = time(|| reduction.eigenpairs(&|_| 0..0, threads, &control.task("", 1.0)));
    row(
        "Its eigenvectors, by divide and conquer",
        dividing,
        time(|| faer.eigen(tridiagonal, true)),
    );

    let values = time(|| Reduction::of(&ours, &control)?.eigenvalues());
    row("All eigenvalues", values, time(|| faer.eigen(None, false)));
    let decomposing = time(|| faer.eigen(None, true));
    row("All eigenpairs", time(|| ours.eigenpairs(&|_| 0..rows, &control)), decomposing);
    let y = Array2::from_shape_fn((rows, 1), |(i, _)| (i as f64).sin());
    let weights = time(|| {
        let reduction = Reduction::of(&ours, &control).unwrap();
        (reduction.eigenvalues(), reduction.coordinates(&y))
    });
    row("Eigenvalues and target weights", weights, decomposing);

    for count in [1, 10] {
        let least = ours.largest_eigenvalues(count, &control).unwrap()[count - 1];
        agree(least, faer.largest(count, least)[count - 1]);
        let lanczos = time(|| ours.largest_eigenvalues(count, &control));
        row(
            &format!("The {count} largest, by Lanczos"),
            lanczos,
            time(|| faer.largest(count, least)),
        );
    }
}

fn main() {
    let given: Vec<usize> = std::env::args().filter_map(|text| text.parse().ok()).collect();
    println!("| Routine | Rows | Ours, ms | faer, ms | Ratio |\n|---|--:|--:|--:|--:|");
    for rows in if given.is_empty() { vec![1000, 2000, 5000] } else { given } {
        with_threads(f64::INFINITY, |threads| compare(rows, threads));
    }
}
