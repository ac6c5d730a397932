//! A figure as SVG, as HTML and as numbers.

use std::path::Path;

use ndarray::Array2;
use qkernel_data::{Dataset, Labels, Table, write_table};

use crate::draw::{self, data_url};
use crate::error::{PlotError, Result};
use crate::figure::{Content, Figure};
use crate::notebook::escaped;

impl Figure {
    /// The figure as an SVG document, which needs no other file. Equal figures give equal text.
    ///
    /// Fails if a step in building it was wrong, such as lists of unequal length or an empty range.
    pub fn to_svg(&self) -> Result<String> {
        Ok(draw::figure(self)?.into_document())
    }

    /// The figure as an HTML `<img>` element that holds its SVG. It fails as `to_svg` does.
    pub fn to_html(&self) -> Result<String> {
        let source = data_url("image/svg+xml", self.to_svg()?.as_bytes());
        let description = escaped(&self.to_string());
        Ok(format!(r#"<img style="max-width:100%" alt="{description}" src="{source}">"#))
    }

    /// Writes the SVG to `path`, whole or not at all.
    ///
    /// Fails as [`to_svg`](Self::to_svg) does, if the name does not end in `.svg`, or if the file
    /// cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            return Err(PlotError::Format(path.into()));
        }
        let svg = self.to_svg()?;
        qkernel_runtime::write_atomically(path, |file| file.write_all(svg.as_bytes()))
            .map_err(|cause| PlotError::Io { path: path.into(), cause })
    }

    /// Writes the finite points of every chart as CSV or TSV, in the columns `x`, `y`, `error` and
    /// `series`. A series is named by its titles, its label and `line` or `points`.
    ///
    /// Fails if there are no such points, or the file cannot be written.
    pub fn save_numbers(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut rows = Vec::new();
        self.gather_numbers("", &mut rows)?;
        rows.retain(|(numbers, _)| numbers.iter().all(|number| number.is_finite()));
        if rows.is_empty() {
            return Err(PlotError::Invalid("it has no points whose numbers could be saved".into()));
        }
        let (numbers, names): (Vec<[f64; 3]>, Vec<String>) = rows.into_iter().unzip();
        let data = Dataset::new(Array2::from(numbers), Labels::from_iter(names))?;
        Ok(write_table(path, &Table::new(data, ["x", "y", "error"], "series"))?)
    }

    fn gather_numbers(&self, titles: &str, rows: &mut Vec<([f64; 3], String)>) -> Result<()> {
        let prefix =
            |name: &Option<String>| name.as_ref().map_or(String::new(), |n| n.clone() + " / ");
        let titles = titles.to_owned() + &prefix(&self.title);
        match &self.content {
            Content::Chart(all) => all.iter().for_each(|series| {
                let kind = if series.joined { "line" } else { "points" };
                let name = format!("{titles}{}{kind}", prefix(&series.label));
                rows.extend(series.points.iter().map(|p| ([p.x, p.y, p.error], name.clone())));
            }),
            Content::Grid { panels, .. } => {
                panels.iter().try_for_each(|panel| panel.gather_numbers(&titles, rows))?;
            }
            Content::Invalid(cause) => return Err(PlotError::Invalid(cause.clone())),
            Content::HeatMap(_) | Content::Circuit(_) => {}
        }
        Ok(())
    }
}
