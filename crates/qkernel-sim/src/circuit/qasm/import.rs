//! Running the statements of a program, which add gates to a circuit.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::block::{Allowance, Block};
use super::expression::Scope;
use super::statement::{self, Node, Outcome, Rule, child, excerpt, items, name};
use super::{couplings, inputs, library};
use crate::circuit::formula::Token;
use crate::circuit::subset::repeated;
use crate::circuit::{Circuit, MAX_QUBITS};
use crate::error::{Result, SimError};

static LIBRARY: LazyLock<HashMap<&str, Block>> = LazyLock::new(|| {
    let basic = library::basic();
    let defined = Program::run(library::DEFINITIONS, &basic).expect("the library is sound").gates;
    basic.into_iter().chain(defined).collect()
});

impl Circuit {
    /// The circuit of an OpenQASM 2 or 3 program, up to its global phase.
    ///
    /// Its inputs become formulas, as in [`FeatureMap::from_qasm`](crate::FeatureMap::from_qasm),
    /// which also says what is read.
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let bell = Circuit::from_qasm("OPENQASM 2.0; qreg q[2]; h q[0]; cx q[0], q[1];")?;
    /// assert_eq!(&bell, Circuit::new(2).h(0).cx(0, 1));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn from_qasm(program: &str) -> Result<Self> {
        Ok(Self::from_qasm_with(program, None)?.0)
    }

    /// The same with the inputs of these names for `features`, and the number of those.
    pub(crate) fn from_qasm_with(
        program: &str,
        features: Option<&[&str]>,
    ) -> Result<(Self, usize)> {
        qkernel_runtime::ensure_fits(program.len() as f64, "a copy of the program")?;
        let text = statement::without_comments(program);
        let Program { main, inputs, .. } = Program::run(&text, &LIBRARY)?;
        let (circuit, features) = inputs::assign(main.circuit, &inputs, features)?;
        circuit.validate_formulas(features)?;
        Ok((couplings::recognise(circuit), features))
    }
}

/// Qubits by their name: a register, or one qubit.
type Qubits<'a> = HashMap<&'a str, Operand>;

#[derive(Clone)]
struct Operand {
    qubits: Range<usize>,
    is_register: bool,
}

impl Operand {
    fn one(qubit: usize) -> Self {
        Self { qubits: qubit..qubit + 1, is_register: false }
    }
}

struct Definition<'a> {
    name: &'a str,
    qubits: Qubits<'a>,
    body: Block,
}

struct Program<'a, 'l> {
    library: &'l HashMap<&'static str, Block>,
    gates: HashMap<&'a str, Block>,
    registers: Qubits<'a>,
    inputs: Vec<&'a str>,
    scope: Scope<'a>,
    main: Block,
    /// The gate whose body is being read.
    open: Option<Definition<'a>>,
    /// The gates of `main` that each call since the last declaration has added.
    calls: HashMap<&'a str, Range<usize>>,
    allowance: Allowance,
}

impl<'a, 'l> Program<'a, 'l> {
    fn run(text: &'a str, library: &'l HashMap<&'static str, Block>) -> Result<Self> {
        let (gates, registers, inputs, scope, open, calls) = Default::default();
        let (main, allowance) = (Block::new(0, 0), Allowance::new());
        let mut program =
            Self { library, gates, registers, inputs, scope, main, open, calls, allowance };
        let mut last = 1;
        for (line, statement) in statement::split(text) {
            program.read(statement).map_err(|problem| SimError::Qasm { line, problem })?;
            last = line;
        }
        match &program.open {
            Some(Definition { name, .. }) => {
                let problem = format!("the definition of {} is not closed", excerpt(name));
                Err(SimError::Qasm { line: last, problem })
            }
            None => Ok(program),
        }
    }

