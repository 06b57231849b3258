use evobook_book_store::StoreError;

/// Why a request failed. The gRPC and HTTP adapters each map it to a status in one place.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
    /// Too much or too often; worth trying again later.
    #[error("{0}")]
    Limited(String),
    /// Worth trying again, here or at another coordinator.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ApiError {
    pub(crate) fn no_campaign(id: super::CampaignId) -> ApiError {
        ApiError::NotFound(format!("there is no campaign {id}: see `evobook campaign list`"))
    }

    pub(crate) fn invalid(cause: impl std::fmt::Display) -> ApiError {
        ApiError::Invalid(cause.to_string())
    }
}
