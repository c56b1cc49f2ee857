//! File names that every system accepts, since a report is often opened on another machine.

/// `name`, changed if Windows would refuse it, take it for a device, or drop its last characters.
pub(crate) fn portable_name(name: &str) -> String {
    let is_forbidden = |char: char| char.is_control() || "/\\:*?\"<>|".contains(char);
    let kept = name.trim_end_matches(['.', ' ']);
    let before = if is_device(kept) { "_" } else { "" };
    let after = if kept.len() < name.len() { "_" } else { "" };
    format!("{before}{}{after}", kept.replace(is_forbidden, "_"))
}

/// No ending makes a device's name safe: `nul.tar.gz` is still `NUL`.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"].contains(&&*stem)
        || number.is_some_and(|it| matches!(it.parse(), Ok('0'..='9' | '¹' | '²' | '³')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_windows_forbids_is_changed() {
        for (name, expected) in [
            ("aux.json", "_aux.json"),
            ("NUL", "_NUL"),
            ("Con .tar.gz", "_Con .tar.gz"),
            ("com1.log", "_com1.log"),
            ("lpt²", "_lpt²"),
            ("run.", "run_"),
            ("prn. ", "_prn_"),
            ("..", "_"),
            ("12:30?\t.json", "12_30__.json"),
        ] {
            assert_eq!(portable_name(name), expected);
        }
        for name in ["auxiliary.json", "com10", "com", "a.nul", ".aux", "run 1.jsonl", "größe"] {
            assert_eq!(portable_name(name), name);
        }
    }
}
