//! Reading one full-size reply, beside the `prometheus-parse` crate.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vllm_slo_exporter::core::engine::PageReader;
use vllm_slo_exporter::core::exposition::{Sample, ScanError, Scanner};
use vllm_slo_exporter::sim::{PageSize, Scenario, Simulator};

/// About what one read from a socket brings.
const PIECE_BYTES: usize = 8 * 1_024;

fn scan(page: &str) -> usize {
    let mut samples = 0;
    let mut scanner = Scanner::default();
    for piece in page.as_bytes().chunks(PIECE_BYTES) {
        let scanned = scanner.feed(piece, &mut |sample: &Sample<'_>| {
            black_box(sample);
            samples += 1;
            Ok::<_, ScanError>(())
        });
        scanned.unwrap();
    }
    samples
}

fn read_page(criterion: &mut Criterion) {
    let mut scenario = Scenario::new("meta-llama/Llama-3.3-70B-Instruct", 1);
    scenario.shape.size = PageSize::Full;
    let mut server = Simulator::new(scenario);
    server.advance_to(3_600.0);
    let page = server.page();
    assert_eq!(scan(&page), page.lines().filter(|line| !line.starts_with('#')).count());

    let mut group = criterion.benchmark_group("reply");
    group.throughput(Throughput::Bytes(page.len() as u64));
    group.bench_function("every sample", |bencher| bencher.iter(|| scan(&page)));
    let read = |scanner: Scanner| {
        let mut reader = PageReader::with(scanner);
        page.as_bytes().chunks(PIECE_BYTES).for_each(|piece| reader.feed(piece).unwrap());
        (reader.take_outline(), reader.finish().unwrap())
    };
    group.bench_function("snapshot", |bencher| bencher.iter(|| read(Scanner::default())));
    let snapshot = read(Scanner::default()).1;
    let model = snapshot.engines().find_map(|engine| engine.model.clone()).unwrap();
    let outline = Arc::new(read(Scanner::learning(model.clone())).0.unwrap());
    group.bench_function("snapshot by outline", |bencher| {
        bencher.iter(|| read(Scanner::following(outline.clone(), model.clone())));
    });
    // That crate skips every name with a colon.
    let without_colons = page.replace("vllm:", "vllm_");
    group.bench_function("prometheus-parse", |bencher| {
        bencher.iter(|| {
            let lines = without_colons.lines().map(|line| Ok(line.to_owned()));
            prometheus_parse::Scrape::parse(lines).unwrap()
        });
    });
}

criterion_group!(benches, read_page);
criterion_main!(benches);
