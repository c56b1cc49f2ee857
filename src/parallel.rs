//! A parallel map that is bounded and keeps its order.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, sync_channel};

/// Jobs in flight for each thread. Most of them are finished, and wait for earlier ones.
const WINDOW: usize = 8;
const LARGE_JOB_BYTES: usize = 4 << 20;

/// Maps `jobs` on the thread pool and hands each result to `sink`, in the order of the jobs.
///
/// `jobs` and `sink` stay on the calling thread, so a reader behind them need not be `Send`.
/// Only a few jobs per thread are in flight, so memory follows the window, not the input. A job
/// that holds many `bytes` is finished before the next is taken.
pub(crate) fn map_in_order<Job: Send, Done: Send>(
    mut jobs: impl Iterator<Item = Job>,
    bytes: impl Fn(&Job) -> usize,
    map: impl Fn(Job) -> Done + Sync,
    mut sink: impl FnMut(Done),
) {
    let Some(first) = jobs.next() else { return };
    let second = jobs.next();
    let threads = rayon::current_num_threads();
    let alone = second.is_none() || threads == 1;
    let jobs = std::iter::once(first).chain(second).chain(jobs);
    if alone {
        return jobs.map(map).for_each(sink);
    }

    let (map, queued) = (&map, &AtomicUsize::new(0));
    rayon::in_place_scope(|scope| {
        let mut window = VecDeque::new();
        for job in jobs {
            if bytes(&job) > LARGE_JOB_BYTES {
                window.drain(..).filter_map(finish).for_each(&mut sink);
                sink(map(job));
                continue;
            }
            let (done, receiver) = sync_channel(1);
            queued.fetch_add(1, Relaxed);
            scope.spawn(move |_| {
                queued.fetch_sub(1, Relaxed);
                drop(done.send(map(job)));
            });
            window.push_back(receiver);
            // Once the other threads have enough work, this one runs the newest job, whose bytes
            // are still in its cache.
            if queued.load(Relaxed) > threads {
                rayon::yield_local();
            }
            while let Some(done) = window.front().and_then(|oldest| oldest.try_recv().ok()) {
                window.pop_front();
                sink(done);
            }
            if window.len() > WINDOW * threads {
                window.pop_front().and_then(finish).map(&mut sink);
            }
        }
        window.into_iter().filter_map(finish).for_each(sink);
    });
}

/// Waits for a job, running queued ones meanwhile. `None` if it panicked, which the scope reports.
fn finish<Done>(job: Receiver<Done>) -> Option<Done> {
    loop {
        if let Ok(done) = job.try_recv() {
            return Some(done);
        }
        if rayon::yield_local() != Some(rayon::Yield::Executed) {
            return job.recv().ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_jobs() {
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut seen = Vec::new();
            let bytes = |n: &usize| n % 7 * LARGE_JOB_BYTES / 5;
            pool.install(|| map_in_order(0..500, bytes, |n| n * 2, |n| seen.push(n)));
            assert_eq!(seen, (0..500).map(|n| n * 2).collect::<Vec<_>>());
        }
    }
}
