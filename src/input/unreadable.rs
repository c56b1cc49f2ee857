//! Why a zip entry that is whole cannot be read all the same.

use zip::CompressionMethod::{self, Deflated, Stored, Zstd};

use crate::error::Refusal;

const LACKED: &str = "which turnscribe cannot unpack";

/// Whether `warning` is about an entry whose compression method is lacking.
pub(crate) fn is_of_lacked_method(warning: &str) -> bool {
    warning.contains(LACKED)
}

/// `None` for an entry that can be read.
pub(super) fn unreadable(method: CompressionMethod, is_encrypted: bool) -> Option<Refusal> {
    let name = match method {
        _ if is_encrypted => {
            let advice = "unzip it with its password, and pass the folder";
            return Some(Refusal::new("it is encrypted and was not read", advice));
        }
        Stored | Deflated | Zstd => return None,
        CompressionMethod::DEFLATE64 => "Deflate64",
        CompressionMethod::BZIP2 => "bzip2",
        CompressionMethod::LZMA => "LZMA",
        CompressionMethod::XZ => "xz",
        CompressionMethod::PPMD => "PPMd",
        _ => "a rare method",
    };
    Some(Refusal::new(
        format!("it is compressed with {name}, {LACKED}"),
        "unzip it with another tool, such as 7-Zip, and pass the folder",
    ))
}
