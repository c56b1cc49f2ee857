//! A scratch folder to run the binary in, and the result of a run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::Value;
use tempfile::TempDir;

pub fn sample(name: &str) -> String {
    format!("{}/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// One compact JSON value a line.
pub fn lines<'a>(records: impl IntoIterator<Item = &'a Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// The reverse of [`lines`].
pub fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn with(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event[key] = value.into();
    event
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn zip(method: zip::CompressionMethod, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        writer.start_file(name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Runs the main job on one file with this content.
pub fn read(content: impl AsRef<[u8]>) -> Run {
    Scratch::new().with("input", content).extract(&["input"])
}

/// Runs the main job on a folder with these files.
pub fn read_folder(files: &[(&str, impl AsRef<[u8]>)]) -> Run {
    let add =
        |scratch: Scratch, (name, content): &(_, _)| scratch.with(&format!("in/{name}"), content);
    files.iter().fold(Scratch::new(), add).extract(&["in"])
}

/// Runs the main job on a file or folder in `samples/`.
pub fn read_sample(name: &str) -> Run {
    Scratch::new().extract(&[&sample(name)])
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_turnscribe"), arguments)
    }

    /// It sees neither a CI runner's variables nor the sessions of whoever runs the tests. Its home
    /// folder is `home`.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let needed =
            ["PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];
        let needed = needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let homes = ["HOME", "USERPROFILE"].map(|name| (name, self.path("home")));
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command.env_clear().envs(needed).envs(homes);
        command
    }

    /// Runs the binary, and picks up the report in `out` if there is one.
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.finish(&mut self.command(arguments))
    }

    /// As [`Self::run`], for arguments that hold no blank.
    pub fn run_line(&self, line: &str) -> Run {
        self.run(&Vec::from_iter(line.split(' ')))
    }

    /// Runs the main job into `out`.
    pub fn extract(&self, arguments: &[&str]) -> Run {
        self.run(&[arguments, &["-o", "out"]].concat())
    }

    pub fn finish(&self, command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let out = self.path("out");
        Run {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            written: fs::read_to_string(out.join("conversation.json")).unwrap_or_default(),
            conversations: json(&out.join("conversation.json"))["conversations"].take(),
            manifest: json(&out.join("manifest.json")),
            analysis: json(&out.join("analysis.json")),
        }
    }
}

/// `null` for a file that is missing or that serde_json refuses.
pub fn json(path: &Path) -> Value {
    fs::read(path).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// The text of conversation.json, and its list of conversations.
    pub written: String,
    pub conversations: Value,
    pub manifest: Value,
    pub analysis: Value,
}

impl Run {
    /// A turn of the first conversation in conversation.json.
    pub fn turn(&self, position: usize) -> &Value {
        &self.conversations[0]["turns"][position]
    }

    /// The same turn in analysis.json.
    pub fn ending(&self, position: usize) -> &Value {
        &self.analysis["conversations"][0]["turns"][position]
    }

    /// The status of every turn of every conversation.
    pub fn statuses(&self) -> Vec<&str> {
        all_turns(&self.analysis["conversations"])
            .filter_map(|turn| turn["status"].as_str())
            .collect()
    }

    /// Each finding as `severity rule`.
    pub fn findings(&self) -> Vec<String> {
        let name = |it: &Value| format!("{} {}", it["severity"], it["rule"]).replace('"', "");
        items(&self.analysis["findings"]).map(name).collect()
    }

    /// The `fault` of each tool step in the first conversation's first turn.
    pub fn faults(&self) -> Value {
        let calls = items(&self.ending(0)["steps"]).filter(|step| step.get("toolKind").is_some());
        calls.map(|step| step["fault"].clone()).collect()
    }

    /// The manifest's warnings, a line each.
    pub fn warnings(&self) -> String {
        sentences(&self.manifest["warnings"])
    }

    pub fn notes(&self) -> String {
        sentences(&self.manifest["notes"])
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// One key of each item.
pub fn column(list: &Value, key: &str) -> Value {
    items(list).map(|it| it[key].clone()).collect()
}

pub fn all_turns(conversations: &Value) -> impl Iterator<Item = &Value> {
    items(conversations).flat_map(|it| items(&it["turns"]))
}

fn sentences(list: &Value) -> String {
    let list = list.as_array().expect("the manifest was written");
    list.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    assert!(parts.iter().map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
}

/// Every file below `folder`, by its path from there, in name order.
pub fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.relative_path().to_string_lossy().replace('\\', "/"),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}
