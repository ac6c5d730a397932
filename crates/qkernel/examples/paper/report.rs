//! The output folder: figures, their numbers, tables, and one page that holds them all.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use qkernel::prelude::*;

use crate::Result;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>The paper, reproduced with qkernel</title>
<style>
body { font: 16px/1.5 sans-serif; color: #222; max-width: 75em; margin: 2em auto; padding: 0 1em }
p { max-width: 50em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em .8em; text-align: right; border-bottom: 1px solid #ddd }
</style>
<h1>Bandwidth Enables Generalization in Quantum Kernel Models</h1>
<p>The paper by Canatar, Peters, Pehlevan, Wild and Shaydulin (TMLR 2023), reproduced with qkernel.
Fashion-MNIST is by Xiao, Rasul and Vollgraf (2017), Kuzushiji-MNIST by Clanuwat et al. (2018), and
PLAsTiCC by the PLAsTiCC team (2018), with the features of Peters et al. (2021).</p>
"#;

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
pub fn say(line: impl Display) -> Result {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

pub struct Report {
    folder: PathBuf,
    html: String,
}

impl Report {
    pub fn new(folder: &Path, description: &str) -> Result<Self> {
        std::fs::create_dir_all(folder)
            .map_err(|cause| format!("cannot make the folder {}: {cause}", folder.display()))?;
        let mut report = Self { folder: folder.into(), html: HEAD.into() };
        report.text(description);
        say(description)?;
        Ok(report)
    }

    pub fn heading(&mut self, heading: impl Display) -> Result {
        self.html += &format!("<h2>{heading}</h2>\n");
        say(format!("\n{heading}"))
    }

    /// Adds a paragraph of this program's own words, which are HTML.
    pub fn text(&mut self, html: &str) {
        self.html += &format!("<p>{html}</p>\n");
    }

    /// Adds a figure, and writes `name.svg` and `name.csv`.
    pub fn figure(&mut self, name: &str, figure: &Figure) -> Result {
        figure.save(self.folder.join(format!("{name}.svg")))?;
        figure.save_numbers(self.folder.join(format!("{name}.csv")))?;
        self.html += &figure.to_html()?;
        self.text(&format!(r#"<a href="{name}.svg">SVG</a>, <a href="{name}.csv">numbers</a>"#));
        Ok(())
    }

    /// Adds a table, prints it, and writes `name.txt`.
    pub fn table(&mut self, name: &str, table: &impl NotebookDisplay) -> Result {
        self.html += &table.notebook_html();
        self.write(&format!("{name}.txt"), &format!("{table}\n"))?;
        say(table)
    }

    pub fn write(&self, name: &str, text: &str) -> Result {
        let path = self.folder.join(name);
        qkernel_runtime::write_atomically(&path, |file| file.write_all(text.as_bytes()))
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()).into())
    }

    pub fn page(&self) -> PathBuf {
        self.folder.join("report.html")
    }

    pub fn save(&self) -> Result {
        self.write("report.html", &self.html)
    }
}

/// Overlays what `draw` makes of each bandwidth.
pub fn by_bandwidth(
    bandwidths: &[f64],
    mut draw: impl FnMut(f64) -> Result<Figure>,
) -> Result<Figure> {
    bandwidths.iter().map(|&c| Ok(draw(c)?.label(format!("c = {c}")))).collect()
}
