//! Formulas as text, with the brackets that keep the order of their operations.

use std::fmt;

use qkernel_runtime::Short;

use super::formula::{Formula, Token};

/// Every digit, or as many significant ones as `digits` asks for.
pub(super) fn number_text(value: f64, digits: Option<usize>) -> String {
    digits.map_or_else(|| format!("{value:?}"), |digits| format!("{:.digits$}", Short(value)))
}

/// How tightly the outermost operation of an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

impl Formula {
    /// `name` spells each number, input and function.
    pub fn infix(&self, name: &dyn Fn(Token) -> String) -> String {
        let bracketed = |text, needed| if needed { format!("({text})") } else { text };
        let mut stack = Vec::<(String, Binding)>::new();
        for &token in &self.0 {
            let mut pop = || stack.pop().expect("a formula is well formed");
            let mut infix = |sign: &str, binding: Binding| {
                let [right, left] = [pop(), pop()];
                let is_enclosed = |side: &(String, _)| side.1 <= binding || side.0.starts_with('-');
                let is_base = binding == Binding::Power && is_enclosed(&left);
                let needed = is_enclosed(&right);
                let text = bracketed(left.0, left.1 < binding || is_base) + sign;
                (text + &bracketed(right.0, needed), binding)
            };
            let expression = match token {
                Token::Add => infix(" + ", Binding::Sum),
                Token::Sub => infix(" - ", Binding::Sum),
                Token::Mul => infix("*", Binding::Product),
                Token::Div => infix("/", Binding::Product),
                Token::Pow => infix("**", Binding::Power),
                _ if token.growth() > 0 => (name(token), Binding::Atom),
                _ => (format!("{}({})", name(token), pop().0), Binding::Atom),
            };
            stack.push(expression);
        }
        stack.swap_remove(0).0
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.infix(&|token| match token {
            Token::Number(value) => number_text(value, f.precision()),
            Token::Feature(index) => format!("u[{index}]"),
            Token::Parameter(index) => format!("θ[{index}]"),
            function => function.function_name(),
        }))
    }
}
