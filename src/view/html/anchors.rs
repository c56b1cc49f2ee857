//! The ids that links point to. They are made of positions, so recorded text never enters them.

pub(super) fn turn_anchor(conversation: usize, turn: usize) -> String {
    format!("c{conversation}-t{}", turn + 1)
}

pub(super) fn step_anchor(conversation: usize, turn: usize, step: usize) -> String {
    format!("{}-s{}", turn_anchor(conversation, turn), step + 1)
}
