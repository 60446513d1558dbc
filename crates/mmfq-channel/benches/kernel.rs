//! One slot of the kernel from 20 to 10,000 pairs, and its cost per link on each instruction set, on one thread.

#[path = "../tests/plain/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod plain;

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use mmfq_channel::{InstructionSet, Interference, Kernel, Propagation};
use plain::{NOISE_W, Swarm};
use rand::{RngExt, SeedableRng};

fn by_size(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    for interference in [Interference::Neighbours, Interference::All] {
        let mut group = criterion.benchmark_group(format!("pairs/{interference:?}"));
        for n_pairs in [20, 100, 400, 2000, 10_000] {
            // Several swarms in turn, or the branch predictor would learn the one.
            let swarms: Vec<_> = (0..32).map(|seed| Swarm::random(seed, n_pairs, 80, false)).collect();
            let (mut kernel, mut turns) =
                (Kernel::new(&Propagation::default(), NOISE_W, 150.0, interference), swarms.iter().cycle());
            group.throughput(Throughput::Elements(n_pairs as u64));
            group.bench_function(BenchmarkId::from_parameter(n_pairs), |timer| {
                timer.iter(|| kernel.transmit(&turns.next().unwrap().scene()))
            });
        }
    }
}

/// A thousand pairs on one channel make a million links, and all other work negligible.
fn by_instruction_set(criterion: &mut Criterion) {
    let swarm = Swarm::random(0, 1000, 1, false);
    let mut group = criterion.benchmark_group("million-links");
    for set in InstructionSet::available() {
        let mut kernel =
            Kernel::new(&Propagation::default(), NOISE_W, 0.0, Interference::All).with_instruction_set(set);
        group.bench_function(set.name(), |timer| timer.iter(|| kernel.transmit(&swarm.scene())));
    }
    let mut rng = rand_pcg::Pcg64Dxsm::seed_from_u64(0);
    group.bench_function("plain", |timer| {
        timer.iter(|| {
            for rx in swarm.rx.iter() {
                black_box(swarm.tx.iter().map(|tx| plain::gain(tx, rx, black_box(2.2), rng.random())).sum::<f64>());
            }
        });
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = by_size, by_instruction_set
}
criterion_main!(benches);
