//! Text and paths at pixel positions, and finished drawings.

use kuva::backend::svg::SvgBackend;
use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

pub(super) const INK: &str = "#222222";
pub(super) const TITLE_HEIGHT: f64 = 30.0;

/// A pixel position, from the top left.
pub(super) type Position = (f64, f64);

/// `text` as kuva must be given it to show it unchanged: `$` would start a formula, and XML has no
/// way to write most control characters.
pub(super) fn literal(text: &str) -> String {
    let unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(unwritable, " ").replace('$', "\\$")
}

/// A width that the text stays within in common fonts.
pub(super) fn text_width(text: &str, size: u32) -> f64 {
    let ems = text.chars().map(|c| if c >= '\u{2e80}' { 1.0 } else { 0.6 });
    (ems.sum::<f64>() * f64::from(size)).ceil()
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub fill: Option<&'static str>,
    pub dashed: bool,
}

impl Pen {
    pub const fn new(colour: &'static str, width: f64) -> Self {
        Self { colour, width, fill: None, dashed: false }
    }

    pub const fn filled(self, fill: &'static str) -> Self {
        Self { fill: Some(fill), ..self }
    }
}

pub(super) struct Canvas {
    pub scene: Scene,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { scene: Scene::new(width, height).with_background(None) }
    }

    pub fn text(&mut self, text: &str, (x, y): Position, size: u32, anchor: TextAnchor) {
        if text.is_empty() {
            return;
        }
        let content = literal(text);
        let (rotate, bold, color) = (None, false, None);
        self.scene.add(Primitive::Text { x, y, content, size, anchor, rotate, bold, color });
    }

    /// Draws SVG path data.
    pub fn path(&mut self, d: String, pen: Pen) {
        if !d.is_empty() {
            self.scene.add(Primitive::Path(Box::new(PathData {
                d,
                fill: pen.fill.map(Into::into),
                stroke: pen.colour.into(),
                stroke_width: pen.width,
                opacity: None,
                stroke_dasharray: pen.dashed.then(|| "6 4".into()),
            })));
        }
    }

    pub fn finish(self) -> Drawing {
        let markup = SvgBackend::new().render_scene(&self.scene);
        Drawing { markup, width: self.scene.width, height: self.scene.height }
    }
}

/// Path data: a move to `position`, and then `shape`.
pub(super) fn at((x, y): Position, shape: &str) -> String {
    format!("M{x:.1} {y:.1}{shape}")
}

/// SVG elements, and the room that they take.
#[derive(Default)]
pub(crate) struct Drawing {
    pub(super) markup: String,
    pub(super) width: f64,
    pub(super) height: f64,
}

impl Drawing {
    /// Adds `part`, growing to hold it.
    pub(super) fn place(&mut self, part: &Self, left: f64, top: f64) {
        self.markup += &format!("\n<g transform=\"translate({left} {top})\">{}</g>", part.markup);
        self.width = self.width.max(left + part.width);
        self.height = self.height.max(top + part.height);
    }

    pub(crate) fn into_document(self) -> String {
        let (width, height) = (self.width.max(1.0), self.height.max(1.0));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" fill=\"{INK}\" stroke-linejoin=\"round\">\
             <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}\n</svg>\n",
            self.markup
        )
    }
}
