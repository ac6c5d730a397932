//! Lines, markers, error bars and their legend.

use std::collections::HashMap;

use kuva::render::render::{Primitive, TextAnchor};

use super::canvas::{Canvas, Drawing, Pen, Position, at, text_width};
use super::frame::{Frame, TICK_SIZE};
use super::scale::{Scale, coordinate};
use crate::error::Result;
use crate::figure::Figure;
use crate::series::{AxisSettings, Point, Series};

const AXES_PIXELS: (f64, f64) = (330.0, 250.0);
const LEGEND_ROW_PIXELS: f64 = 18.0;

/// Okabe and Ito's colours, which stay apart in every common kind of colour blindness. Their
/// yellow is too faint on white.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

/// A circle, a square, a triangle, a diamond and a fallen triangle, about their centres.
const MARKERS: [&str; 5] = [
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.6l4.2 7.4h-8.4z",
    "m0-4.6l4.2 4.6l-4.2 4.6l-4.2-4.6z",
    "m0 4.6l4.2-7.4h-8.4z",
];

pub(super) fn draw(all: &[Series], figure: &Figure) -> Result<Drawing> {
    let placed = |point: &&Point| {
        coordinate(point.x, figure.x.log).and(coordinate(point.y, figure.y.log)).is_some()
    };
    let points = || all.iter().flat_map(|series| &series.points);
    let x = Scale::fit(&figure.x, points().filter(placed).map(|point| point.x))?;
    let heights = points().filter(placed).flat_map(|p| [p.y - p.error, p.y, p.y + p.error]);
    let y = Scale::fit(&figure.y, heights)?;

    let groups = groups(all);
    let widest = all.iter().flat_map(|series| &series.label).map(|l| text_width(l, TICK_SIZE));
    let aside = widest.reduce(f64::max).map_or(0.0, |widest| widest + 36.0);
    let (frame, mut canvas) = Frame::draw(figure, [&x, &y], AXES_PIXELS, aside);

    // Pages merge the ids of their figures, so an id must say all that it stands for.
    let Frame { left, top, width, height } = frame;
    let id = format!("axes-{left}-{top}");
    canvas.scene.defs.push(format!(
        "<clipPath id=\"{id}\">\
         <rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\"/></clipPath>"
    ));
    canvas.scene.add(Primitive::ClipStart { x: left, y: top, width, height, id });
    for (index, group) in groups.iter().enumerate() {
        for series in group {
            let position = |px, py| Some(frame.position(x.share(px)?, y.share(py)?));
            let positions: Vec<_> = series.points.iter().map(|p| position(p.x, p.y)).collect();
            let bars =
                series.points.iter().filter(|p| p.error > 0.0 && placed(p)).filter_map(|p| {
                    let high = position(p.x, p.y + p.error)?;
                    let low =
                        position(p.x, p.y - p.error).map_or(frame.bottom() + 5.0, |low| low.1);
                    Some(at(high, &format!("m-3 0h6m-3 0V{low:.1}m-3 0h6")))
                });
            canvas.path(bars.collect(), Pen::new(COLOURS[index % COLOURS.len()], 1.0));
            draw_series(&mut canvas, series, index, &positions, &positions);
        }
    }
    canvas.scene.add(Primitive::ClipEnd);
    draw_legend(&mut canvas, &groups, &frame);

    // A range cuts off finite values on request, so those need no note.
    let lost = |value: f64, axis: &AxisSettings| {
        coordinate(value, axis.log).is_none() && !(axis.range.is_some() && value.is_finite())
    };
    let left_out = points().filter(|p| lost(p.x, &figure.x) || lost(p.y, &figure.y)).count();
    let total = points().count();
    if left_out > 0 {
        let note = format!("{left_out} of {total} points have no place on these axes");
        canvas.scene.height += 14.0;
        canvas.text(&note, (left, frame.bottom() + 55.0), 10, TextAnchor::Start);
    }
    Ok(canvas.finish())
}

/// The series that share a label, and so a colour, in the order of their first appearance.
fn groups(all: &[Series]) -> Vec<Vec<&Series>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for series in all {
        let next = groups.len();
        let place =
            series.label.as_ref().map_or(next, |label| *places.entry(label).or_insert(next));
        groups.resize_with(next.max(place + 1), Vec::new);
        groups[place].push(series);
    }
    groups
}

/// Draws in the style of `series` and of the group at `index`. A `None` breaks the line.
fn draw_series(
    canvas: &mut Canvas,
    series: &Series,
    index: usize,
    line: &[Option<Position>],
    marks: &[Option<Position>],
) {
    let colour = COLOURS[index % COLOURS.len()];
    let mut marked = if series.marked { marks.to_vec() } else { Vec::new() };
    if series.joined {
        let mut path = String::new();
        for run in line.split(Option::is_none).filter(|run| !run.is_empty()) {
            let corners = thinned(run);
            if corners.iter().all(|&corner| corner == corners[0]) && !series.marked {
                marked.push(run[0]);
            }
            for (index, (x, y)) in corners.into_iter().enumerate() {
                path += &format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' });
            }
        }
        // Once the colours repeat, dashes tell the lines apart.
        let dashed = series.dashed || index >= COLOURS.len();
        canvas.path(path, Pen { dashed, ..Pen::new(colour, 1.8) });
    }
    let markers = marked.into_iter().flatten().map(|p| at(p, MARKERS[index % MARKERS.len()]));
    canvas.path(markers.collect(), Pen::new("white", 0.6).filled(colour));
}

/// The line without the points that lie within a pixel of the one kept before them.
fn thinned(run: &[Option<Position>]) -> Vec<Position> {
    let mut corners: Vec<Position> = run.iter().flatten().copied().collect();
    let last = corners.pop();
    corners.dedup_by(|next, kept| (next.0 - kept.0).abs().max((next.1 - kept.1).abs()) < 1.0);
    corners.extend(last);
    corners
}

fn draw_legend(canvas: &mut Canvas, groups: &[Vec<&Series>], frame: &Frame) {
    let (left, mut y) = (frame.right() + 12.0, frame.top + LEGEND_ROW_PIXELS / 2.0);
    for (index, group) in groups.iter().enumerate() {
        let Some(label) = &group[0].label else { continue };
        let (line, mark) = ([Some((left, y)), Some((left + 22.0, y))], [Some((left + 11.0, y))]);
        group.iter().for_each(|series| draw_series(canvas, series, index, &line, &mark));
        canvas.text(label, (left + 28.0, y + 4.0), TICK_SIZE, TextAnchor::Start);
        y += LEGEND_ROW_PIXELS;
    }
    canvas.scene.height = canvas.scene.height.max(y);
}
