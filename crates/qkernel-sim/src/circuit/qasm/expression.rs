//! From the expressions of a program to angles.

use std::collections::HashMap;
use std::f64::consts::{E, PI, TAU};

use super::statement::{Node, Outcome, Rule, excerpt, name};
use crate::circuit::Angle;
use crate::circuit::formula::Token;

/// What the names in an expression stand for.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Constants are numbers. Until the end, every input is a parameter, by its declaration.
    pub globals: HashMap<&'a str, Token>,
    /// The angles of the gate that is being defined, as features.
    pub formals: HashMap<&'a str, Token>,
    /// In OpenQASM 2, `^` raises to a power.
    pub caret_is_power: bool,
}

impl Scope<'_> {
    pub fn angle(&self, sum: Node) -> Outcome<Angle> {
        let mut tokens = Vec::new();
        self.translate(sum, &mut tokens)?;
        Ok(Angle::folded(tokens))
    }

    /// An expression that has no inputs.
    pub fn number(&self, sum: Node) -> Outcome<f64> {
        let text = excerpt(sum.as_str());
        let number = self.angle(sum)?.as_number().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("{text} must be a finite constant"))
    }

    /// The size, index or count in `node`, if it has one.
    pub fn count(&self, node: Option<Node>) -> Outcome<Option<usize>> {
        let sum = node.and_then(|node| node.into_inner().find(|it| it.as_rule() == Rule::sum));
        match sum.map(|sum| self.number(sum)).transpose()? {
            Some(n) if n < 0.0 || n.fract() != 0.0 => {
                Err(format!("{n} is not a count or an index"))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    }

    fn translate(&self, node: Node, tokens: &mut Vec<Token>) -> Outcome<()> {
        match node.as_rule() {
            Rule::number => {
                let number = node.as_str().replace('_', "").parse();
                tokens.push(Token::Number(number.expect("the grammar admits only numbers")));
            }
            Rule::variable => {
                let (name, mut operands) = (name(&node), node.into_inner().skip(1));
                let meaning = self.meaning(name, operands.len())?;
                operands.try_for_each(|operand| self.translate(operand, tokens))?;
                tokens.extend(meaning);
            }
            _ => self.translate_operations(node, tokens)?,
        }
        Ok(())
    }

    /// Operands with operators between them, which all bind alike, and with signs before them.
    fn translate_operations(&self, node: Node, tokens: &mut Vec<Token>) -> Outcome<()> {
        let (is_sum, mut operator, mut negated) = (node.as_rule() == Rule::sum, None, false);
        for part in node.into_inner() {
            match part.as_rule() {
                Rule::plus if is_sum => operator = Some(Token::Add),
                Rule::minus if is_sum => operator = Some(Token::Sub),
                Rule::plus => {}
                Rule::minus => negated = !negated,
                Rule::times => operator = Some(Token::Mul),
                Rule::over => operator = Some(Token::Div),
                Rule::power if part.as_str() == "^" && !self.caret_is_power => {
                    return Err("`^` is no power in OpenQASM 3; write `**`".into());
                }
                Rule::power => operator = Some(Token::Pow),
                _ => {
                    self.translate(part, tokens)?;
                    tokens.extend(operator.take());
                }
            }
        }
        if negated {
            tokens.extend([Token::Number(-1.0), Token::Mul]);
        }
        Ok(())
    }

    /// The token that follows the `operands` of a function, or that a name without any stands for.
    fn meaning(&self, name: &str, operands: usize) -> Outcome<Option<Token>> {
        let declared = self.formals.get(name).or(self.globals.get(name));
        Ok(Some(match (name, operands) {
            (_, 0) if let Some(&token) = declared => token,
            ("pi" | "π", 0) => Token::Number(PI),
            ("tau" | "τ", 0) => Token::Number(TAU),
            ("euler" | "ℇ", 0) => Token::Number(E),
            (_, 0) => return Err(format!("{} is not declared", excerpt(name))),
            ("sin", 1) => Token::Sin,
            ("cos", 1) => Token::Cos,
            ("tan", 1) => Token::Tan,
            ("asin" | "arcsin", 1) => Token::Asin,
            ("acos" | "arccos", 1) => Token::Acos,
            ("atan" | "arctan", 1) => Token::Atan,
            ("exp", 1) => Token::Exp,
            ("ln" | "log", 1) => Token::Ln,
            ("sqrt", 1) => Token::Sqrt,
            ("abs", 1) => Token::Abs,
            ("sign", 1) => Token::Sign,
            ("pow", 2) => Token::Pow,
            // Every angle is real.
            ("conj", 1) => return Ok(None),
            _ => return Err(format!("{} is no function of {operands} value(s)", excerpt(name))),
        }))
    }
}
