// `fill` allocates 8000 bytes, three times.
extern "C" {
    fn malloc(bytes: usize) -> *mut u8;
}

static mut KEPT: *mut u8 = std::ptr::null_mut();

#[inline(never)]
fn fill(bytes: usize) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(KEPT), malloc(bytes)) }
}

fn main() {
    for _ in 0..3 {
        fill(8000);
    }
}
