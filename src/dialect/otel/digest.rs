//! A hash to keep in place of a value that is only ever compared.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// It has no random seed, so every run of the program gives the same output.
pub(super) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
