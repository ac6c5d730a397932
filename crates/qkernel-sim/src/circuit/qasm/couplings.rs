//! Finding Rzz gates among CX gates, and `rzz_all_pairs` among those.
//!
//! OpenQASM has neither, and wide maps are quick only as the second.

use std::collections::{BTreeMap, BTreeSet};

use crate::circuit::formula::Token;
use crate::circuit::{AllPairs, Angle, Circuit, Gate, Kind};

/// Constants that are one number in two orders of multiplication differ by less than this share.
const ROUNDING: f64 = 1e-15;

/// Longer formulas are not taken apart, as factors are compared each with each.
const MOST_TOKENS: usize = 256;

/// The same circuit, up to a global phase.
pub(super) fn recognise(mut circuit: Circuit) -> Circuit {
    let gates = with_rzz(circuit.gates, circuit.qubits);
    // Diagonal gates commute, so those of one odd layer may act in any order.
    let mut reached = vec![0_usize; circuit.qubits];
    let mut layers = BTreeMap::<usize, Vec<Gate>>::new();
    for gate in &gates {
        let earliest = reached[gate.qubits[0]].max(reached[gate.qubits[1]]);
        let layer = earliest + usize::from((earliest % 2 == 1) != gate.is_diagonal());
        gate.qubits.iter().for_each(|&qubit| reached[qubit] = layer);
        layers.entry(layer).or_default().push(gate.clone());
    }
    let mut found = false;
    for layer in layers.values_mut() {
        let rzz: Vec<_> = layer.iter().filter(|gate| gate.kind == Kind::Rzz).collect();
        if let Some(coupling) = all_pairs(&rzz) {
            layer.retain(|gate| gate.kind != Kind::Rzz);
            layer.push(coupling);
            found = true;
        }
    }
    circuit.gates = if found { layers.into_values().flatten().collect() } else { gates };
    circuit
}

/// Puts Rzz in place of a phase between two equal CX gates.
fn with_rzz(gates: Vec<Gate>, width: usize) -> Vec<Gate> {
    let (mut kept, mut history) = (Vec::<Option<Gate>>::new(), vec![Vec::<usize>::new(); width]);
    for gate in gates {
        let [control, target] = gate.qubits;
        if gate.kind == Kind::Cx
            && let [.., first, middle] = history[target][..]
            && history[control].last() == Some(&first)
            && kept[first].as_ref() == Some(&gate)
            && let Some(phase) = kept[middle].take_if(|it| matches!(it.kind, Kind::Rz | Kind::P))
        {
            kept[first] = Some(Gate::rzz((gate.qubits, phase.angle)));
            history[target].pop();
            continue;
        }
        gate.qubits().iter().for_each(|&qubit| history[qubit].push(kept.len()));
        kept.push(Some(gate));
    }
    kept.into_iter().flatten().collect()
}

type Factors = Vec<Vec<Token>>;

/// The one gate that `gates` make, if they join all pairs once by angles of the form θ·wⱼ·wₖ.
fn all_pairs(gates: &[&Gate]) -> Option<Gate> {
    let pairs: BTreeSet<_> =
        gates.iter().map(|it| it.qubits).map(|[a, b]| [a.min(b), a.max(b)]).collect();
    let count = pairs.iter().flatten().collect::<BTreeSet<_>>().len();
    if count < 3 || pairs.len() != gates.len() || 2 * gates.len() != count * (count - 1) {
        return None;
    }
    let products: Vec<_> =
        gates.iter().map(|gate| factorise(&gate.angle)).collect::<Option<_>>()?;
    let constant = products[0].0;
    let shared =
        products.iter().fold(products[0].1.clone(), |shared, (_, own)| common(shared, own));
    // A qubit's weight is what all its gates have beside that.
    let mut weights = BTreeMap::<usize, Factors>::new();
    for (gate, (_, factors)) in gates.iter().zip(&products) {
        let own = without(factors.clone(), &shared)?;
        for qubit in gate.qubits {
            let weight = weights.remove(&qubit).map_or(own.clone(), |so_far| common(so_far, &own));
            weights.insert(qubit, weight);
        }
    }
    for (gate, (own, factors)) in gates.iter().zip(products) {
        let parts = [&shared, &weights[&gate.qubits[0]], &weights[&gate.qubits[1]]];
        let rest = parts.into_iter().try_fold(factors, without)?;
        (rest.is_empty() && (own - constant).abs() <= ROUNDING * constant.abs()).then_some(())?;
    }
    let (qubits, weights): (Vec<_>, _) =
        weights.into_iter().map(|(q, w)| (q, product(1.0, w))).unzip();
    let ends = [qubits[0], qubits[count - 1]];
    let kind = Kind::RzzAllPairs(Box::new(AllPairs { qubits, weights }));
    Some(Gate { kind, qubits: ends, angle: product(constant, shared) })
}

/// `angle` as a constant times formulas that are not products.
fn factorise(angle: &Angle) -> Option<(f64, Factors)> {
    let tokens = angle.tokens();
    let (mut constant, mut factors) = (1.0, Vec::new());
    let mut pending = vec![(tokens.len() <= MOST_TOKENS).then_some(&tokens[..])?];
    while let Some(formula) = pending.pop() {
        match formula {
            [Token::Number(value)] => constant *= value,
            [dividend @ .., Token::Number(divisor), Token::Div] => {
                constant /= divisor;
                pending.push(dividend);
            }
            [operands @ .., Token::Mul] => {
                let mut values = 0;
                let second = operands.iter().rposition(|token| {
                    values += token.growth();
                    values == 1
                })?;
                pending.extend([&operands[second..], &operands[..second]]);
            }
            _ => factors.push(formula.to_vec()),
        }
    }
    Some((constant, factors))
}

fn product(constant: f64, factors: Factors) -> Angle {
    let needed = constant != 1.0 || factors.is_empty();
    let angles =
        needed.then(|| constant.into()).into_iter().chain(factors.into_iter().map(Angle::folded));
    angles.reduce(|product, factor| product * factor).expect("there is a factor")
}

/// What is left of `all` without `part`, if it has that.
fn without(mut all: Factors, part: &Factors) -> Option<Factors> {
    for factor in part {
        all.remove(all.iter().position(|own| own == factor)?);
    }
    Some(all)
}

fn common(mut first: Factors, second: &Factors) -> Factors {
    let mut unmatched: Vec<_> = second.iter().collect();
    first.retain(|factor| {
        unmatched.iter().position(|&other| other == factor).map(|at| unmatched.remove(at)).is_some()
    });
    first
}
