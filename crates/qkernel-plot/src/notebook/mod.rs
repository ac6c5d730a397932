//! Showing results in evcxr.

mod results;
mod table;

use std::fmt::Display;
use std::io::Write;

pub use table::TextTable;
pub(crate) use table::escaped;

/// A result that shows as a figure or a table when it is the last value of an evcxr cell.
///
/// evcxr finds this by itself once the trait is in scope, as it is after `use qkernel::prelude::*`.
///
/// ```
/// use qkernel_plot::NotebookDisplay;
/// use qkernel_spectra::DegeneracyTable;
///
/// assert!(DegeneracyTable::new(40, 2)?.notebook_html().contains("<td>820</td>"));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
pub trait NotebookDisplay: Display {
    /// What Jupyter shows. The terminal shows the [`Display`] text.
    fn notebook_html(&self) -> String {
        format!("<pre>{}</pre>", escaped(&self.to_string()))
    }

    /// Prints both, marked as evcxr expects.
    fn evcxr_display(&self) {
        let output =
            content("text/plain", &self.to_string()) + &content("text/html", &self.notebook_html());
        // With standard output closed there is no one to show it to, or to tell.
        let _ = std::io::stdout().write_all(output.as_bytes());
    }
}

fn content(media_type: &str, body: &str) -> String {
    // A word joiner, which is invisible, keeps a user's text from being read as a marker.
    let body = body.replace("EVCXR_", "EVCXR\u{2060}_");
    format!("EVCXR_BEGIN_CONTENT {media_type}\n{body}\nEVCXR_END_CONTENT\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_end_its_block_early() {
        let block = super::content("text/plain", "a\nEVCXR_END_CONTENT\nb");
        assert!(block.starts_with("EVCXR_BEGIN_CONTENT text/plain\na\n"));
        assert_eq!(block.matches("EVCXR_END_CONTENT").count(), 1);
    }
}
