use std::fmt;

use serde::Deserialize;

/// The status of a cluster or a node group: `CREATE_IN_PROGRESS`, `UPDATE_FAILED` and so on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Status(Option<String>);

impl Status {
    fn text(&self) -> &str {
        self.0.as_deref().unwrap_or("CREATE_IN_PROGRESS")
    }

    pub(crate) fn is(&self, status: &str) -> bool {
        self.text() == status
    }

    pub(crate) fn is_in_progress(&self) -> bool {
        self.text().ends_with("_IN_PROGRESS")
    }

    /// `ROLLBACK_COMPLETE` counts as a failure, because it follows a failed update.
    pub(crate) fn is_failure(&self) -> bool {
        self.text().ends_with("_FAILED") || self.is("ROLLBACK_COMPLETE")
    }

    /// Whether this is a failure after which Magnum accepts only a delete.
    pub(crate) fn is_unrecoverable(&self) -> bool {
        self.is_failure() && !self.is("UPDATE_FAILED") && !self.is("ROLLBACK_COMPLETE")
    }

    pub(crate) fn is_deleting_or_deleted(&self) -> bool {
        self.is("DELETE_IN_PROGRESS") || self.is("DELETE_COMPLETE")
    }

    /// Whether the object has not been updated since it was created.
    pub(crate) fn is_pristine(&self) -> bool {
        self.text().starts_with("CREATE_")
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
