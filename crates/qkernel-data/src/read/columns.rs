//! Which columns of a file become features, and which the label.

use std::collections::{HashMap, HashSet};

use super::Reader;
use super::fault::{Fault, Outcome, quoted};
use super::text::value::tidy;
use crate::error::listing;

/// Each column costs a name, so an absurd header is refused before they are made.
pub(super) const MAX_COLUMNS: usize = 1 << 20;

/// The columns of a file. One that is neither a feature nor the label is left out.
pub(super) struct Columns {
    pub names: Vec<String>,
    /// Whether the names come from a header. If not they are "1", "2" and so on.
    pub named: bool,
    /// The file's column for each column of the matrix.
    pub features: Vec<usize>,
    pub label: Option<usize>,
    /// The columns that have no name and must have no values.
    pub blank: Vec<usize>,
}

impl Columns {
    pub fn numbered(width: usize) -> Outcome<Self> {
        if width > MAX_COLUMNS {
            let problem = format!("it has {width} columns; a table may have {MAX_COLUMNS}");
            return Err(Fault::new(problem));
        }
        let names = (1..=width).map(|number| number.to_string()).collect();
        Ok(Self { names, named: false, features: (0..width).collect(), label: None, blank: vec![] })
    }

    /// Sets the label apart, and applies the reader's choice of columns.
    pub fn choose(mut self, reader: &Reader, label: Option<&str>) -> Outcome<Self> {
        if label.is_some() || reader.chooses_columns() {
            let index = Index::new(&self.names, self.named);
            let (mut listed, mut order) = (HashSet::new(), Vec::new());
            for name in reader.columns.as_ref().unwrap_or(&reader.ignored) {
                order.push(index.find(name)?);
                if !listed.insert(order[order.len() - 1]) && reader.columns.is_some() {
                    return Err(Fault::new(format!("column {} is asked for twice", quoted(name))));
                }
            }
            self.label = label.map(|name| index.find(name)).transpose()?;
            let label_is_listed = self.label.is_some_and(|column| !listed.insert(column));
            self.blank.retain(|column| !listed.contains(column));
            if reader.columns.is_none() {
                self.features.retain(|column| !listed.contains(column));
            } else if label_is_listed {
                let name = quoted(label.unwrap_or_default());
                return Err(Fault::new(format!("column {name} is both a feature and the label")));
            } else {
                self.features = order;
            }
            // Another file will be matched to these names, so each must mean one column.
            self.feature_names().try_for_each(|name| index.find(name).map(drop))?;
        }
        match self.features.len() {
            0 => Err(Fault::new("it has no column of features")),
            _ => Ok(self),
        }
    }

    pub fn feature_names(&self) -> impl Iterator<Item = &String> {
        self.features.iter().map(|&column| &self.names[column])
    }
}

/// Finds columns by their exact name or, failing that, in any letter case.
struct Index<'a> {
    names: &'a [String],
    named: bool,
    exact: HashMap<&'a str, Vec<usize>>,
    lowercase: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(names: &'a [String], named: bool) -> Self {
        let mut index = Self { names, named, exact: HashMap::new(), lowercase: HashMap::new() };
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            index.exact.entry(name).or_default().push(column);
            index.lowercase.entry(name.to_lowercase()).or_default().push(column);
        }
        index
    }

    fn find(&self, name: &str) -> Outcome<usize> {
        let name = tidy(name);
        let found = self.exact.get(&*name).or_else(|| self.lowercase.get(&name.to_lowercase()));
        let name = quoted(&name);
        Err(Fault::new(match found.map_or(&[][..], Vec::as_slice) {
            [column] => return Ok(*column),
            [a, b, ..] => format!("columns {} and {} are both named {name}", a + 1, b + 1),
            [] if self.named => {
                let known = listing(self.names.iter().map(|name| quoted(name)));
                format!("it has no column {name}; its columns are {known}")
            }
            [] => format!(
                "it has no column {name}; it has no header, so its columns are named \"1\" to \"{}\"",
                self.names.len()
            ),
        }))
    }
}
