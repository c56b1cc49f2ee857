//! How fast recordings are read and written. Every input is made here: `cargo bench`.

mod inputs;

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use turnscribe::Reader;

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, make) in inputs::WORKLOADS {
        let input = folder.path().join(name);
        let bytes = make(&input).expect("room for the input");
        let mut group = criterion.benchmark_group(*name);
        group.throughput(Throughput::Bytes(bytes));

        group.bench_function("main job", |bencher| {
            bencher.iter(|| Reader::new().read([&input]).write_to(folder.path().join("out"), &[]));
        });
        group.bench_function("strict read", |bencher| {
            bencher.iter(|| black_box(Reader::new().strict(true).read([&input])));
        });
        group.finish();
    }
    criterion.final_summary();
}
