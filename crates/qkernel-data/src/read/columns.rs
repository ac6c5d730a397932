//! Which columns of a file become features, and which the label.

use std::collections::HashMap;

use super::Reader;
use super::fault::{Fault, Outcome, quoted};
use crate::error::listing;

/// Each column costs a name and a role, so an absurd header is refused before they are made.
pub(super) const MAX_COLUMNS: usize = 1 << 20;

/// What becomes of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// They go to this column of the matrix.
    Feature(usize),
    Label,
    Skipped,
    /// It has no name and must have no values.
    Blank,
}

/// The columns of a file.
pub(super) struct Columns {
    pub names: Vec<String>,
    pub roles: Vec<Role>,
    /// Whether the names come from a header. If not they are "1", "2" and so on.
    pub named: bool,
}

impl Columns {
    pub fn numbered(width: usize) -> Outcome<Self> {
        if width > MAX_COLUMNS {
            return Err(Fault::new(format!(
                "it has {width} columns; a table may have {MAX_COLUMNS}"
            )));
        }
        let names = (1..=width).map(|number| number.to_string()).collect();
        Ok(Self { names, roles: vec![Role::Feature(0); width], named: false })
    }

    /// Gives the label and the reader's choice of columns their roles, and numbers the features.
    pub fn choose(&mut self, reader: &Reader, label: Option<&str>) -> Outcome<()> {
        if label.is_some() || reader.chooses_columns() {
            self.choose_by_name(reader, label)?;
        }
        if reader.columns.is_none() {
            let features = self.roles.iter_mut().filter(|role| matches!(role, Role::Feature(_)));
            features.enumerate().for_each(|(index, role)| *role = Role::Feature(index));
        }
        match self.feature_count() {
            0 => Err(Fault::new("it has no column of features")),
            _ => Ok(()),
        }
    }

    fn choose_by_name(&mut self, reader: &Reader, label: Option<&str>) -> Outcome<()> {
        let Self { names, roles, named } = self;
        let index = Index::new(names, *named);
        if let Some(wanted) = &reader.columns {
            roles
                .iter_mut()
                .filter(|role| **role != Role::Blank)
                .for_each(|role| *role = Role::Skipped);
            for (place, name) in wanted.iter().enumerate() {
                if std::mem::replace(&mut roles[index.find(name)?], Role::Feature(place))
                    != Role::Skipped
                {
                    return Err(Fault::new(format!("column {} is asked for twice", quoted(name))));
                }
            }
        } else {
            for name in &reader.ignored {
                roles[index.find(name)?] = Role::Skipped;
            }
        }
        if let Some(name) = label {
            let earlier = std::mem::replace(&mut roles[index.find(name)?], Role::Label);
            if reader.columns.is_some() && earlier != Role::Skipped {
                return Err(Fault::new(format!(
                    "column {} is both a feature and the label",
                    quoted(name)
                )));
            }
        }
        // Another file will be matched to these names, so each must mean one column.
        let mut features =
            names.iter().zip(roles).filter(|(_, role)| matches!(role, Role::Feature(_)));
        features.try_for_each(|(name, _)| index.find(name).map(drop))
    }

    pub fn feature_count(&self) -> usize {
        self.roles.iter().filter(|role| matches!(role, Role::Feature(_))).count()
    }

    /// The file's column for each column of the matrix.
    pub fn features(&self) -> Vec<usize> {
        let mut features = vec![0; self.feature_count()];
        for (column, role) in self.roles.iter().enumerate() {
            if let Role::Feature(place) = *role {
                features[place] = column;
            }
        }
        features
    }

    pub fn label(&self) -> Option<usize> {
        self.roles.iter().position(|&role| role == Role::Label)
    }
}

/// Finds columns by their exact name or, failing that, in any letter case.
struct Index<'a> {
    names: &'a [String],
    named: bool,
    /// Columns in the order of their exact names, so that many spellings of one are still quick.
    by_lowercase: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(names: &'a [String], named: bool) -> Self {
        let mut by_lowercase = HashMap::<_, Vec<_>>::new();
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            by_lowercase.entry(name.to_lowercase()).or_default().push(column);
        }
        by_lowercase.values_mut().for_each(|alike| alike.sort_by_key(|&column| &names[column]));
        Self { names, named, by_lowercase }
    }

    fn find(&self, name: &str) -> Outcome<usize> {
        let name = super::text::tidy(name);
        let alike = self.by_lowercase.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let exact = &alike[alike.partition_point(|&column| self.names[column] < name)..];
        let exact = &exact[..exact.partition_point(|&column| self.names[column] == name)];
        let name = quoted(&name);
        Err(Fault::new(match if exact.is_empty() { alike } else { exact } {
            [column] => return Ok(*column),
            [] if self.named => {
                let known = listing(self.names.iter().map(|name| quoted(name)));
                format!("it has no column {name}; its columns are {known}")
            }
            [] => format!(
                "it has no column {name}; it has no header, so its columns are named \"1\" to \"{}\"",
                self.names.len()
            ),
            [a, b, ..] => {
                format!("columns {} and {} are both named {name}", a.min(b) + 1, a.max(b) + 1)
            }
        }))
    }
}
