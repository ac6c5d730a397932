//! Angles that are numbers, or formulas of a row's features.

use std::collections::BTreeSet;
use std::ops::{Add, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// A message names at most this many features.
const MOST_BLAMED: usize = 3;

/// The angle of a gate: a number, or a formula of the features that is filled in for each row.
///
/// Gates take an `f64` wherever they take an `Angle`. Formulas are for
/// [`FeatureMap::from_circuit`](crate::FeatureMap::from_circuit), whose maps can be saved.
///
/// ```
/// # use qkernel_sim::{Angle, Circuit, FeatureMap};
/// let u = Angle::feature;
/// let mut circuit = Circuit::new(2);
/// circuit.ry(0, u(0)).rzz(0, 1, 2.0 * u(0) * u(1));
/// let bound = FeatureMap::from_circuit(2, circuit).circuit(&ndarray::array![0.5, 3.0])?;
/// assert_eq!(bound.gates()[1].angle(), Some(3.0));
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Angle(pub(super) Value);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Number(f64),
    Formula(Formula),
}

/// In postfix order, so that neither evaluating nor reading one recurses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Formula(Vec<Token>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Token {
    Number(f64),
    Feature(usize),
    Add,
    Sub,
    Mul,
    Div,
    Sin,
    Cos,
    Asin,
    Acos,
    Atan,
}

impl Formula {
    /// The angle, or what is wrong with it. One that is not finite is blamed on the first operation
    /// that gave such a value.
    pub fn evaluate(&self, features: &[f64]) -> Result<f64, String> {
        // Each value comes with the place of the first token that it was computed from.
        let mut stack = Vec::<(f64, usize)>::new();
        let mut first_fault = None;
        for (place, &token) in self.0.iter().enumerate() {
            let (mut start, mut operand) = (place, None);
            let mut pop = || {
                let value;
                (value, start) = stack.pop().ok_or("has a malformed formula")?;
                operand.get_or_insert(value);
                Ok::<_, &str>(value)
            };
            let value: f64 = match token {
                Token::Number(value) => value,
                Token::Feature(index) => *features.get(index).ok_or_else(|| {
                    format!("uses feature {index}, but the map has {} features", features.len())
                })?,
                Token::Add => pop()? + pop()?,
                Token::Sub => -pop()? + pop()?,
                Token::Mul => pop()? * pop()?,
                Token::Div => pop().and_then(|divisor| Ok(pop()? / divisor))?,
                Token::Sin => f64::sin(pop()?),
                Token::Cos => f64::cos(pop()?),
                Token::Asin => f64::asin(pop()?),
                Token::Acos => f64::acos(pop()?),
                Token::Atan => f64::atan(pop()?),
            };
            if let Some(operand) = operand.filter(|_| !value.is_finite()) {
                first_fault.get_or_insert((&self.0[start..=place], operand));
            }
            stack.push((value, start));
        }
        let (angle, _) = stack.pop().ok_or("has an empty formula")?;
        match first_fault {
            Some((tokens, operand)) if !angle.is_finite() => {
                Err(format!("has the angle {angle} after {}", blame(tokens, operand, features)))
            }
            _ => Ok(angle),
        }
    }
}

/// Names the last of `tokens` with its last `operand`, and the features that led to that.
fn blame(tokens: &[Token], operand: f64, features: &[f64]) -> String {
    let operation = match tokens[tokens.len() - 1] {
        Token::Add => "adding".into(),
        Token::Sub => "subtracting".into(),
        Token::Mul => "multiplying by".into(),
        Token::Div => "dividing by".into(),
        function => format!("{function:?} of").to_lowercase(),
    };
    let used = tokens.iter().filter_map(|token| match token {
        Token::Feature(index) => Some(*index),
        _ => None,
    });
    let used: Vec<_> = (used.collect::<BTreeSet<_>>().into_iter().take(MOST_BLAMED))
        .map(|index| format!(", where feature {index} times its bandwidth is {}", features[index]))
        .collect();
    format!("{operation} {operand}{}", used.concat())
}

impl Angle {
    /// Feature `index` of the row, after the bandwidth has multiplied it.
    pub fn feature(index: usize) -> Self {
        Self(Value::Formula(Formula(vec![Token::Feature(index)])))
    }

    fn tokens(self) -> Vec<Token> {
        match self.0 {
            Value::Number(value) => vec![Token::Number(value)],
            Value::Formula(formula) => formula.0,
        }
    }

    fn then(self, operand: Option<Self>, operation: Token) -> Self {
        let mut tokens = self.tokens();
        tokens.extend(operand.into_iter().flat_map(Self::tokens).chain([operation]));
        Self(Value::Formula(Formula(tokens)))
    }
}

impl From<f64> for Angle {
    fn from(value: f64) -> Self {
        Self(Value::Number(value))
    }
}

impl Neg for Angle {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

macro_rules! functions {
    ($($token:ident $method:ident),*) => {
        impl Angle {$(
            #[doc = concat!("As [`f64::", stringify!($method), "`].")]
            pub fn $method(self) -> Self {
                self.then(None, Token::$token)
            }
        )*}
    };
}
functions!(Sin sin, Cos cos, Asin asin, Acos acos, Atan atan);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Angle>> $operator<T> for Angle {
            type Output = Angle;

            fn $method(self, other: T) -> Angle {
                self.then(Some(other.into()), Token::$operator)
            }
        }

        impl $operator<Angle> for f64 {
            type Output = Angle;

            fn $method(self, other: Angle) -> Angle {
                Angle::from(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_evaluate_as_the_same_arithmetic_on_numbers() {
        let (u, x) = (Angle::feature, [0.3_f64, -0.7]);
        let angle = (1.0 - u(0).asin()) / (u(1).cos() + 2.0) * -u(0).sin() - u(1).acos().atan();
        let plain = (1.0 - x[0].asin()) / (x[1].cos() + 2.0) * -x[0].sin() - x[1].acos().atan();
        assert_eq!(Formula(angle.tokens()).evaluate(&x), Ok(plain));
    }
}
