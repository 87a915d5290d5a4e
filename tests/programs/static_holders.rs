// Keeps blocks of 1111 bytes in a static, and blocks of 2222 bytes in a thread-local variable.
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Mutex;

static CACHE: Mutex<Option<HashMap<u32, Vec<u8>>>> = Mutex::new(None);

thread_local! {
    // Spare room in the vector could keep stale pointers of the map's.
    static RECENT: RefCell<Vec<Vec<u8>>> = RefCell::new(Vec::with_capacity(10));
}

extern "C" {
    fn heapscope_inspect_heap();
}

fn main() {
    for key in 0..10 {
        CACHE.lock().unwrap().get_or_insert_with(HashMap::new).insert(key, vec![1; 1111]);
        RECENT.with(|recent| recent.borrow_mut().push(vec![2; 2222]));
    }
    unsafe { heapscope_inspect_heap() };
}
