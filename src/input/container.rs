//! Recognises an archive or a compressed stream by its first bytes.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Zip,
    Gzip,
    Zstd,
    Tar,
}

impl Container {
    /// The length of a tar header.
    pub(crate) const SNIFFED: usize = 512;

    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            // Text can say "mustard" at that offset, but a header has NUL padding too.
            _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => Some(Self::Tar),
            _ => is_tar_header(head).then_some(Self::Tar),
        }
    }
}

/// Recognises an old tar, which has no `ustar` magic, by its header's checksum. The checksum field
/// itself counts as blanks.
fn is_tar_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..512).filter(|block| block.contains(&0)) else { return false };
    let sum: u32 =
        block[..148].iter().chain(b"        ").chain(&block[156..]).map(|&b| u32::from(b)).sum();
    tar::Header::from_byte_slice(block).cksum().is_ok_and(|claimed| claimed == sum)
}
