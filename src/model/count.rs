//! A count that a recording gives.

use serde::{Deserialize, Deserializer};

/// A turn's number, or how many calls a response made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Count {
    Whole(u64),
    /// JavaScript lets any number stand for a count, and `conversation.json` must repeat it.
    Irregular(f64),
}

impl Count {
    /// The count, which for an irregular number is its whole part, or 0 if it is negative.
    pub(crate) fn get(self) -> u64 {
        match self {
            Self::Whole(count) => count,
            Self::Irregular(number) => number as u64,
        }
    }

    /// The number as it is written.
    pub(crate) fn as_number(self) -> f64 {
        match self {
            Self::Whole(count) => count as f64,
            Self::Irregular(number) => number,
        }
    }
}

impl From<usize> for Count {
    fn from(count: usize) -> Self {
        Self::Whole(count as u64)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let whole = Self::Whole(number as u64);
        Ok(if whole.as_number() == number { whole } else { Self::Irregular(number) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_recorded_number_is_written_back() {
        for (json, count) in [("3", 3), ("3.0", 3), ("1.5", 1), ("-2", 0), ("1e21", u64::MAX)] {
            let read: Count = crate::json::parse(json.as_bytes()).unwrap();
            assert_eq!((read.get(), read.as_number()), (count, json.parse().unwrap()));
        }
    }
}
