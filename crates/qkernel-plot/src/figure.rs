//! Building a figure.

use std::fmt;

use ndarray::{Array1, ArrayRef1, ArrayRef2, Axis};
use qkernel_learn::Kernel;
use qkernel_runtime::check::{at_least, same_count};

use crate::draw::{Diagram, HeatMap};
use crate::series::{AxisSettings, Point, Series};

/// A chart, a heat map, a circuit diagram or a grid of them, which is drawn as SVG.
///
/// Building never fails: a mistake is kept, and [`save`](Self::save) or [`to_svg`](Self::to_svg)
/// names it. Points that have no place on the axes (NaN, infinities, and values up to 0 on a log
/// axis) are left out, and a note in the figure counts them. Text is shown as it is given.
///
/// ```
/// use qkernel_plot::Figure;
///
/// let sizes = [10.0, 100.0, 1000.0];
/// let theory = Figure::line(sizes, sizes.map(|p| 1.0 / p));
/// let trials = Figure::points(sizes, [0.12, 0.009, 0.0011]).error_bars([0.02, 0.001, 0.0002]);
/// let figure = theory.overlay(trials).label("c = 0.1").log_x().log_y().x_label("samples");
/// assert!(figure.to_svg()?.starts_with("<svg"));
/// # Ok::<(), qkernel_plot::PlotError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Figure {
    pub(crate) content: Content,
    pub(crate) title: Option<String>,
    pub(crate) x: AxisSettings,
    pub(crate) y: AxisSettings,
}

#[derive(Clone)]
pub(crate) enum Content {
    Chart(Vec<Series>),
    HeatMap(HeatMap),
    Circuit(Diagram),
    Grid { panels: Vec<Figure>, columns: usize },
    Invalid(String),
}

impl Default for Content {
    fn default() -> Self {
        Self::Chart(Vec::new())
    }
}

impl Figure {
    /// Empty axes, to [`overlay`](Self::overlay) charts on.
    pub fn new() -> Self {
        Self::default()
    }

    /// A line through the points (xᵢ, yᵢ), in their order.
    pub fn line(x: impl IntoIterator<Item = f64>, y: impl IntoIterator<Item = f64>) -> Self {
        Self::series(x, y).restyle(|series| series.joined = true)
    }

    /// A marker at each point (xᵢ, yᵢ).
    pub fn points(x: impl IntoIterator<Item = f64>, y: impl IntoIterator<Item = f64>) -> Self {
        Self::series(x, y).markers()
    }

    /// The entries of `matrix` as colours, from its least finite entry to its greatest.
    ///
    /// Past 512 rows or columns, each cell shows the mean of a block of entries.
    pub fn heat_map(matrix: &ArrayRef2<f64>) -> Self {
        Self::of(Content::HeatMap(HeatMap::of(matrix))).x_label("column").y_label("row")
    }

    /// The shape of a kernel: k(x, x + t·d) for t from −1 to 1, at the row x = `centre` and along
    /// d = `direction`. It computes the kernel for 121 rows, which are closest together near t = 0.
    pub fn kernel_shape(
        kernel: &dyn Kernel,
        centre: &ArrayRef1<f64>,
        direction: &ArrayRef1<f64>,
    ) -> Self {
        if let Err(error) = same_count("features in the direction", centre.len(), direction.len()) {
            return Self::invalid(error);
        }
        let steps = Array1::linspace(-1.0, 1.0, 121).mapv(|s: f64| s * s.abs());
        let centre = centre.view().insert_axis(Axis(0));
        let offsets = &steps.view().insert_axis(Axis(1)) * &direction.view().insert_axis(Axis(0));
        match kernel.block(&(offsets + centre), &centre) {
            Ok(values) => Self::line(steps, values).x_label("step t").y_label("k(x, x + t·d)"),
            Err(error) => Self::invalid(error),
        }
    }

    /// `panels` side by side, in rows of `columns`.
    pub fn grid(panels: impl IntoIterator<Item = Self>, columns: usize) -> Self {
        match at_least("the number of columns of a grid", columns, 1) {
            Ok(()) => Self::of(Content::Grid { panels: panels.into_iter().collect(), columns }),
            Err(error) => Self::invalid(error),
        }
    }

