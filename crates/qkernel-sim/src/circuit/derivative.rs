//! Derivatives of formulas, in reverse mode.

use super::formula::{Formula, Token};

/// The derivatives of something by each feature of a scaled row, and by each parameter.
pub(crate) struct InputSlopes<'a> {
    pub features: &'a mut [f64],
    pub parameters: &'a mut [f64],
}

/// Scratch space: a stack, and the derivatives of each token by its two operands.
#[derive(Default)]
pub(crate) struct Tape {
    stack: Vec<f64>,
    partials: Vec<[f64; 2]>,
}

impl Formula {
    /// Adds `weight` times its derivatives to `slopes`.
    pub(super) fn add_slopes(
        &self,
        [features, parameters]: [&[f64]; 2],
        weight: f64,
        slopes: &mut InputSlopes,
        Tape { stack, partials }: &mut Tape,
    ) {
        partials.clear();
        for &token in &self.0 {
            let mut pop =
                |needed| if needed { stack.pop().expect("it is well formed") } else { 0.0 };
            let (operand, left) = (pop(token.growth() <= 0), pop(token.growth() < 0));
            let value = match token {
                Token::Feature(index) => features[index],
                Token::Parameter(index) => parameters[index],
                _ => token.apply(left, operand),
            };
            stack.push(value);
            partials.push(derivatives(token, left, operand, value));
        }
        // Read backwards, the tokens come as their derivatives leave the stack.
        stack[0] = weight;
        for (&token, partials) in self.0.iter().zip(&*partials).rev() {
            let slope = stack.pop().expect("it is well formed");
            // What has no effect has none even through a function that is infinitely steep.
            let times = |partial: &f64| if slope == 0.0 { 0.0 } else { slope * partial };
            match token {
                Token::Feature(index) => slopes.features[index] += slope,
                Token::Parameter(index) => slopes.parameters[index] += slope,
                _ => stack.extend(partials[(1 + token.growth()) as usize..].iter().map(times)),
            }
        }
    }
}

/// The derivatives of an operation's `value` by `left` and by its last `operand`.
fn derivatives(token: Token, left: f64, operand: f64, value: f64) -> [f64; 2] {
    let by_operand = match token {
        Token::Number(_) | Token::Feature(_) | Token::Parameter(_) | Token::Sign => 0.0,
        Token::Add => return [1.0, 1.0],
        Token::Sub => return [1.0, -1.0],
        Token::Mul => return [operand, left],
        Token::Div => return [1.0 / operand, -value / operand],
        Token::Pow => {
            let by_base = if operand == 0.0 { 0.0 } else { operand * left.powf(operand - 1.0) };
            return [by_base, if value == 0.0 { 0.0 } else { value * left.ln() }];
        }
        Token::Sin => operand.cos(),
        Token::Cos => -operand.sin(),
        Token::Tan => 1.0 + value * value,
        Token::Asin => (1.0 - operand * operand).sqrt().recip(),
        Token::Acos => -(1.0 - operand * operand).sqrt().recip(),
        Token::Atan => (1.0 + operand * operand).recip(),
        Token::Exp => value,
        Token::Ln => operand.recip(),
        Token::Sqrt => 0.5 / value,
        Token::Abs => Token::Sign.apply(0.0, operand),
    };
    [0.0, by_operand]
}