    /// Parsing takes most of the time, and layers repeat their calls, so each is parsed once.
    fn read(&mut self, statement: &'a str) -> Outcome<()> {
        if let Some(gates) = self.calls.get(statement) {
            return self.main.repeat(gates.clone(), &mut self.allowance);
        }
        let (node, first) = (statement::parse(statement)?, self.main.circuit.gates.len());
        let rule = node.as_rule();
        self.execute(node)?;
        match rule {
            Rule::call if self.open.is_none() => {
                self.calls.insert(statement, first..self.main.circuit.gates.len());
            }
            Rule::call | Rule::ignored => {}
            // A declaration may change what a call means.
            _ => self.calls = HashMap::new(),
        }
        Ok(())
    }

    fn execute(&mut self, node: Node<'a>) -> Outcome<()> {
        let name = name(&node);
        let part = |rule| child(&node, rule).expect("the grammar requires it");
        match node.as_rule() {
            Rule::call => return self.call(node),
            Rule::ignored | Rule::EOI => {}
            Rule::end => {
                let Definition { name, body, .. } = self.open.take().ok_or("`}` closes nothing")?;
                self.scope.formals.clear();
                declare(&mut self.gates, name, body)?;
            }
            _ if self.open.is_some() => return Err("a gate's definition holds only gates".into()),
            Rule::version => match part(Rule::number).as_str() {
                "2" | "2.0" => self.scope.caret_is_power = true,
                version if version == "3" || version.starts_with("3.") => {}
                other => return Err(format!("the version is {}, not 2 or 3", excerpt(other))),
            },
            Rule::include => match part(Rule::file).as_str().trim_matches(['"', '\'']) {
                "stdgates.inc" | "qelib1.inc" => {}
                other => return Err(format!("{} is not read; paste its gates in", excerpt(other))),
            },
            Rule::input => {
                self.allowance.spend(2.0, 0.0)?;
                declare(&mut self.scope.globals, name, Token::Parameter(self.inputs.len()))?;
                self.inputs.push(name);
            }
            Rule::constant => {
                let value = Token::Number(self.scope.number(part(Rule::sum))?);
                declare(&mut self.scope.globals, name, value)?;
            }
            Rule::qubits => {
                let (first, size) =
                    (self.main.circuit.qubits, self.scope.count(child(&node, Rule::size))?);
                let qubits = first..self.widen(first.saturating_add(size.unwrap_or(1)))?;
                declare(
                    &mut self.registers,
                    name,
                    Operand { qubits, is_register: size.is_some() },
                )?;
            }
            _ => self.define(name, &node)?,
        }
        Ok(())
    }

    fn widen(&mut self, qubits: usize) -> Outcome<usize> {
        let width = &mut self.main.circuit.qubits;
        *width = qubits.max(*width);
        (qubits <= MAX_QUBITS)
            .then_some(qubits)
            .ok_or_else(|| format!("there are over {MAX_QUBITS} qubits"))
    }

    fn define(&mut self, name: &'a str, head: &Node<'a>) -> Outcome<()> {
        let mut qubits = Qubits::new();
        for (index, formal) in items(head, Rule::formals).enumerate() {
            declare(&mut self.scope.formals, formal.as_str(), Token::Feature(index))?;
        }
        for (index, qubit) in items(head, Rule::names).enumerate() {
            declare(&mut qubits, qubit.as_str(), Operand::one(index))?;
        }
        self.allowance.spend(4.0, 0.0)?;
        let body = Block::new(self.scope.formals.len(), qubits.len());
        self.open = Some(Definition { name, qubits, body });
        Ok(())
    }

