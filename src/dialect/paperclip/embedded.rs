//! The stdout of a CLI that an adapter wraps, which is read in that CLI's own dialect.

use super::output::Output;
use crate::build::Stamp;
use crate::dialect::read_embedded;
use crate::frame::Source;
use crate::place::Place;

/// This dialect's name. It is the one dialect that stdout is never read in.
pub(super) const HOST: &str = "paperclip";

/// A line of stdout, stamped as the chunk in which it starts.
pub(super) struct Line<'a> {
    pub text: &'a str,
    pub stamp: &'a Stamp,
}

/// A run is one turn, however many the CLI made of it.
pub(super) fn read(lines: &[Line], source: &mut Source) -> Output {
    let mut output = Output::new(&Place::file(&source.path));
    if lines.iter().all(|line| line.text.is_empty()) {
        return output;
    }
    let text: String = lines.iter().flat_map(|line| [line.text, "\n"]).collect();
    // That dialect's warnings count the lines of stdout, so they must not name the log itself.
    let path = format!("{}/stdout", source.path).into();
    let stdout = Source::new(&path, text.as_bytes(), source.settings);
    let Some(assembly) = read_embedded(stdout, HOST) else {
        source.log.note(&source.path, "its stdout is in no known format, so the run has no steps");
        return output;
    };
    source.log.append(assembly.log);

    let chunk_of = |place: &Place| {
        let position = place.line().map_or(0, |line| line as usize - 1);
        lines[position.min(lines.len() - 1)].stamp
    };
    for mut family in assembly.families {
        for member in family.members_mut() {
            member.relocate(chunk_of);
            // The log's own records are the ones that count.
            member.meta.records = 0;
        }
        let cli = family.root();
        output.prompt = output.prompt.or_else(|| cli.turns().find_map(|it| it.user()).cloned());
        output.ending = cli.last_ending().or(output.ending);
        output.usage = output.usage + cli.usage();
        output.family.absorb(family);
    }
    output
}
