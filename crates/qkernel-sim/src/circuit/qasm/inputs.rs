//! Which inputs of a program are features, and which are parameters.

use std::collections::HashMap;

use qkernel_runtime::check::invalid;

use super::statement::excerpt;
use crate::circuit::formula::Token;
use crate::circuit::{Angle, Circuit, Gate, Kind};
use crate::error::Result;

/// A message names at most this many inputs.
const MOST_SHOWN: usize = 8;

/// Renumbers the parameters of `circuit`, which stand for the `inputs`, and counts its features.
///
/// They are the inputs or vectors of the `given` names, or else any that are named x. The others
/// stay parameters, in their order.
pub(super) fn assign(
    mut circuit: Circuit,
    inputs: &[&str],
    given: Option<&[&str]>,
) -> Result<(Circuit, usize)> {
    let mut named = HashMap::<&str, Vec<(u64, usize)>>::new();
    for (place, &input) in inputs.iter().enumerate() {
        let (vector, index) = as_element(input);
        named.entry(vector).or_default().push((index, place));
        if vector != input {
            named.entry(input).or_default().push((0, place));
        }
    }
    let (mut angles, mut features) = (vec![None; inputs.len()], 0);
    for name in given.unwrap_or(&["x"]) {
        let mut elements = named.remove(name).unwrap_or_default();
        elements.sort_unstable();
        if given.is_some()
            && (elements.is_empty() || elements.iter().any(|it| angles[it.1].is_some()))
        {
            let shown: Vec<_> =
                inputs.iter().take(MOST_SHOWN).map(|name| excerpt(name).to_string()).collect();
            let more = if inputs.len() > MOST_SHOWN { ", …" } else { "" };
            let rule =
                format!("given once, and among the program's inputs [{}{more}]", shown.join(", "));
            return Err(invalid("the name of the features", excerpt(name), rule).into());
        }
        for (_, place) in elements {
            angles[place] = Some(Angle::feature(features));
            features += 1;
        }
    }
    let mut parameters = (0..).map(Angle::parameter);
    let angles: Vec<_> =
        angles.into_iter().filter_map(|it| it.or_else(|| parameters.next())).collect();
    let meaning =
        |token| if let Token::Parameter(place) = token { angles.get(place) } else { None };
    circuit.gates.iter_mut().for_each(|gate| gate.angle = gate.angle.substituted(meaning));
    // A parameter that only the global phase uses still has its place in Qiskit's vector.
    if circuit.parameter_count() < inputs.len() - features {
        let angle = 0.0 * Angle::parameter(inputs.len() - features - 1);
        circuit.gates.insert(0, Gate { kind: Kind::P, qubits: [0, 0], angle });
    }
    Ok((circuit, features))
}

/// The vector and the index that a name such as `_x_10_`, `x_10` or `x10` stands for.
fn as_element(name: &str) -> (&str, u64) {
    let name = name.trim_matches('_');
    let vector = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (vector.trim_end_matches('_'), name[vector.len()..].parse().unwrap_or(0))
}
