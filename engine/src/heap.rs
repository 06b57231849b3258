//! Arrays that are too large for a thread's stack.

/// An array of copies of `value`, which is built on the heap.
pub fn filled<T: Clone, const LENGTH: usize>(value: T) -> Box<[T; LENGTH]> {
    let Ok(array) = vec![value; LENGTH].try_into() else {
        unreachable!("the length is LENGTH");
    };
    array
}
