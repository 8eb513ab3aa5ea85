//! What can go wrong, in words meant for the user.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The job was cancelled.")]
    Cancelled,
    #[error("The sparse matrix is malformed: {0}.")]
    Malformed(&'static str),
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Numerical(String),
}

impl Error {
    /// A stable name that callers can match on.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Malformed(_) => "malformed",
            Self::Input(_) => "input",
            Self::Numerical(_) => "numerical",
        }
    }
}
