//! A matrix as an image inside the SVG, whose size does not grow with the matrix.

use kuva::plot::ColorMap;
use kuva::render::render::TextAnchor;
use ndarray::{Array2, ArrayRef2, s};

use super::canvas::{Drawing, INK, Pen, at};
use super::data_url;
use super::frame::{Frame, TICK_SIZE};
use super::scale::{Scale, coordinate};
use crate::figure::Figure;

const MOST_CELLS: usize = 512;
const SIDE_PIXELS: f64 = 300.0;
/// Shades run from 0 to this. The one above it is for entries that are not finite.
const BRIGHTEST: u8 = 254;

#[derive(Clone)]
pub(crate) struct HeatMap {
    shape: (usize, usize),
    shades: Array2<u8>,
    colours: Scale,
}

impl HeatMap {
    pub fn of(matrix: &ArrayRef2<f64>) -> Self {
        let (rows, columns) = matrix.dim();
        let cells = (rows.min(MOST_CELLS), columns.min(MOST_CELLS));
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        let part = |cell, cells, count| cell * count / cells..(cell + 1) * count / cells;
        let means = Array2::from_shape_fn(cells, |(i, j)| {
            let block = matrix.slice(s![part(i, cells.0, rows), part(j, cells.1, columns)]);
            let weight = 1.0 / block.len() as f64;
            block.fold(0.0, |mean, &entry| {
                let Some(entry) = coordinate(entry, false) else { return f64::NAN };
                (low, high) = (low.min(entry), high.max(entry));
                mean + weight * entry
            })
        });
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let colours = Scale::spanning(low, high, false);
        let shade = |share: f64| (share.clamp(0.0, 1.0) * f64::from(BRIGHTEST)).round() as u8;
        let shades = means.mapv(|mean| colours.share(mean).map_or(BRIGHTEST + 1, shade));
        Self { shape: (rows, columns), shades, colours }
    }

    pub(super) fn draw(&self, figure: &Figure) -> Drawing {
        let (x, y) = (Scale::indices(self.shape.1, false), Scale::indices(self.shape.0, true));
        let aside = 30.0 + self.colours.widest_label(TICK_SIZE);
        let (frame, mut canvas) = Frame::draw(figure, [&x, &y], (SIDE_PIXELS, SIDE_PIXELS), aside);
        let bar = Frame { left: frame.right() + 14.0, width: 12.0, ..frame };
        for tick in self.colours.ticks() {
            let (x, y) = bar.position(1.0, self.colours.share_of_tick(tick));
            canvas.path(at((x, y), "h4"), Pen::new(INK, 1.0));
            let label = self.colours.tick_label(tick);
            canvas.text(&label, (x + 7.0, y + 4.0), TICK_SIZE, TextAnchor::Start);
        }
        let mut drawing = canvas.finish();
        if !self.shades.is_empty() {
            drawing.markup += &image(&self.shades, &frame);
        }
        let ramp = Array2::from_shape_fn((BRIGHTEST as usize + 1, 1), |(i, _)| BRIGHTEST - i as u8);
        drawing.markup += &image(&ramp, &bar);
        drawing
    }
}

/// An SVG element that fills `frame` with `shades`, in viridis.
fn image(shades: &Array2<u8>, frame: &Frame) -> String {
    // Viewers blur an image that they enlarge, so small ones are enlarged here.
    let zoom = |cells: usize, pixels: f64| (2 * pixels as usize / cells).max(1);
    let (down, across) = (zoom(shades.nrows(), frame.height), zoom(shades.ncols(), frame.width));
    let (rows, columns) = (shades.nrows() * down, shades.ncols() * across);
    let pixels: Vec<u8> =
        (0..rows).flat_map(|i| (0..columns).map(move |j| shades[[i / down, j / across]])).collect();
    let viridis = |shade| ColorMap::Viridis.map_rgb(f64::from(shade) / f64::from(BRIGHTEST));
    let colours = (0..=BRIGHTEST).filter_map(viridis).flat_map(<[u8; 3]>::from);

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, columns as u32, rows as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(colours.chain([0xbb; 3]).collect::<Vec<_>>());
    (encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)))
        .expect("an image that is not empty can be written to memory");
    let Frame { left, top, width, height } = frame;
    format!(
        "<image x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" \
         preserveAspectRatio=\"none\" xlink:href=\"{}\"/>",
        data_url("image/png", &png)
    )
}
