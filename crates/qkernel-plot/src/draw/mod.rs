//! Turning a figure into SVG.
//!
//! kuva draws the axes and writes the markup. It sees only linear axes counted in ticks, since its
//! own log axes end at 10⁻¹⁰, far above many of our eigenvalues and errors.

mod canvas;
mod chart;
mod circuit;
mod frame;
mod heat_map;
mod scale;

use base64::prelude::{BASE64_STANDARD, Engine};
use kuva::render::render::TextAnchor;

use crate::error::{PlotError, Result};
use crate::figure::{Content, Figure};
use canvas::{Canvas, Drawing, TITLE_HEIGHT};
pub(crate) use circuit::Diagram;
pub(crate) use heat_map::HeatMap;

pub(crate) fn figure(figure: &Figure) -> Result<Drawing> {
    match &figure.content {
        Content::Chart(series) => chart::draw(series, figure),
        Content::HeatMap(map) => Ok(map.draw(figure)),
        Content::Circuit(diagram) => Ok(titled(diagram.draw(), figure)),
        Content::Grid { panels, columns } => Ok(titled(grid(panels, *columns)?, figure)),
        Content::Invalid(cause) => Err(PlotError::Invalid(cause.clone())),
    }
}

fn grid(panels: &[Figure], columns: usize) -> Result<Drawing> {
    let panels = panels.iter().map(figure).collect::<Result<Vec<_>>>()?;
    let width_of = |column| panels.iter().skip(column).step_by(columns).map(|panel| panel.width);
    let widths: Vec<f64> =
        (0..columns.min(panels.len())).map(|column| width_of(column).fold(0.0, f64::max)).collect();
    let mut whole = Drawing::default();
    for row in panels.chunks(columns) {
        let (mut left, top) = (0.0, whole.height);
        for (panel, width) in row.iter().zip(&widths) {
            whole.place(panel, left, top);
            left += width;
        }
    }
    Ok(whole)
}

fn titled(drawing: Drawing, figure: &Figure) -> Drawing {
    let Some(title) = &figure.title else { return drawing };
    let width = drawing.width.max(canvas::text_width(title, 15) + 20.0);
    let mut heading = Canvas::new(width, TITLE_HEIGHT);
    heading.text(title, (width / 2.0, 21.0), 15, TextAnchor::Middle);
    let mut whole = heading.finish();
    whole.place(&drawing, 0.0, TITLE_HEIGHT);
    whole
}

pub(crate) fn data_url(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}
