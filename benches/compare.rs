//! The whole process beside its baselines: `cargo bench --bench compare`. It prints the tables of
//! `docs/speed.md`. A baseline that is not installed is left out.

mod inputs;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, io};

const BINARY: &str = env!("CARGO_BIN_EXE_turnscribe");

/// The least that a JavaScript reader must do: read, inflate and `JSON.parse`.
const BARE_PARSE: &str = r#"
const { statSync, readdirSync, readFileSync } = require("fs"), { inflateRawSync } = require("zlib");
const [, input] = process.argv;
function unzip(zip, at = 0, texts = []) {
  if (zip.toString("latin1", at, at + 4) !== "PK\x03\x04") return texts;
  const [method, name, extra] = [8, 26, 28].map((field) => zip.readUInt16LE(at + field));
  const from = at + 30 + name + extra, to = from + zip.readUInt32LE(at + 18);
  return unzip(zip, to, [...texts, method ? inflateRawSync(zip.subarray(from, to)) : zip.subarray(from, to)]);
}
for (const path of statSync(input).isFile() ? [input] : readdirSync(input).map((name) => input + "/" + name)) {
  const bytes = readFileSync(path);
  const texts = path.endsWith(".zip") ? unzip(bytes) : bytes[1] === 10 ? [bytes] : String(bytes).trim().split("\n");
  texts.forEach((text) => JSON.parse(String(text)));
}"#;

fn main() -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    main_job(folder)?;
    usage(folder)?;
    large_folders(folder)?;
    html(folder)?;
    batch(folder)
}

fn main_job(folder: &Path) -> io::Result<()> {
    println!(
        "| Input | Expanded | Time | Peak memory | Speed, with Node's as 1 |\n|---|---|---|---|---|"
    );
    for (name, make) in inputs::WORKLOADS {
        let bytes = make(&folder.join(name))?;
        let ours = [BINARY, name, "-o", "out"];
        let [time, node] = medians(folder, [&ours, &["node", "-e", BARE_PARSE, name]], 7);
        let (shown, memory) = (milliseconds(time), peak_memory(folder, &ours));
        println!(
            "| {name} | {} MB | {shown} | {memory} | {} |",
            bytes / 1_000_000,
            ratio(node, time)
        );
    }
    Ok(())
}

/// ccusage only sums the tokens of the sessions in the folder that `CLAUDE_CONFIG_DIR` names.
fn usage(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder.join("projects"))?;
    fs::rename(folder.join("sessions"), folder.join("projects/shop"))?;
    println!("\n| Reading the sessions | Time | Speed, with ccusage's as 1 |\n|---|---|---|");
    let commands: [&[&str]; _] = [
        &["ccusage", "claude", "session", "--json", "--offline"],
        &[BINARY, "projects", "-o", "out"],
        &[BINARY, "show", "projects"],
        &[BINARY, "show", "--summary", "projects"],
        &[BINARY, "calls", "projects"],
        &[BINARY, "calls", "--stats", "projects"],
    ];
    let times = medians(folder, commands, 11);
    for (words, time) in commands.into_iter().zip(times) {
        let command = words.join(" ").replace(BINARY, "turnscribe");
        println!("| `{command}` | {} | {} |", milliseconds(time), ratio(times[0], time));
    }
    Ok(())
}

fn large_folders(folder: &Path) -> io::Result<()> {
    println!("\n| Sessions | Size | Time | Peak memory |\n|---|---|---|---|");
    for count in [2500, 10_000] {
        let bytes = inputs::sessions(&folder.join("large"), count)?;
        let run = [BINARY, "large", "-o", "out"];
        let (time, memory) = (milliseconds(median(folder, &run, 3)), peak_memory(folder, &run));
        println!("| {count} | {} MB | {time} | {memory} |", bytes / 1_000_000);
        fs::remove_dir_all(folder.join("large"))?;
    }
    Ok(())
}

fn html(folder: &Path) -> io::Result<()> {
    let session = inputs::session(0, 300);
    fs::write(folder.join("session.jsonl"), &session)?;
    println!(
        "\n| HTML of one {} MB session | Time | Time, with ours as 1 |\n|---|---|---|",
        session.len() / 1_000_000
    );
    let ours = median(folder, &[BINARY, "session.jsonl", "-o", "out", "--report", "html"], 7);
    println!("| turnscribe | {} | |", milliseconds(ours));
    for rival in [
        &["claude-code-log", "session.jsonl", "-o", "log.html", "--no-cache"][..],
        &["claude-code-transcripts", "json", "session.jsonl", "-o", "pages"],
    ] {
        // Once only, as a second run may find its output up to date.
        let time = median(folder, rival, 1);
        println!("| {} | {} | {} |", rival[0], milliseconds(time), ratio(time, ours));
    }
    Ok(())
}

fn batch(folder: &Path) -> io::Result<()> {
    println!("\n| Small bundles | First run | Peak memory | Second run |\n|---|---|---|---|");
    for count in [1000, 10_000] {
        let input = format!("small-{count}");
        inputs::bundles(&folder.join(&input), zip::CompressionMethod::Stored, count, 0)?;
        let (timed, measured) = (format!("timed-{count}"), format!("measured-{count}"));
        let run = [BINARY, "batch", &input, "-o", &timed];
        let (first, second) = (median(folder, &run, 1), median(folder, &run, 3));
        let memory = peak_memory(folder, &[BINARY, "batch", &input, "-o", &measured]);
        println!("| {count} | {} | {memory} | {} |", milliseconds(first), milliseconds(second));
    }
    Ok(())
}

fn command(folder: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir(folder)
        .env("CLAUDE_CONFIG_DIR", folder)
        .stdout(Stdio::null());
    command
}

fn median(folder: &Path, words: &[&str], runs: usize) -> Option<f64> {
    medians(folder, [words], runs)[0]
}

/// In seconds, and `None` for a program that is missing or fails. The commands take turns, so that
/// noise hits all alike.
fn medians<const N: usize>(folder: &Path, commands: [&[&str]; N], runs: usize) -> [Option<f64>; N] {
    let time = |words| {
        let start = Instant::now();
        command(folder, words).status().ok()?.success().then(|| start.elapsed().as_secs_f64())
    };
    let rounds: Vec<_> = (0..runs).map(|_| commands.map(time)).collect();
    std::array::from_fn(|at| {
        let mut times = rounds.iter().map(|round| round[at]).collect::<Option<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Some(times[runs / 2])
    })
}

/// As GNU time reports it.
fn peak_memory(folder: &Path, words: &[&str]) -> String {
    let output = command(folder, &[&["/usr/bin/time", "-f", "%M"], words].concat()).output().ok();
    let kib =
        output.and_then(|output| String::from_utf8(output.stderr).ok()?.trim().parse::<u64>().ok());
    kib.map_or("-".into(), |kib| format!("{} MiB", kib / 1024))
}

fn milliseconds(seconds: Option<f64>) -> String {
    seconds.map_or("-".into(), |seconds| format!("{:.0} ms", seconds * 1000.0))
}

fn ratio(theirs: Option<f64>, ours: Option<f64>) -> String {
    theirs.zip(ours).map_or("-".into(), |(theirs, ours)| format!("{:.1}", theirs / ours))
}