    fn call(&mut self, call: Node<'a>) -> Outcome<()> {
        let gate = self.gate(&call)?;
        let operands = items(&call, Rule::operands).map(|operand| self.operand(&operand));
        let operands = operands.collect::<Outcome<Vec<_>>>()?;
        let (name, needed, given) = (excerpt(name(&call)), gate.circuit.qubits, operands.len());
        if needed != given {
            return Err(format!("{name} acts on {needed} qubit(s) here, but is given {given}"));
        }
        // A gate on whole registers acts on their first qubits, then their second, and so on.
        let mut sizes = operands.iter().filter(|it| it.is_register).map(|it| it.qubits.len());
        let size = sizes.next().unwrap_or(1);
        if sizes.any(|other| other != size) {
            return Err(format!("{name} is given registers of different sizes"));
        }
        let target = self.open.as_mut().map_or(&mut self.main, |open| &mut open.body);
        (0..size).try_for_each(|index| {
            let qubit = |it: &Operand| it.qubits.start + if it.is_register { index } else { 0 };
            let qubits: Vec<_> = operands.iter().map(qubit).collect();
            match repeated(&qubits) {
                Some(_) => Err(format!("{name} is given one qubit twice")),
                None => target.append(&gate, &qubits, &mut self.allowance),
            }
        })
    }

    /// The gate that `call` names, at its angles and with its modifiers.
    fn gate(&mut self, call: &Node<'a>) -> Outcome<Block> {
        let (own, allowance) = (name(call), &mut self.allowance);
        let unknown = || statement::refusal(own).unwrap_or(format!("{} is no gate", excerpt(own)));
        let known = self.gates.get(own).or(self.library.get(own)).ok_or_else(unknown)?;
        let angles = items(call, Rule::angles).map(|sum| self.scope.angle(sum));
        let angles = angles.collect::<Outcome<Vec<_>>>()?;
        if angles.len() != known.angles {
            let (own, needed, given) = (excerpt(own), known.angles, angles.len());
            return Err(format!("{own} takes {needed} angle(s), but is given {given}"));
        }
        let mut gate = known.at(&angles, allowance)?;
        for modifier in call.clone().into_inner().rev().filter(|it| it.as_rule() == Rule::modifier)
        {
            match (name(&modifier), child(&modifier, Rule::sum)) {
                ("inv", None) => gate = gate.power(-1.0, allowance)?,
                ("pow", Some(exponent)) => {
                    gate = gate.power(self.scope.number(exponent)?, allowance)?
                }
                (control @ ("ctrl" | "negctrl"), _) => {
                    for _ in 0..self.scope.count(Some(modifier))?.unwrap_or(1) {
                        gate = gate.controlled(control == "ctrl", allowance)?;
                    }
                }
                _ => return Err(format!("{} is no modifier", excerpt(modifier.as_str()))),
            }
        }
        let is_broken = |token: &Token| matches!(token, Token::Number(n) if !n.is_finite());
        match gate.circuit.gates.iter().any(|gate| gate.angle.tokens().iter().any(is_broken)) {
            true => Err(format!("{} has an angle that is not finite", excerpt(own))),
            false => Ok(gate),
        }
    }

    fn operand(&mut self, node: &Node<'a>) -> Outcome<Operand> {
        let text = excerpt(node.as_str().trim());
        if let (Some(physical), None) = (child(node, Rule::physical), &self.open) {
            let qubit: usize = physical.as_str()[1..].parse().unwrap_or(MAX_QUBITS);
            return self.widen(qubit.saturating_add(1)).map(|_| Operand::one(qubit));
        }
        let known = self.open.as_ref().map_or(&self.registers, |open| &open.qubits);
        let whole = known.get(name(node)).ok_or_else(|| format!("{text} is no qubit"))?;
        let Some(index) = self.scope.count(child(node, Rule::size))? else {
            return Ok(whole.clone());
        };
        let beyond =
            || format!("{text} is beyond the {} qubit(s) of that name", whole.qubits.len());
        whole.qubits.clone().nth(index).map(Operand::one).ok_or_else(beyond)
    }
}

fn declare<'a, T>(names: &mut HashMap<&'a str, T>, name: &'a str, meaning: T) -> Outcome<()> {
    names
        .insert(name, meaning)
        .map_or(Ok(()), |_| Err(format!("{} is declared twice", excerpt(name))))
}