    /// Adds the lines and markers of `other`. Titles, labels and ranges are this figure's where it
    /// has them, and an axis is logarithmic if either's is. Only charts can be overlaid.
    pub fn overlay(self, other: Self) -> Self {
        let content = match (self.content, other.content) {
            (Content::Chart(mut series), Content::Chart(more)) => {
                series.extend(more);
                Content::Chart(series)
            }
            (invalid @ Content::Invalid(_), _) | (_, invalid @ Content::Invalid(_)) => invalid,
            _ => Content::Invalid(
                "only lines and points can be overlaid; Figure::grid sets others side by side"
                    .into(),
            ),
        };
        let title = self.title.or(other.title);
        Self { content, title, x: self.x.or(other.x), y: self.y.or(other.y) }
    }

    /// Names everything drawn so far in the legend. Lines and markers of one name share a colour.
    pub fn label(self, label: impl fmt::Display) -> Self {
        self.restyle(|series| series.label = Some(label.to_string()))
    }

    /// Marks every point drawn so far.
    pub fn markers(self) -> Self {
        self.restyle(|series| series.marked = true)
    }

    /// Dashes every line drawn so far.
    pub fn dashed(self) -> Self {
        self.restyle(|series| series.dashed = true)
    }

    /// Draws a bar from y − error to y + error at each point of the last line or set of points.
    pub fn error_bars(mut self, errors: impl IntoIterator<Item = f64>) -> Self {
        let errors: Vec<f64> = errors.into_iter().collect();
        let points = match &mut self.content {
            Content::Chart(series) => series.last_mut().map(|last| &mut last.points[..]),
            Content::Invalid(_) => return self,
            _ => None,
        };
        let points = points.unwrap_or_default();
        if let Err(error) = same_count("error bars, one for each point", points.len(), errors.len())
        {
            return Self::invalid(error);
        }
        points.iter_mut().zip(errors).for_each(|(point, error)| point.error = error.abs());
        self
    }

    /// Sets the title.
    pub fn title(mut self, title: impl fmt::Display) -> Self {
        self.title = Some(title.to_string());
        self
    }

    /// Sets the label of the horizontal axis.
    pub fn x_label(mut self, label: impl fmt::Display) -> Self {
        self.x.label = Some(label.to_string());
        self
    }

    /// Sets the label of the vertical axis.
    pub fn y_label(mut self, label: impl fmt::Display) -> Self {
        self.y.label = Some(label.to_string());
        self
    }

    /// Makes a chart's horizontal axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.log = true;
        self
    }

    /// Makes a chart's vertical axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.log = true;
        self
    }

    /// Makes both axes of a chart linear.
    pub fn linear(mut self) -> Self {
        (self.x.log, self.y.log) = (false, false);
        self
    }

    /// Shows a chart from `low` to `high` horizontally, and cuts off the rest.
    pub fn x_range(mut self, low: f64, high: f64) -> Self {
        self.x.range = Some((low, high));
        self
    }

    /// Shows a chart from `low` to `high` vertically, and cuts off the rest.
    pub fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y.range = Some((low, high));
        self
    }

    pub(crate) fn of(content: Content) -> Self {
        Self { content, ..Self::default() }
    }

    pub(crate) fn invalid(cause: impl fmt::Display) -> Self {
        Self::of(Content::Invalid(cause.to_string()))
    }

    fn series(x: impl IntoIterator<Item = f64>, y: impl IntoIterator<Item = f64>) -> Self {
        let (x, y) = (Vec::from_iter(x), Vec::from_iter(y));
        if let Err(error) = same_count("values of y, one for each x", x.len(), y.len()) {
            return Self::invalid(error);
        }
        let points = x.into_iter().zip(y).map(|(x, y)| Point { x, y, error: 0.0 }).collect();
        Self::of(Content::Chart(vec![Series { points, ..Series::default() }]))
    }

    fn restyle(mut self, change: impl FnMut(&mut Series)) -> Self {
        if let Content::Chart(series) = &mut self.content {
            series.iter_mut().for_each(change);
        }
        self
    }
}

/// Overlays all the figures.
impl FromIterator<Self> for Figure {
    fn from_iter<I: IntoIterator<Item = Self>>(figures: I) -> Self {
        figures.into_iter().reduce(Self::overlay).unwrap_or_default()
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(title) = &self.title {
            write!(f, "{title}: ")?;
        }
        match &self.content {
            Content::Chart(series) => write!(f, "a chart of {} series", series.len()),
            Content::HeatMap(_) => write!(f, "a heat map"),
            Content::Circuit(_) => write!(f, "a circuit diagram"),
            Content::Grid { panels, .. } => write!(f, "a grid of {} panels", panels.len()),
            Content::Invalid(cause) => write!(f, "cannot be drawn: {cause}"),
        }
    }
}

impl fmt::Debug for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Figure({self})")
    }
}
