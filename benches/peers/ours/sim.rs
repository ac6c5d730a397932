use qkernel::ndarray::Array3;
use qkernel::prelude::*;
use qkernel::sim::{InstructionSet, Variables};

use crate::{Exchange, Result};

pub fn run(job: &str, exchange: &Exchange) -> Result {
    let circuit = match job {
        "fashion" => {
            let features = exchange.setting("features")?;
            let (train, test) = exchange.time(|| datasets::fashion_mnist(features))?;
            return exchange.output("x", &ndarray::concatenate![Axis(0), train.x, test.x]);
        }
        "pauli" => {
            let (x, paulis): (Array2<f64>, Vec<String>) =
                (exchange.input("x")?, exchange.setting("paulis")?);
            let paulis: Vec<_> = paulis.iter().map(String::as_str).collect();
            let map = FeatureMap::qiskit_pauli(x.ncols(), &paulis)
                .entanglement(exchange.setting("entanglement")?);
            return exchange.output("result", &*exchange.time(|| map.gram(&x))?);
        }
        "gradient" => return gradient(exchange),
        "export" => {
            let map = FeatureMap::yz_cx(12, 4, 3).bandwidth(0.7);
            let (x, theta): (Array1<f64>, Array1<f64>) =
                (exchange.input("x")?, exchange.input("theta")?);
            exchange.output("program", &Array1::from(map.to_qasm()?.into_bytes()))?;
            map.parameters(&theta.to_vec()).circuit(&x)?
        }
        "ladder" => ladder(&exchange.input("angles")?),
        "qasm" => {
            let circuit = every_gate(&exchange.input("u2")?, &exchange.input("u4")?);
            exchange.output("program", &Array1::from(circuit.to_qasm()?.into_bytes()))?;
            circuit
        }
        _ => return run_map(job, exchange),
    };
    exchange.output("result", &exchange.time(|| circuit.state())?.amplitudes()?)
}

fn run_map(job: &str, exchange: &Exchange) -> Result {
    let x: Array2<f64> = exchange.input("x")?;
    let map = map(exchange, x.ncols())?;
    let spread = Array2::from_shape_fn((3 * x.ncols(), 2 * x.nrows()), |(j, i)| x[[i / 2, j / 3]]);
    let strided = exchange.setting::<Option<bool>>("strided")?.is_some();
    let x = if strided { spread.slice(s![..;3, ..;2]).reversed_axes() } else { x.view() };
    let gram = match job {
        "state" => {
            return exchange
                .output("result", &exchange.time(|| map.state(&x.row(0)))?.amplitudes()?);
        }
        "gram" if exchange.setting::<String>("kind")? == "imported" => {
            exchange.time(|| -> Result<_> { Ok(self::map(exchange, x.ncols())?.gram(&x)?) })?
        }
        "gram" => exchange.time(|| map.gram(&x))?,
        "projected" => exchange.time(|| ProjectedKernel::new(map.clone()).gram(&x))?,
        "block" => {
            let (train, test) = x.split_at(Axis(0), exchange.setting("columns")?);
            exchange.time(|| map.block(&test, &train))?
        }
        "prepared" => {
            let (train, test) = x.split_at(Axis(0), exchange.setting("columns")?);
            let prepared = map.job(&train).prepare()?;
            exchange.time(|| prepared.block(&test))?
        }
        _ => return Err(format!("unknown job {job}").into()),
    };
    let corner = s![..gram.nrows().min(250), ..gram.ncols().min(250)];
    exchange.output("result", &gram.slice(corner))
}

fn map(exchange: &Exchange, features: usize) -> Result<FeatureMap> {
    let mut map = match exchange.setting::<String>("kind")?.as_str() {
        "rx" => FeatureMap::rx(features),
        "iqp" => FeatureMap::iqp(features),
        "zz" => FeatureMap::qiskit_zz(features),
        "imported" => {
            let program: Array1<u8> = exchange.input("program")?;
            FeatureMap::from_qasm(&String::from_utf8(program.to_vec())?)?
        }
        "custom iqp" => FeatureMap::custom(features, iqp_gate_by_gate),
        _ => FeatureMap::evo(features)
            .steps(exchange.setting("steps")?)
            .initial_state(&exchange.input("start")?),
    };
    if let Some(gib) = exchange.setting("memory_gib")? {
        map = map.memory_gib(gib);
    }
    if exchange.setting::<Option<bool>>("avx2")?.is_some() {
        map = map.instruction_set(InstructionSet::Avx2);
    }
    let engine = exchange.setting::<Option<Engine>>("engine")?.unwrap_or_default();
    Ok(map.bandwidth(exchange.setting("bandwidth")?).engine(engine))
}

