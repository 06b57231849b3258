//! What was wrong with a form, and in which field.

use evobook_api::ApiError;
use maud::{Markup, html};

use super::{text::sentence, widgets::problem};

/// An error that concerns one field begins with the field's title and a colon.
#[derive(Default)]
pub struct Mistake(Option<String>);

impl Mistake {
    pub fn of(error: &ApiError) -> Mistake {
        Mistake(Some(error.to_string()))
    }

    pub fn summary(&self) -> Markup {
        html! { @if let Some(message) = &self.0 { (problem(message)) } }
    }

    pub fn is_in(&self, title: &str) -> bool {
        self.cause(title).is_some()
    }

    /// The value of `aria-invalid`.
    pub fn mark(&self, title: &str) -> Option<&str> {
        self.is_in(title).then_some("true")
    }

    /// The note that goes under the field, since the summary may be a screen away.
    pub fn note(&self, title: &str) -> Markup {
        html! { @if let Some(cause) = self.cause(title) { small.bad { (sentence(cause)) } } }
    }

    /// A field for a line of text.
    pub fn field(&self, title: &str, name: &str, value: &str, placeholder: &str) -> Markup {
        html! {
            label {
                (title)
                input name=(name) value=(value) placeholder=(placeholder) required[placeholder.is_empty()]
                    list=[matches!(name, "dev" | "base").then_some("engines")] spellcheck="false" autocapitalize="off"
                    aria-invalid=[self.mark(title)] autofocus[self.is_in(title)];
                (self.note(title))
            }
        }
    }

    fn cause(&self, title: &str) -> Option<&str> {
        let (field, cause) = self.0.as_deref()?.split_once(": ")?;
        field.eq_ignore_ascii_case(title).then_some(cause)
    }
}
