//! Angles that are numbers, or formulas of a row's features and a map's parameters.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::formula::{Formula, Token, finite};
use super::infix::number_text;

/// The angle of a gate: a number, or a formula that is filled in for each row.
///
/// Gates take an `f64` wherever they take an `Angle`. Formulas are for
/// [`FeatureMap::from_circuit`](crate::FeatureMap::from_circuit), whose maps can be saved. They
/// print with `u[j]` for a feature and `θ[k]` for a parameter.
///
/// ```
/// # use qkernel_sim::{Angle, Circuit, FeatureMap};
/// let u = Angle::feature;
/// let mut circuit = Circuit::new(2);
/// circuit.ry(0, u(0)).rzz(0, 1, Angle::parameter(0) * u(0) * u(1));
/// assert_eq!(circuit.gates()[1].to_string(), "rzz(θ[0]*u[0]*u[1]) q[0], q[1]");
/// let map = FeatureMap::from_circuit(2, circuit).parameters(&[2.0]);
/// assert_eq!(map.circuit(&ndarray::array![0.5, 3.0])?.gates()[1].angle(), Some(3.0));
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Angle(Value);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Value {
    Number(#[serde(serialize_with = "finite")] f64),
    /// The layers of a circuit share their formulas.
    Formula(Arc<Formula>),
}

impl Angle {
    /// Feature `index` of the row, after the bandwidth has multiplied it.
    pub fn feature(index: usize) -> Self {
        Self::of_token(Token::Feature(index))
    }

    /// Entry `index` of the map's [`parameters`](crate::FeatureMap::parameters), which are the same
    /// for every row.
    pub fn parameter(index: usize) -> Self {
        Self::of_token(Token::Parameter(index))
    }

    /// It raised to the power `exponent`, as by [`f64::powf`].
    ///
    /// ```
    /// # use qkernel_sim::Angle;
    /// let angle = (Angle::feature(0) + 1.0).pow(2.0).ln();
    /// assert_eq!(angle.to_string(), "ln((u[0] + 1.0)**2.0)");
    /// ```
    pub fn pow(self, exponent: impl Into<Self>) -> Self {
        self.combined(Token::Pow, &exponent.into())
    }

    fn of_token(token: Token) -> Self {
        // Most formulas are this and one operation.
        let mut tokens = Vec::with_capacity(3);
        tokens.push(token);
        Self::of_formula(Arc::new(Formula(tokens)))
    }

    pub(super) fn of_formula(formula: Arc<Formula>) -> Self {
        Self(Value::Formula(formula))
    }

    /// The number, unless it is a formula.
    pub(super) fn as_number(&self) -> Option<f64> {
        match self.0 {
            Value::Number(value) => Some(value),
            Value::Formula(_) => None,
        }
    }

    pub(super) fn as_formula(&self) -> Option<&Formula> {
        match &self.0 {
            Value::Number(_) => None,
            Value::Formula(formula) => Some(formula),
        }
    }

    /// The angle in a circuit that has no formulas.
    pub(crate) fn number(&self) -> f64 {
        self.as_number().expect("the circuit is bound")
    }

    /// The formula, if it is one, with 0 left in its place.
    pub(super) fn take_formula(&mut self) -> Option<Arc<Formula>> {
        let Value::Formula(formula) = &self.0 else { return None };
        let formula = Arc::clone(formula);
        self.0 = Value::Number(0.0);
        Some(formula)
    }

    pub(super) fn tokens(&self) -> Cow<'_, [Token]> {
        match &self.0 {
            Value::Number(value) => vec![Token::Number(*value)].into(),
            Value::Formula(formula) => formula.0.as_slice().into(),
        }
    }

    /// The angle that well-formed `tokens` spell, with the operations on numbers done.
    pub(super) fn folded(tokens: impl IntoIterator<Item = Token>) -> Self {
        let mut kept = Vec::new();
        for token in tokens {
            let (operands, token) = match (token.growth(), &kept[..]) {
                (0, &[.., Token::Number(a)]) => (1, Token::Number(token.apply(0.0, a))),
                (-1, &[.., Token::Number(a), Token::Number(b)]) => {
                    (2, Token::Number(token.apply(a, b)))
                }
                _ => (0, token),
            };
            kept.truncate(kept.len() - operands);
            kept.push(token);
        }
        match kept[..] {
            [Token::Number(value)] => value.into(),
            _ => Self::of_formula(Arc::new(Formula(kept))),
        }
    }

    /// The same with the angle that `replacement` gives, if it does, in place of each token.
    pub(super) fn substituted<'a>(&self, replacement: impl Fn(Token) -> Option<&'a Self>) -> Self {
        let Value::Formula(formula) = &self.0 else { return self.clone() };
        let mut tokens = Vec::with_capacity(formula.0.len());
        for &token in &formula.0 {
            match replacement(token) {
                Some(angle) => tokens.extend(&*angle.tokens()),
                None => tokens.push(token),
            }
        }
        Self::folded(tokens)
    }

    /// It times `factor`. Unlike a product, a number stays one.
    pub(super) fn scaled(&self, factor: f64) -> Self {
        self.as_number().map_or_else(|| self.clone() * factor, |value| (value * factor).into())
    }

    fn combined(self, operation: Token, other: &Self) -> Self {
        self.edited(|tokens| {
            tokens.extend(&*other.tokens());
            tokens.push(operation);
        })
    }

    /// The same angle with its tokens changed by `edit`.
    fn edited(self, edit: impl FnOnce(&mut Vec<Token>)) -> Self {
        match self.0 {
            Value::Number(value) => Self::of_token(Token::Number(value)).edited(edit),
            Value::Formula(mut formula) => {
                edit(&mut Arc::make_mut(&mut formula).0);
                Self::of_formula(formula)
            }
        }
    }
}

