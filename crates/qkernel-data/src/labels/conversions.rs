//! The types that convert to a label, and the collections that convert to labels.

use std::sync::Arc;

use ndarray::{ArrayBase, ArrayRef1, Data, Ix1};

use super::{Label, Labels};

macro_rules! label_from {
    ($($kind:ty),* => |$value:ident| $label:expr) => {$(
        impl From<$kind> for Label {
            fn from($value: $kind) -> Self {
                $label
            }
        }
    )*};
}

label_from!(f64 => |number| Self::Number(number));
label_from!(f32, i8, i16, i32, u8, u16, u32 => |number| Self::Number(number.into()));
label_from!(&str, String, Arc<str>, char, bool => |word| Self::Word(word.to_string()));
// Beyond 2⁵³ neighbouring integers share a float, and two classes would become one.
label_from!(i64, u64, isize, usize => |integer| if (integer as i128).abs() <= 1 << 53 {
    Self::Number(integer as f64)
} else {
    Self::Word(integer.to_string())
});

impl<T: Clone + Into<Label>> From<&T> for Label {
    fn from(label: &T) -> Self {
        label.clone().into()
    }
}

/// Numbers if every label is one, and otherwise words.
impl<T: Into<Label>> FromIterator<T> for Labels {
    fn from_iter<I: IntoIterator<Item = T>>(labels: I) -> Self {
        let labels: Vec<Label> = labels.into_iter().map(Into::into).collect();
        let number = |label: &Label| if let Label::Number(n) = label { Some(*n) } else { None };
        match labels.iter().map(number).collect() {
            Some(numbers) => Self::Numbers(numbers),
            None => Self::Words(labels.iter().map(|label| label.to_string().into()).collect()),
        }
    }
}

macro_rules! labels_from {
    ($([$($generics:tt)*] $collection:ty),* $(,)?) => {$(
        impl<T: Clone + Into<Label>, $($generics)*> From<$collection> for Labels {
            fn from(labels: $collection) -> Self {
                labels.iter().cloned().collect()
            }
        }
    )*};
}

labels_from!(
    [] Vec<T>,
    [] &Vec<T>,
    [] &[T],
    [const N: usize] [T; N],
    [const N: usize] &[T; N],
    [] &ArrayRef1<T>,
    [S: Data<Elem = T>] ArrayBase<S, Ix1>,
    [S: Data<Elem = T>] &ArrayBase<S, Ix1>,
);

impl From<&Labels> for Labels {
    fn from(labels: &Labels) -> Self {
        labels.clone()
    }
}
