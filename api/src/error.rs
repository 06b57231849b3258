use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use evobook_book::{archive::UploadError, export::ExportError};
use evobook_book_store::StoreError;
use evobook_campaigns::CampaignId;
use evobook_game::Hash;
use tonic::Status;

/// Why a request failed. Its gRPC and HTTP statuses are chosen here.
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
    pub fn http_status(&self) -> StatusCode {
        match self {
            ApiError::Invalid(_) => StatusCode::BAD_REQUEST,
            ApiError::NotFound(_) => StatusCode::NOT_FOUND,
            ApiError::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
            ApiError::Forbidden(_) => StatusCode::FORBIDDEN,
            ApiError::Limited(_) => StatusCode::TOO_MANY_REQUESTS,
            ApiError::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            ApiError::Store(StoreError::Full) => StatusCode::INSUFFICIENT_STORAGE,
            ApiError::Store(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn no_campaign(id: CampaignId) -> ApiError {
        ApiError::NotFound(format!(
            "there is no campaign {id}: see `evobook campaign list`"
        ))
    }

    pub fn no_book(name: &str) -> ApiError {
        ApiError::NotFound(format!(
            "there is no book named {name:.80?}: see `evobook book list`"
        ))
    }

    pub fn not_uploaded(file: Hash) -> ApiError {
        ApiError::Invalid(format!(
            "the file {} has not been uploaded",
            file.abbreviated()
        ))
    }

    pub fn invalid(cause: impl std::fmt::Display) -> ApiError {
        ApiError::Invalid(cause.to_string())
    }
}

impl From<ApiError> for Status {
    fn from(error: ApiError) -> Status {
        let message = error.to_string();
        match error {
            ApiError::Invalid(_) => Status::invalid_argument(message),
            ApiError::NotFound(_) => Status::not_found(message),
            ApiError::Unauthenticated(_) => Status::unauthenticated(message),
            ApiError::Forbidden(_) => Status::permission_denied(message),
            ApiError::Limited(_) | ApiError::Store(StoreError::Full) => {
                Status::resource_exhausted(message)
            }
            ApiError::Store(StoreError::Damaged(_)) => Status::data_loss(message),
            ApiError::Unavailable(_) | ApiError::Store(_) => Status::unavailable(message),
        }
    }
}

impl From<ExportError> for ApiError {
    fn from(error: ExportError) -> ApiError {
        match error {
            ExportError::Store(error) => error.into(),
            other => ApiError::Unavailable(other.to_string()),
        }
    }
}

impl From<UploadError> for ApiError {
    fn from(error: UploadError) -> ApiError {
        match error {
            UploadError::Store(error) => error.into(),
            other => ApiError::invalid(other),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.http_status(), self.to_string()).into_response();
        let advice = match self {
            ApiError::Unauthenticated(_) => Some((header::WWW_AUTHENTICATE, "Bearer")),
            ApiError::Limited(_) => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
