// Generics, trait objects, unwinding, atomics and wide integers.
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
pub enum Tree {
    Leaf(i128),
    Pair(Box<Tree>, Box<Tree>),
}

pub fn sum(tree: &Tree) -> Option<i128> {
    CALLS.fetch_add(1, Ordering::Relaxed);
    match tree {
        Tree::Leaf(value) => value.checked_mul(1 << 100),
        Tree::Pair(left, right) => Some(sum(left)? + sum(right)?),
    }
}

fn boxed<T: Debug + 'static>(value: T) -> Box<dyn Debug> {
    Box::new(value)
}

pub fn describe(tree: Tree, scale: f64) -> String {
    format!("{:?}", [boxed(tree), boxed(scale as u8), boxed(scale)])
}

pub fn dot(a: &[u32], b: &[u32]) -> Vec<u32> {
    a.iter().zip(b).map(|(x, y)| x * y / a[3]).collect()
}
