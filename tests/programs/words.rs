// Generic functions, closures and library containers, with much of it inlined.
use std::collections::{BTreeMap, HashMap};
#[inline(never)]
fn largest<T: Ord + Copy>(v: &[T]) -> T { *v.iter().max().unwrap() }
#[inline(never)]
fn apply(n: u64, f: &dyn Fn(u64) -> u64) -> u64 { (0..n).map(f).sum() }
#[inline(never)]
fn count(n: u64) -> HashMap<String, u64> {
    let mut m = HashMap::new();
    for i in 0..n {
        *m.entry(format!("w{}", i * 7919 % 211)).or_insert(0) += i;
    }
    m
}
fn main() {
    let n = 2000 * std::env::args().count() as u64;
    let m = count(n);
    let mut v: Vec<u64> = m.values().copied().collect();
    v.sort_by_key(|x| x % 1009);
    let t: BTreeMap<_, _> = v.iter().map(|x| (*x as u32, x + 1)).collect();
    let w: Vec<u32> = t.keys().copied().collect();
    let a = apply(n, &|x| x * n % 13);
    let b = apply(n, &|x| x / n + 7);
    println!("{} {} {}", largest(&v), largest(&w), a + b);
}
