// Data that Rust's library allocates, each piece for a function of its own.
use std::sync::atomic::AtomicU64;

struct Tally {
    hits: AtomicU64,
    misses: AtomicU64,
}

static TALLY: Tally = Tally { hits: AtomicU64::new(0), misses: AtomicU64::new(0) };

#[inline(never)]
fn scan(words: *const u64, count: usize) {
    for i in 0..20000 {
        unsafe { words.add(i % count).read_volatile() };
    }
}

#[inline(never)]
fn grow_vector() {
    let mut numbers = Vec::new();
    for i in 0..64 {
        numbers.push(i);
    }
    scan(numbers.as_ptr(), 64);
}

#[inline(never)]
fn make_box() {
    let words = std::hint::black_box(Box::new([1u64; 64]));
    scan(words.as_ptr(), 64);
}

fn main() {
    grow_vector();
    make_box();
    let tally = std::hint::black_box(&TALLY);
    scan(tally.hits.as_ptr(), 1);
    scan(tally.misses.as_ptr(), 1);
}