/// The alignment and its gradient, for layers of H, Rz(x), Ry(θ) and a ring of CRz(θ).
fn gradient(exchange: &Exchange) -> Result {
    let (x, y, theta): (Array2<f64>, Array1<f64>, Array1<f64>) =
        (exchange.input("x")?, exchange.input("y")?, exchange.input("theta")?);
    let (n, mut circuit) = (x.ncols(), Circuit::new(x.ncols()));
    for first in (0..theta.len()).step_by(2 * n) {
        (0..n).for_each(|q| {
            _ = circuit.h(q).rz(q, Angle::feature(q)).ry(q, Angle::parameter(first + q))
        });
        (0..n).for_each(|q| _ = circuit.crz(q, (q + 1) % n, Angle::parameter(first + n + q)));
    }
    let map = FeatureMap::from_circuit(n, circuit).parameters(&theta.to_vec());
    let alignment = |gram: &Array2<f64>| {
        let squares: f64 = gram.rows().into_iter().map(|row| row.dot(&row)).sum();
        let scale = (squares.sqrt() * y.len() as f64).recip();
        let value = scale * gram.dot(&y).dot(&y);
        let mut slopes = gram * (-value / squares);
        slopes.outer_iter_mut().zip(&y).for_each(|(mut row, own)| row.scaled_add(scale * own, &y));
        (value, slopes)
    };
    let gradient = exchange.time(|| map.gradient(&x, Variables::Parameters, alignment))?;
    exchange.output(
        "result",
        &Array1::from_iter([gradient.loss].into_iter().chain(gradient.parameters)),
    )
}

/// With every Rzz spelt out as CX, Rz, CX.
fn iqp_gate_by_gate(u: &[f64]) -> Circuit {
    let mut circuit = Circuit::new(u.len());
    for _ in 0..2 {
        for (j, u) in u.iter().enumerate() {
            circuit.h(j).rz(j, 2.0 * u);
        }
        for (j, k) in (0..u.len()).flat_map(|j| (j + 1..u.len()).map(move |k| (j, k))) {
            circuit.cx(j, k).rz(k, 2.0 * u[j] * u[k]).cx(j, k);
        }
    }
    circuit
}

fn ladder(angles: &Array3<f64>) -> Circuit {
    let mut circuit = Circuit::new(angles.dim().1);
    for layer in angles.outer_iter() {
        for (qubit, angles) in layer.outer_iter().enumerate() {
            circuit.ry(qubit, angles[0]).rz(qubit, angles[1]);
        }
        for qubit in 1..layer.nrows() {
            circuit.cx(qubit - 1, qubit);
        }
    }
    circuit
}

fn every_gate(one: &Array2<Complex64>, two: &Array2<Complex64>) -> Circuit {
    let mut circuit = Circuit::new(4);
    circuit.h(0).sx(1).rx(2, 0.3).ry(3, -1.1).x(0).y(1).z(2).s(3).sdg(0).t(1).rz(2, 2.5).p(3, 1e-7);
    circuit
        .cx(0, 2)
        .cz(1, 3)
        .cp(3, 0, 0.9)
        .swap(1, 2)
        .rxx(0, 3, 0.4)
        .ryy(2, 1, -0.8)
        .rzz(3, 2, 1.7);
    circuit.heisenberg(0, 2, 0.6).unitary(&[1], one).unitary(&[3, 1], two).unitary(&[0, 2], two);
    circuit.tdg(0).sxdg(1).cy(2, 0).ch(3, 1).crx(0, 1, 0.2).cry(1, 2, -0.7).crz(3, 2, 1.3);
    circuit.pauli_rotation("XYZ", &[3, 0, 1], 0.5);
    circuit
}
