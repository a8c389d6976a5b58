//! Running images on a desktop computer.

/// The status of a bounded run that was stopped.
pub const STOPPED: i32 = i32::MIN;
