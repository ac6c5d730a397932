//! Formulas of a row's features and a map's parameters.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, Serializer};

/// A message names at most this many features.
const MOST_BLAMED: usize = 3;

/// In postfix order, so that neither evaluating, printing nor reading one recurses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Token>")]
pub(super) struct Formula(pub Vec<Token>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Token {
    #[serde(serialize_with = "finite")]
    Number(f64),
    Feature(usize),
    Parameter(usize),
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Sin,
    Cos,
    Asin,
    Acos,
    Atan,
    Tan,
    Exp,
    Ln,
    Sqrt,
    Abs,
    Sign,
}

/// JSON would store an infinity as `null`, which cannot be read back.
pub(super) fn finite<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if !value.is_finite() {
        return Err(serde::ser::Error::custom(format!("an angle has the constant {value}")));
    }
    serializer.serialize_f64(*value)
}

impl Token {
    /// By how much it changes the number of values on the stack.
    pub fn growth(self) -> isize {
        match self {
            Self::Number(_) | Self::Feature(_) | Self::Parameter(_) => 1,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Pow => -1,
            _ => 0,
        }
    }

    /// Its value on its last `operand`, and on `left` if it takes two.
    #[inline]
    pub fn apply(self, left: f64, operand: f64) -> f64 {
        match self {
            Self::Number(value) => value,
            Self::Feature(_) | Self::Parameter(_) => unreachable!("an input is no operation"),
            Self::Add => left + operand,
            Self::Sub => left - operand,
            Self::Mul => left * operand,
            Self::Div => left / operand,
            Self::Pow => left.powf(operand),
            Self::Sin => operand.sin(),
            Self::Cos => operand.cos(),
            Self::Tan => operand.tan(),
            Self::Asin => operand.asin(),
            Self::Acos => operand.acos(),
            Self::Atan => operand.atan(),
            Self::Exp => operand.exp(),
            Self::Ln => operand.ln(),
            Self::Sqrt => operand.sqrt(),
            Self::Abs => operand.abs(),
            Self::Sign if operand == 0.0 => 0.0,
            Self::Sign => operand.signum(),
        }
    }

    pub fn function_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl TryFrom<Vec<Token>> for Formula {
    type Error = &'static str;

    fn try_from(tokens: Vec<Token>) -> Result<Self, Self::Error> {
        let grow = |depth: isize, token: &Token| Some(depth + token.growth()).filter(|&d| d > 0);
        let well_formed = tokens.iter().try_fold(0, grow) == Some(1);
        well_formed.then_some(Self(tokens)).ok_or("a formula is malformed")
    }
}

impl Formula {
    /// The angle, or what is wrong with it. The formula must use only the inputs that are given.
    /// `stack` is scratch space.
    pub fn evaluate(
        &self,
        features: &[f64],
        parameters: &[f64],
        stack: &mut Vec<f64>,
    ) -> Result<f64, String> {
        // The top of the stack is kept apart, where the processor has it at hand.
        let (mut top, mut first_fault) = (0.0, None);
        stack.clear();
        for (place, &token) in self.0.iter().enumerate() {
            let operand = top;
            if token.growth() > 0 {
                stack.push(top);
            }
            top = match token {
                Token::Feature(index) => features[index],
                Token::Parameter(index) => parameters[index],
                _ if token.growth() < 0 => token.apply(stack.pop().expect("it has two"), operand),
                _ => token.apply(0.0, operand),
            };
            if !top.is_finite() {
                first_fault.get_or_insert((place, operand));
            }
        }
        match first_fault {
            Some((place, operand)) if !top.is_finite() => {
                let cause = blame(&self.0[..=place], operand, features);
                Err(format!("has the angle {top} after {cause}"))
            }
            _ => Ok(top),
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
        Token::Pow => "raising to the power".into(),
        function => function.function_name() + " of",
    };
    let (mut used, mut values) = (BTreeSet::new(), 0);
    for &token in tokens.iter().rev() {
        if let Token::Feature(index) = token {
            used.insert(index);
        }
        values += token.growth();
        if values == 1 {
            break;
        }
    }
    let place = |i: usize| format!(", where feature {i} times its bandwidth is {}", features[i]);
    let places: String = used.into_iter().take(MOST_BLAMED).map(place).collect();
    format!("{operation} {operand}{places}")
}
