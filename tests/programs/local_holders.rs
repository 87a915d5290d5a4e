// Blocks that only local variables hold.

extern "C" {
    fn heapscope_inspect_heap();
}

struct Cache {
    hits: u64,
    entries: [Vec<u8>; 2],
}

#[inline(never)]
fn serve() {
    let cache = Cache { hits: 0, entries: [Vec::new(), vec![1; 2001]] };
    let boxed = Box::new([2u8; 2002]);
    black_box((&cache, &boxed));
    unsafe { heapscope_inspect_heap() };
    black_box((&cache.hits, &cache.entries, &boxed));
}

fn main() {
    serve();
}

// The standard library has this only since Rust 1.66.
#[inline(never)]
fn black_box<T>(value: T) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) &value) };
}
