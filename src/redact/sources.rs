//! What is to be copied: one file, or files and folders under the folder that they share.

use std::path::{Path, PathBuf};

use super::pack::Packing;
use super::target::resolve;
use crate::read::{Reader, SubAgentIndex};

pub(super) enum Sources {
    /// `-` is standard input.
    File(PathBuf),
    Tree(Tree),
}

#[derive(Clone)]
pub(super) struct Tree {
    /// The names in the copy are the paths from here.
    pub root: PathBuf,
    /// Files and folders at or below the root, none inside another.
    pub members: Vec<PathBuf>,
}

impl Sources {
    /// The inputs with their companions. If `output` has room for only the one input, the companions
    /// are returned apart. An error is why the inputs do not fit there.
    pub(super) fn of(
        inputs: &[&Path],
        output: &Path,
    ) -> Result<(Self, Vec<PathBuf>), &'static str> {
        let (reader, index) = (Reader::new(), SubAgentIndex::default());
        let companions: Vec<_> =
            inputs.iter().flat_map(|input| reader.companions(input, &index)).collect();
        let is_stdin = |input: &&Path| *input == Path::new("-");
        let all = inputs.iter().copied().chain(companions.iter().map(PathBuf::as_path));
        let sources = match (inputs, Room::at(output)) {
            ([folder], _) if !is_stdin(folder) && folder.is_dir() => {
                Self::Tree(Tree { root: folder.into(), members: vec![folder.into()] })
            }
            ([file], Room::OneFile) => return Ok((Self::File(file.into()), companions)),
            ([file], Room::Either) if companions.is_empty() => Self::File(file.into()),
            _ if inputs.iter().any(is_stdin) => {
                return Err("standard input is copied alone, to a file");
            }
            (_, Room::OneFile) => return Err("several inputs need a folder or an archive"),
            _ => Self::Tree(Tree::of(all)),
        };
        Ok((sources, Vec::new()))
    }

    pub(super) fn root(&self) -> &Path {
        let (Self::File(root) | Self::Tree(Tree { root, .. })) = self;
        root
    }

    pub(super) fn members(&self) -> &[PathBuf] {
        match self {
            Self::File(file) => std::slice::from_ref(file),
            Self::Tree(tree) => &tree.members,
        }
    }
}

impl Tree {
    fn of<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut members: Vec<_> = paths.map(with_real_folder).collect();
        members.sort();
        members.dedup_by(|later, earlier| later.starts_with(earlier));

        let folders = members.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        // Below `home`, a user's name would no longer be known for one.
        let mut folders = folders.filter(|it| !it.ends_with("home") && !it.ends_with("Users"));
        let root = folders.find(|folder| members.iter().all(|member| member.starts_with(folder)));
        Self { root: root.unwrap_or(Path::new("")).to_owned(), members }
    }
}

/// The file keeps the name that it was given, even if it is a link.
fn with_real_folder(path: &Path) -> PathBuf {
    let real = match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(&Path::new(".").join(folder)).map(|it| it.join(name)),
        None => resolve(path),
    };
    real.unwrap_or_else(|_| path.to_owned())
}

/// What an output's name leaves room for.
enum Room {
    /// Standard output, or a name such as `clean.jsonl` or `clean.jsonl.gz`.
    OneFile,
    Folder,
    /// An archive, or a new name without an ending.
    Either,
}

impl Room {
    fn at(output: &Path) -> Self {
        let is_archive = Packing::named_by(output).is_some_and(|it| it.archive.is_some());
        if output == Path::new("-") {
            Self::OneFile
        } else if output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator) {
            Self::Folder
        } else if !is_archive && (output.extension().is_some() || output.exists()) {
            Self::OneFile
        } else {
            Self::Either
        }
    }
}
