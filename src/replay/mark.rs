//! Finds the processes of a turn that have left its process group, as `setsid` and daemons do.
//!
//! They still inherit the environment. Only Linux shows that of another process, so elsewhere
//! nothing is found, and the process group or job object is all there is.

use std::hash::{BuildHasher, RandomState};
use std::process::Command;

/// The name of an environment variable that only one turn's processes have.
pub(super) struct Mark(String);

impl Mark {
    pub(super) fn new() -> Self {
        Self(format!("TURNSCRIBE_TURN_{:016X}", RandomState::new().hash_one(0)))
    }

    pub(super) fn put_on(&self, command: &mut Command) {
        command.env(&self.0, "1");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs;

    use rustix::process::{Pid, Signal, kill_process};

    use super::Mark;

    impl Mark {
        pub(in crate::replay) fn is_on_any_process(&self) -> bool {
            self.processes().next().is_some()
        }

        pub(in crate::replay) fn ask_to_end(&self) {
            self.send(Signal::TERM);
        }

        pub(in crate::replay) fn kill(&self) {
            self.send(Signal::KILL);
        }

        fn send(&self, signal: Signal) {
            for process in self.processes() {
                let _ = kill_process(process, signal);
            }
        }

        fn processes(&self) -> impl Iterator<Item = Pid> {
            fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
                let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
                let environment = fs::read(entry.path().join("environ")).ok()?;
                let mut variables = environment.split(|&byte| byte == 0);
                variables.any(|it| it.starts_with(self.0.as_bytes())).then_some(process)
            })
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Mark {
    pub(super) fn is_on_any_process(&self) -> bool {
        false
    }

    #[cfg(unix)]
    pub(super) fn ask_to_end(&self) {}

    pub(super) fn kill(&self) {}
}
