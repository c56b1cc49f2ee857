//! Tests that run the real binary. Recordings are written as plain text, never by the crate's types.

mod agentfootprint;
mod agentfootprint_endings;
mod agjson;
mod atif;
mod batch;
mod chat_messages;
mod claude_code;
mod codex;
mod containers;
mod copilot_cli;
mod damage;
mod events;
mod fingerprints;
mod gaunt_sloth;
mod gemini_cli;
mod good_runs;
mod guuey;
mod inspect;
mod joined;
mod known;
mod layers;
mod leaks;
mod limits;
mod main_job;
mod manual;
mod origins;
mod otel;
mod output_folder;
mod paperclip;
mod pi;
mod plain_log;
mod read_back;
mod redact;
#[cfg(unix)]
mod replay;
#[cfg(feature = "http")]
mod replay_http;
mod rules;
mod sharing;
mod stored;
mod sub_agent_files;
mod support;
mod times;
mod views;
mod wrapped;
