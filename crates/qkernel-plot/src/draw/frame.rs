//! The axes, with their labels and title.

use std::sync::Arc;

use kuva::render::axis::{add_axes_and_grid, add_labels_and_title};
use kuva::render::layout::{ComputedLayout, Layout, TickFormat};
use kuva::render::render::TextAnchor;
use kuva::render::theme::Theme;

use super::canvas::{Canvas, INK, Pen, Position, TITLE_HEIGHT, at, literal, text_width};
use super::scale::Scale;
use crate::figure::Figure;

/// Font sizes, in pixels.
pub(super) const TICK_SIZE: u32 = 12;
const LABEL_SIZE: u32 = 13;

/// The rectangle that holds the data.
pub(super) struct Frame {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Frame {
    /// Draws axes of this size, on a canvas with `aside` more pixels on their right.
    pub fn draw(
        figure: &Figure,
        [x, y]: [&Scale; 2],
        (width, height): (f64, f64),
        aside: f64,
    ) -> (Self, Canvas) {
        let left = 36.0 + y.widest_label(TICK_SIZE).max(24.0);
        let top = if figure.title.is_some() { TITLE_HEIGHT } else { 12.0 };
        let frame = Self { left, top, width, height };
        let title = figure.title.as_deref().unwrap_or_default();
        let title_width = text_width(title, 14);
        let title_centre = (left + width / 2.0).max(title_width / 2.0);
        let right = (aside + 16.0).max(title_centre + title_width / 2.0 - frame.right()).ceil();
        let bottom = 48.0;
        let mut canvas = Canvas::new(frame.right() + right, frame.bottom() + bottom);

        let format = |scale: &Scale| {
            let scale = scale.clone();
            TickFormat::Custom(Arc::new(move |tick| scale.tick_label(tick)))
        };
        let mut layout = Layout::new((x.low, x.high), (y.low, y.high))
            .with_width(canvas.scene.width)
            .with_height(canvas.scene.height)
            .with_force_margins(left, right)
            .with_force_margins_y(top, bottom)
            .with_x_axis_min(x.low)
            .with_x_axis_max(x.high)
            .with_y_axis_min(y.low)
            .with_y_axis_max(y.high)
            .with_x_tick_step(1.0)
            .with_y_tick_step(1.0)
            .with_x_tick_format(format(x))
            .with_y_tick_format(format(y))
            .with_tick_size(TICK_SIZE)
            .with_label_size(LABEL_SIZE)
            .with_theme(Theme { grid_color: "#e8e8e8".into(), ..Theme::light() });
        layout.x_label = figure.x.label.as_deref().map(literal);
        layout.y_label = figure.y.label.as_deref().map(literal);
        let computed = ComputedLayout::from_layout(&layout);
        add_axes_and_grid(&mut canvas.scene, &computed, &layout);
        add_labels_and_title(&mut canvas.scene, &computed, &layout);
        frame.draw_minor_ticks(&mut canvas, x, y);
        canvas.text(title, (title_centre, top - 10.0), 14, TextAnchor::Middle);
        (frame, canvas)
    }

    fn draw_minor_ticks(&self, canvas: &mut Canvas, x: &Scale, y: &Scale) {
        let mut path = String::new();
        for (share, label) in x.minor_ticks() {
            let (x, y) = self.position(share, 0.0);
            path += &at((x, y), "v3");
            canvas.text(&label, (x, y + 17.0), TICK_SIZE, TextAnchor::Middle);
        }
        for (share, label) in y.minor_ticks() {
            let (x, y) = self.position(0.0, share);
            path += &at((x, y), "h-3");
            canvas.text(&label, (x - 8.0, y + 4.0), TICK_SIZE, TextAnchor::End);
        }
        canvas.path(path, Pen::new(INK, 0.6));
    }

    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    /// The position at these shares of the axes.
    pub fn position(&self, along: f64, up: f64) -> Position {
        (self.left + along * self.width, self.bottom() - up * self.height)
    }
}
