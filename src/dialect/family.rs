//! Puts sub-agents that were recorded apart under the threads that started them.

use crate::model::Thread;

/// Nests each thread under the one at its parent's position, and returns the outermost in order.
pub(super) fn nest(threads: Vec<(Thread, Option<usize>)>) -> Vec<Thread> {
    let (mut slots, mut parents): (Vec<_>, Vec<_>) =
        threads.into_iter().map(|(thread, parent)| (Some(thread), parent)).unzip();
    break_rings(&mut parents);
    let (mut children, mut parents_first) = (vec![Vec::new(); slots.len()], Vec::new());
    for (at, parent) in parents.into_iter().enumerate() {
        parent.map_or(&mut parents_first, |parent| &mut children[parent]).push(at);
    }
    for next in 0..slots.len() {
        parents_first.extend(&children[parents_first[next]]);
    }
    for at in parents_first.into_iter().rev() {
        let mut sub_agents = children[at].iter().filter_map(|&child| slots[child].take()).collect();
        slots[at].iter_mut().for_each(|thread| thread.sub_agents.append(&mut sub_agents));
    }
    slots.into_iter().flatten().collect()
}

/// Where threads are their own ancestors, one of them becomes the outermost, so that none is lost.
fn break_rings(parents: &mut [Option<usize>]) {
    let mut reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(at) = next.take() {
            match reached_from[at] {
                None => (reached_from[at], next) = (Some(start), parents[at]),
                Some(earlier) if earlier == start => parents[at] = None,
                Some(_) => {}
            }
        }
    }
}
