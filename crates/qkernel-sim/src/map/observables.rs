//! The Pauli observables of a projected kernel, from their names.

use qkernel_runtime::check::{at_least, invalid};

use crate::circuit::{Pauli, PauliString, check_subset};
use crate::error::Result;

/// Each of `names` is factors such as `Z0 Z1`, or one letter for that Pauli on every qubit in turn.
pub(super) fn parse(names: &[String], width: usize) -> Result<Vec<PauliString>> {
    at_least("the number of observables", names.len(), 1)?;
    let mut strings = Vec::new();
    for name in names {
        let factor = |text: &str| {
            let mut characters = text.chars();
            Some((Pauli::from_letter(characters.next()?)?, characters.as_str().parse().ok()))
        };
        let factors: Option<Vec<_>> = name.split_whitespace().map(factor).collect();
        let placed =
            |factors: &[_]| factors.iter().map(|&(pauli, at)| Some((pauli, at?))).collect();
        match factors.as_deref() {
            Some(&[(pauli, None)]) if name.trim().len() == 1 => {
                qkernel_runtime::ensure_fits(
                    64.0 * (strings.len() + width) as f64,
                    "the observables",
                )?;
                strings.extend((0..width).map(|qubit| vec![(pauli, qubit)]));
            }
            Some(factors @ [_, ..]) if let Some::<PauliString>(mut string) = placed(factors) => {
                string.sort_by_key(|&(_, qubit)| qubit);
                check_subset(&Vec::from_iter(string.iter().map(|&(_, qubit)| qubit)), width)?;
                strings.push(string);
            }
            _ => {
                let rule = "like \"Z0 Z1\", or one of X, Y and Z for every qubit";
                return Err(invalid("an observable", format_args!("{name:?}"), rule).into());
            }
        }
    }
    Ok(strings)
}
