//! Snapshots of what each format and each rule produces, so that any change in output shows in a diff.
//!
//! After an intended change, run `INSTA_UPDATE=always cargo test --test snapshots` and read the diff
//! of the `.snap` files before you commit it.

mod formats;
mod rules;
mod support;
