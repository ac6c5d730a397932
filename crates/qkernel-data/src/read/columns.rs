//! Which columns of a file become features, and which the label.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Reader;
use super::fault::{Fault, Outcome, quoted};
use super::text::value::{is_digits, tidy};
use crate::error::listing;

/// Each column costs a name, so an absurd header is refused before they are made.
pub(super) const MAX_COLUMNS: usize = 1 << 20;

/// The sorted categories of each feature that is one-hot encoded, by its index among the features.
pub(super) type Categories = BTreeMap<usize, Vec<Arc<str>>>;

/// The columns of a file. One that is neither a feature nor the label is left out.
#[derive(Default)]
pub(super) struct Columns {
    pub names: Vec<String>,
    /// Whether the names come from a header. If not they are "1", "2" and so on.
    pub named: bool,
    /// The columns that hold the features, in the order of the matrix.
    pub features: Vec<usize>,
    pub label: Option<usize>,
    /// The columns that have no name and must have no values.
    pub blank: Vec<usize>,
    /// The features that the reader asked for by name, whatever they look like.
    pub kept: BTreeSet<usize>,
    /// The columns that the file declares to hold categories.
    pub nominal: BTreeSet<usize>,
    pub categories: Categories,
}

impl Columns {
    pub fn numbered(width: usize) -> Outcome<Self> {
        if width > MAX_COLUMNS {
            let problem = format!("it has {width} columns; a table may have {MAX_COLUMNS}");
            return Err(Fault::new(problem));
        }
        let names = (1..=width).map(|number| number.to_string()).collect();
        Ok(Self { names, features: (0..width).collect(), ..Self::default() })
    }

    /// Sets the label apart, and applies the reader's choice of columns.
    pub fn choose(mut self, reader: &Reader, label: Option<&str>) -> Outcome<Self> {
        if label.is_some() || reader.chooses_columns() {
            let find = finder(&self.names, self.named);
            let (mut listed, mut order) = (HashSet::new(), Vec::new());
            for name in reader.columns.as_ref().unwrap_or(&reader.ignored) {
                order.push(find(name)?);
                if !listed.insert(order[order.len() - 1]) && reader.columns.is_some() {
                    return Err(Fault::new(format!("column {} is asked for twice", quoted(name))));
                }
            }
            self.label = label.map(&find).transpose()?;
            let label_is_listed = self.label.is_some_and(|column| !listed.insert(column));
            self.blank.retain(|column| !listed.contains(column));
            if reader.columns.is_none() {
                self.kept = reader.kept.iter().map(|name| find(name)).collect::<Outcome<_>>()?;
                let all: BTreeSet<_> = self.features.iter().chain(&self.kept).copied().collect();
                self.features = all.into_iter().filter(|column| !listed.contains(column)).collect();
            } else if label_is_listed {
                let name = quoted(label.unwrap_or_default());
                return Err(Fault::new(format!("column {name} is both a feature and the label")));
            } else {
                (self.kept, self.features) = (order.iter().copied().collect(), order);
            }
            // Another file will be matched to these names, so each must mean one column.
            self.feature_names().try_for_each(|name| find(name).map(drop))?;
        }
        match self.left_out() {
            _ if !self.features.is_empty() => Ok(self),
            names if names.is_empty() => Err(Fault::new("it has no column of features")),
            names => Err(Fault::new(format!(
                "it has no column of features once {} is left out; \
                `Reader::keep` makes an identifier a feature",
                listing(names.iter().map(|name| quoted(name)))
            ))),
        }
    }

    pub fn feature_names(&self) -> impl Iterator<Item = &String> {
        self.features.iter().map(|&column| &self.names[column])
    }

    /// The features, and then the label.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        self.features.iter().copied().chain(self.label)
    }

    /// The name of each column of the matrix. The indicator of a category is named as `sex=f`.
    pub fn matrix_names(&self) -> impl Iterator<Item = String> {
        self.feature_names().enumerate().flat_map(|(place, name)| {
            match self.categories.get(&place) {
                Some(categories) => {
                    categories.iter().map(|word| format!("{name}={word}")).collect()
                }
                None => vec![name.clone()],
            }
        })
    }

    /// The names of the columns that have values but are not read.
    pub fn left_out(&self) -> Vec<String> {
        let mut is_left = vec![true; self.names.len()];
        self.chosen().chain(self.blank.iter().copied()).for_each(|column| is_left[column] = false);
        let names = self.names.iter().zip(is_left).filter(|&(_, is_left)| is_left);
        names.map(|(name, _)| if name.is_empty() { "(unnamed)" } else { name }.into()).collect()
    }
}

/// Finds columns by their exact name or, failing that, in any letter case.
fn finder(names: &[String], named: bool) -> impl Fn(&str) -> Outcome<usize> {
    let mut exact = HashMap::<&str, Vec<usize>>::new();
    let mut lowercase = HashMap::<String, Vec<usize>>::new();
    for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        exact.entry(name).or_default().push(column);
        lowercase.entry(name.to_lowercase()).or_default().push(column);
    }
    move |name| {
        let name = tidy(name);
        let found = exact.get(&*name).or_else(|| lowercase.get(&name.to_lowercase()));
        // A first row of words alone is taken for a header.
        let advice =
            if is_digits(&name) { "; if these are values, set `Reader::header`" } else { "" };
        let name = quoted(&name);
        Err(Fault::new(match found.map_or(&[][..], Vec::as_slice) {
            [column] => return Ok(*column),
            [a, b, ..] => format!("columns {} and {} are both named {name}", a + 1, b + 1),
            [] if named => {
                let known = listing(names.iter().map(|name| quoted(name)));
                format!("it has no column {name}; its columns are {known}{advice}")
            }
            [] => format!(
                "it has no column {name}; it has no header, so its columns are named \"1\" to \"{}\" \
                unless `Reader::header` is set",
                names.len()
            ),
        }))
    }
}
