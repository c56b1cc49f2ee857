//! Says what a file that no dialect knows looks like, and what to do about it.

use crate::error::{Holds, Refusal};
use crate::json::{Peek, Skim};

const EXCERPT_LINES: usize = 3;
const EXCERPT_WIDTH: usize = 100;

pub(super) fn describe(head: &[u8], only: Option<&str>) -> Refusal {
    if let Some(refusal) = super::opencode::describe_store(head) {
        return Refusal { holds: Holds::Store, ..refusal };
    } else if only.is_none_or(|only| only == super::CHAT)
        && head.iter().filter(|byte| !byte.is_ascii_whitespace()).eq(b"[]")
    {
        let refusal = Refusal::new("it is an empty list", "check that the agent ran");
        return Refusal { holds: Holds::EmptyList, ..refusal };
    }
    let text = head.trim_ascii_start();
    let sample = &text[..text.len().min(4096)];
    let lossy = String::from_utf8_lossy(sample);
    let is_binary = sample.iter().any(|&byte| byte < 0x09 || (0x0E..0x1B).contains(&byte));
    let (problem, advice) = match only {
        _ if text.is_empty() && head.len() > 1 << 20 => {
            ("it starts with megabytes of white space", "check the program that wrote it")
        }
        _ if text.is_empty() => {
            ("it is empty", "check that the agent wrote it, and that the copy finished")
        }
        _ if is_binary || str::from_utf8(&sample[..sample.len().min(1)]).is_err() => {
            let (problem, advice) = binary(head);
            return Refusal::new(problem, advice);
        }
        Some(name) => {
            let problem = format!("it is not in the {name} dialect");
            let refusal = Refusal::new(problem, "leave out --dialect to have its format detected");
            return Refusal { excerpt: excerpt(&lossy), ..refusal };
        }
        None => plain_text(text, &lossy.to_lowercase()),
    };
    Refusal { excerpt: excerpt(&lossy), ..Refusal::new(problem, advice) }
}

fn binary(head: &[u8]) -> (&'static str, &'static str) {
    const UNPACK: &str = "unpack it first; zip, gzip, zstd and tar are read as they are";
    const AS_JSON: &str = "export it again as OTLP/JSON, with `format: json` and no `compression`";
    let mentions =
        |word: &[u8]| memchr::memmem::find(&head[..head.len().min(4096)], word).is_some();
    match head {
        [0xFD, b'7', b'z', b'X', b'Z', ..] => ("it is compressed with xz", UNPACK),
        [b'B', b'Z', b'h', ..] => ("it is compressed with bzip2", UNPACK),
        [b'7', b'z', 0xBC, ..] | [b'R', b'a', b'r', b'!', ..] => {
            ("it is a 7z or RAR archive", UNPACK)
        }
        [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] | [b'G', b'I', b'F', b'8', ..] => {
            ("it is an image", "ask for the recording itself, not a screenshot")
        }
        [b'{' | b'[', 0, _, 0, ..] | [0, b'{' | b'[', 0, ..] => {
            ("it looks like UTF-16 with no byte-order mark", "save it again as UTF-8")
        }
        _ if head.iter().all(|&byte| byte == 0) => {
            ("it holds only NUL bytes, as after a power loss", "look for an earlier copy")
        }
        [0, _, _, _, 0x28, 0xB5, 0x2F, 0xFD, ..] => {
            ("it looks like a compressed OTLP export", AS_JSON)
        }
        [0x0A, ..] | [0, _, _, _, 0x0A, ..]
            if mentions(b"service.name") || mentions(b"gen_ai.") =>
        {
            ("it looks like a binary (protobuf) OTLP export", AS_JSON)
        }
        _ if mentions(b"PK\x03\x04") => {
            ("it is a zip with other bytes before it", "unzip it, and pass the folder")
        }
        _ => ("it is binary data of no known format", "pass the agent's recording or bug bundle"),
    }
}

fn plain_text(text: &[u8], lower_case: &str) -> (&'static str, &'static str) {
    const SEE_FORMATS: &str =
        "pass the agent's own recording; `turnscribe --help` lists the formats";
    if lower_case.starts_with("version https://git-lfs") {
        ("it is a Git LFS pointer, not the file itself", "run `git lfs pull`")
    } else if lower_case.starts_with('<')
        && ["<html", "<!doctype html"].iter().any(|t| lower_case.contains(t))
    {
        (
            "it is an HTML page, such as an error or sign-in page",
            "download the raw file again, signed in",
        )
    } else if lower_case.starts_with("http/") {
        ("it is a saved HTTP response that shows no sign of an agent", SEE_FORMATS)
    } else if lower_case.starts_with("{'") || lower_case.starts_with("[{'") {
        ("it looks like printed Python, not JSON", "write it with `json.dump`")
    } else if !crate::frame::starts_document(text) {
        ("it is text of no known format", SEE_FORMATS)
    } else if Skim::length(text).is_none() {
        ("it is JSON of no known format, or cut off before it could be told", "get the whole file")
    } else {
        ("it is JSON of no known format", SEE_FORMATS)
    }
}

/// `None` for HTTP traffic, whose first lines may be headers and cookies.
fn excerpt(text: &str) -> Option<String> {
    let is_traffic = text.lines().take(EXCERPT_LINES).any(|line| line.contains("HTTP/"))
        || Peek::new(text.as_bytes()).get("log").is_object();
    let shorten = |line: &str| line.chars().take(EXCERPT_WIDTH).collect::<String>();
    let lines: Vec<_> = text.lines().take(EXCERPT_LINES).map(shorten).collect();
    (!is_traffic && !lines.is_empty()).then(|| lines.join("\n"))
}
