//! A circuit as wires and gates.

use kuva::render::render::TextAnchor;
use qkernel_sim::{Angle, Circuit, Gate};

use super::canvas::{Canvas, Drawing, INK, Pen, at, text_width};

const MOST_WIRES: usize = 32;
const MOST_COLUMNS: usize = 40;
/// A longer formula is cut short.
const MOST_CHARACTERS: usize = 32;
const PITCH: f64 = 40.0;
const GAP: f64 = 10.0;
const WIRE: Pen = Pen::new(INK, 1.0);

/// The gates that are shown, each as far left as it can stand.
#[derive(Clone)]
pub(crate) struct Diagram {
    wires: usize,
    columns: Vec<Vec<Gate>>,
    note: Option<String>,
}

impl Diagram {
    pub fn of(circuit: &Circuit) -> Self {
        let (qubits, gates) = (circuit.qubits(), circuit.gates().len());
        let wires = qubits.min(MOST_WIRES);
        let mut first_free = vec![0; wires];
        let mut columns: Vec<Vec<Gate>> = Vec::new();
        for gate in circuit.gates() {
            let (low, high) = ends(gate);
            let Some(crossed) = first_free.get_mut(low..=high.min(MOST_WIRES)) else { continue };
            let column = crossed.iter().copied().max().unwrap_or(0);
            crossed.fill(column + 1);
            if column < MOST_COLUMNS {
                columns.resize_with(columns.len().max(column + 1), Vec::new);
                columns[column].push(gate.clone());
            }
        }
        let shown: usize = columns.iter().map(Vec::len).sum();
        let note = (shown < gates || wires < qubits)
            .then(|| format!("showing {shown} of {gates} gates, on {wires} of {qubits} qubits"));
        Self { wires, columns, note }
    }

    pub(super) fn draw(&self) -> Drawing {
        let width_of = |gates: &Vec<Gate>| gates.iter().map(box_width).fold(0.0, f64::max) + GAP;
        let start = 44.0;
        let length = self.columns.iter().map(width_of).sum::<f64>() + 2.0 * GAP;
        let note = self.note.as_deref().unwrap_or_default();
        let width = start + length.max(text_width(note, 11)) + GAP;
        let bottom = level(self.wires);
        let mut canvas = Canvas::new(width, if note.is_empty() { bottom - 14.0 } else { bottom });
        canvas.text(note, (start, bottom - 8.0), 11, TextAnchor::Start);
        for wire in 0..self.wires {
            canvas.text(&format!("q{wire}"), (start - 8.0, level(wire) + 4.0), 12, TextAnchor::End);
            canvas.path(at((start, level(wire)), &format!("h{length}")), WIRE);
        }
        let mut left = start + GAP;
        for gates in &self.columns {
            let width = width_of(gates);
            gates.iter().for_each(|gate| draw_gate(&mut canvas, gate, left + width / 2.0));
            left += width;
        }
        canvas.finish()
    }
}

fn level(wire: usize) -> f64 {
    26.0 + PITCH * wire as f64
}

/// The lowest and the highest of the gate's qubits.
fn ends(gate: &Gate) -> (usize, usize) {
    let qubits = || gate.qubits().iter().copied();
    (qubits().min().unwrap_or(0), qubits().max().unwrap_or(0))
}

fn angle_text(angle: &Angle) -> String {
    let text = format!("{angle:.3}").replace('-', "−").replace('*', "·");
    let cut = text.char_indices().nth(MOST_CHARACTERS);
    cut.map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// What the box on one of a gate's qubits says: a name, and the angle or that qubit's weight.
fn caption(gate: &Gate, operand: usize) -> (String, String) {
    let angle = gate.symbolic_angle().map(angle_text).unwrap_or_default();
    let name = match gate.name() {
        "cp" => "P".into(),
        "sdg" => "S†".into(),
        "sx" => "√X".into(),
        "unitary" => "U".into(),
        "heisenberg" => "Heis".into(),
        "rzz_all_pairs" => format!("Rzz all ({angle})"),
        name => name[..1].to_uppercase() + &name[1..],
    };
    (name, gate.weights().get(operand).map_or(angle, angle_text))
}

fn box_width(gate: &Gate) -> f64 {
    let captions = (0..gate.qubits().len()).map(|operand| caption(gate, operand));
    let widths = captions.map(|(name, angle)| text_width(&name, 12).max(text_width(&angle, 10)));
    widths.fold(22.0, f64::max) + 8.0
}

fn draw_gate(canvas: &mut Canvas, gate: &Gate, x: f64) {
    let (low, high) = ends(gate);
    if low < high {
        canvas.path(at((x, level(low)), &format!("V{}", level(high))), WIRE);
    }
    for (operand, &qubit) in gate.qubits().iter().enumerate() {
        let centre = (x, level(qubit));
        let (shape, fill) = match (gate.name(), operand) {
            ("cx" | "cp", 0) | ("cz", _) => ("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z", INK),
            ("cx", _) => ("m-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18m-9-9v18", "white"),
            ("swap", _) => ("m-6-6l12 12m0-12l-12 12", "none"),
            _ => {
                draw_box(canvas, gate, operand, centre);
                continue;
            }
        };
        canvas.path(at(centre, shape), WIRE.filled(fill));
    }
}

fn draw_box(canvas: &mut Canvas, gate: &Gate, operand: usize, (x, y): (f64, f64)) {
    let (width, (name, angle)) = (box_width(gate), caption(gate, operand));
    let fill = if gate.qubits().len() == 1 { "#d6ebf8" } else { "#fbe7c0" };
    let outline = format!("h{width}v30h-{width}z");
    canvas.path(at((x - width / 2.0, y - 15.0), &outline), WIRE.filled(fill));
    let baseline = if angle.is_empty() { 4.0 } else { -2.0 };
    canvas.text(&name, (x, y + baseline), 12, TextAnchor::Middle);
    canvas.text(&angle, (x, y + 10.0), 10, TextAnchor::Middle);
}
