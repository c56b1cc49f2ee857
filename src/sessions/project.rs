//! The folder that a session's agent worked in.

use std::path::{Path, PathBuf};

use memchr::memmem;
use sha2::{Digest, Sha256};

use super::ends;
use super::search::Found;
use crate::homes::Project;

pub(super) fn of(session: &Found) -> Option<String> {
    let in_files =
        |find: &dyn Fn(&PathBuf) -> Option<String>| session.files().iter().find_map(find);
    let project = match session.home.project {
        Project::Unrecorded => None,
        Project::Key(key) => in_files(&|file| ends::first_value(file, key)),
        Project::Heading => in_files(&|file| ends::in_head(file, in_heading)),
        Project::RootFile => {
            let file = own_folder(session)?.join(".project_root");
            ends::in_head(&file, |text| Some(str::from_utf8(text).ok()?.trim().to_owned()))
        }
    };
    project.filter(|project| !project.is_empty())
}

/// Which of these folders is the session's project.
pub(super) fn position_among(session: &Found, folders: &[&Path]) -> Option<usize> {
    if let Some(project) = of(session) {
        return folders.iter().position(|folder| *folder == Path::new(&project));
    }
    let is_hashed = matches!(session.home.project, Project::RootFile);
    let name = own_folder(session).filter(|_| is_hashed)?.file_name()?;
    folders.iter().position(|folder| *name == *hash(folder))
}

fn own_folder(session: &Found) -> Option<&Path> {
    session.path.ancestors().nth(2)
}

fn hash(folder: &Path) -> String {
    let digest = Sha256::digest(folder.as_os_str().as_encoded_bytes());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// From `# Current Working Directory (/srv/shop) Files`, or Roo Code's `Workspace Directory`.
fn in_heading(head: &[u8]) -> Option<String> {
    let path = ["# Current Working Directory (", "# Current Workspace Directory ("]
        .into_iter()
        .find_map(|start| Some(&head[memmem::find(head, start.as_bytes())? + start.len()..]))?;
    let path = str::from_utf8(&path[..memmem::find(path, b") Files")?]).ok()?;
    serde_json::from_str(&format!("\"{path}\"")).ok()
}
