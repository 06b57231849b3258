use evobook_book_store::StoreError;

/// Why a campaign's openings or problems cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// The file is stored as its author sent it, and is of no use.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl InputError {
    /// Turns the error into damage to the store. It is for inputs that were accepted when their campaign began.
    pub fn into_damage(self) -> StoreError {
        match self {
            InputError::Invalid(cause) => StoreError::Damaged(cause),
            InputError::Store(error) => error,
        }
    }
}
