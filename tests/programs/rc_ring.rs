//! Drops its only handle on a ring of three `Rc`s, and keeps a map in a local of `main`.
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

struct Node {
    next: RefCell<Option<Rc<Node>>>,
    _payload: [u8; 1000],
}

fn make_ring() {
    let first = Rc::new(Node { next: RefCell::new(None), _payload: [0; 1000] });
    let mut last = first.clone();
    for _ in 0..2 {
        last = Rc::new(Node { next: RefCell::new(Some(last)), _payload: [0; 1000] });
    }
    *first.next.borrow_mut() = Some(last);
}

fn main() {
    // A thread's stale copies of its pointers end with it.
    std::thread::spawn(make_ring).join().unwrap();
    let mut cache = HashMap::new();
    for key in 0..50 {
        cache.insert(key, vec![0u8; 777]);
    }
    std::process::exit(cache.len() as i32 - 50);
}
