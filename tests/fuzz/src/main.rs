//! Every fuzz target in one binary, so that it links once. `FUZZ_TARGET` names the one to run.

#![no_main]

mod mutate;
mod targets;

use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

static TARGET: LazyLock<String> =
    LazyLock::new(|| env::var("FUZZ_TARGET").expect("set FUZZ_TARGET; README.md lists them"));
/// With this set, a panic does not end the run, and its input is saved under this prefix.
static FINDS: LazyLock<Option<String>> = LazyLock::new(|| env::var("FUZZ_FINDS").ok());
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fuzz_target!(init: start(), |data: &[u8]| -> Corpus {
    panic::catch_unwind(|| targets::run(&TARGET, data)).unwrap_or_else(|_| {
        keep_if_shortest(data);
        Corpus::Reject
    })
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match mutate::tokens(&data[..size], seed) {
        Some(text) if text.len() <= max_size => {
            data[..text.len()].copy_from_slice(&text);
            text.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});

fn start() {
    // One thread, so that an input always covers the same code.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    if FINDS.is_some() {
        panic::set_hook(Box::new(|panic| {
            let at = panic.location().expect("a panic has a place");
            let file = at.file().rsplit("src/").next().unwrap_or_default().replace('/', "-");
            *LAST_PANIC.lock().unwrap() = format!("{file}-{}", at.line());
        }));
    }
}

/// One input is kept for each line that panics.
fn keep_if_shortest(data: &[u8]) {
    let path = format!("{}{}", FINDS.as_deref().unwrap_or_default(), LAST_PANIC.lock().unwrap());
    if !fs::metadata(&path).is_ok_and(|kept| kept.len() <= data.len() as u64) {
        fs::write(path, data).unwrap();
    }
}