/// A precision gives the significant digits of each number.
impl fmt::Display for Angle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Value::Number(value) => f.write_str(&number_text(*value, f.precision())),
            Value::Formula(formula) => formula.fmt(f),
        }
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
                self.edited(|tokens| tokens.push(Token::$token))
            }
        )*}
    };
}
functions!(Sin sin, Cos cos, Tan tan, Asin asin, Acos acos, Atan atan);
functions!(Exp exp, Ln ln, Sqrt sqrt, Abs abs);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Angle>> $operator<T> for Angle {
            type Output = Angle;

            fn $method(self, other: T) -> Angle {
                self.combined(Token::$operator, &other.into())
            }
        }

        impl $operator<Angle> for f64 {
            type Output = Angle;

            fn $method(self, other: Angle) -> Angle {
                other.edited(|tokens| {
                    tokens.insert(0, Token::Number(self));
                    tokens.push(Token::$operator);
                })
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_evaluate_as_the_same_arithmetic_on_numbers_and_print_as_it() {
        let (u, x) = (Angle::feature, [0.3_f64, -0.7]);
        let mut angle = (1.0 - u(0).asin()) / (u(1).cos() + 2.0) * -u(0).sin()
            - (u(1).acos().atan() - Angle::parameter(0));
        let plain =
            (1.0 - x[0].asin()) / (x[1].cos() + 2.0) * -x[0].sin() - (x[1].acos().atan() - 4.0);
        assert_eq!(
            angle.to_string(),
            "(1.0 - asin(u[0]))/(cos(u[1]) + 2.0)*(sin(u[0])*(-1.0)) - (atan(acos(u[1])) - θ[0])"
        );
        assert_eq!(angle.take_formula().unwrap().evaluate(&x, &[4.0], &mut Vec::new()), Ok(plain));
    }

    #[test]
    fn a_malformed_formula_is_not_read() {
        let read = |text| serde_json::from_str::<Angle>(text).ok();
        assert_eq!(read(r#"[{"feature":1},"sin"]"#), Some(Angle::feature(1).sin()));
        for text in
            ["[]", r#"["sin"]"#, r#"[{"feature":1},"add"]"#, r#"[{"number":1},{"number":1}]"#]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
