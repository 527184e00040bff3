// Prints its own backtrace, as addresses, each time that it calls mark().
use std::ffi::c_void;
use std::hint::black_box;

type Visitor = extern "C" fn(*mut c_void, &mut Vec<String>) -> i32;

#[allow(improper_ctypes)]
extern "C" {
    fn _Unwind_Backtrace(visit: Visitor, frames: &mut Vec<String>) -> i32;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
}

extern "C" fn visit(context: *mut c_void, frames: &mut Vec<String>) -> i32 {
    frames.push(format!("{:#x}", unsafe { _Unwind_GetIP(context) } - 4));
    0
}

#[no_mangle]
#[inline(never)]
fn mark() {
    unsafe { std::arch::asm!("nop") }
}

#[no_mangle]
#[inline(never)]
fn point() {
    let mut frames = Vec::new();
    unsafe { _Unwind_Backtrace(visit, &mut frames) };
    println!("{}", frames.join(" "));
    mark();
}

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        point();
    }
}

#[inline(never)]
fn panicking(depth: u32) {
    let _guard = Guard;
    if black_box(depth) == 0 {
        std::panic::resume_unwind(Box::new(depth));
    }
    panicking(depth - 1);
}

#[inline(never)]
fn work() {
    let mut numbers = black_box(vec![3, 1, 2]);
    numbers.sort_by(|a, b| {
        point();
        a.cmp(b)
    });
    assert!(std::panic::catch_unwind(|| panicking(2)).is_err());
    point();
}

fn main() {
    work();
    std::thread::spawn(work).join().unwrap();
}
