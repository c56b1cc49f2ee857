//! Where and when something was recorded.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::de::{Deserialize, Deserializer, Error};

use crate::place::Place;

/// Where a record is, and when it was written if it says so.
#[derive(Clone, Debug)]
pub(crate) struct Stamp {
    pub place: Place,
    pub time: Option<Time>,
}

impl Stamp {
    pub(crate) fn new(place: Place, time: Option<Time>) -> Self {
        Self { place, time }
    }
}

impl From<Place> for Stamp {
    fn from(place: Place) -> Self {
        Self::new(place, None)
    }
}

impl From<&Place> for Stamp {
    fn from(place: &Place) -> Self {
        place.clone().into()
    }
}

impl From<&Self> for Stamp {
    fn from(stamp: &Self) -> Self {
        stamp.clone()
    }
}

/// Milliseconds since 1970. It is read from ISO 8601 text, which without an offset means UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Time(pub i64);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        let civil = |_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?);
        let time = text.parse::<Timestamp>().or_else(civil).map_err(D::Error::custom)?;
        Ok(Self(time.as_millisecond()))
    }
}

/// `None` if a time is missing, or if the clock went backwards.
pub(super) fn elapsed_ms(from: Option<Time>, to: Option<Time>) -> Option<f64> {
    Some(to?.0.checked_sub(from?.0).filter(|&elapsed| elapsed >= 0)? as f64)
}
