// Compiled both for the host and for each CPU.

/// Passes `each` two numbers and what the four operations and the comparisons make of them. The
/// numbers have long runs of equal bits and overlap in part, which is where rounding goes wrong.
fn arithmetic(mut each: impl FnMut([u64; 7])) {
    let mut state = 1u32;
    let mut below = move |bound: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        u64::from((state >> 8) % bound)
    };
    for _ in 0..100_000 {
        let scale = [0, 1000, 1000, 1984][below(4) as usize];
        let mut number = || {
            let noise = below(1 << 24) << 28 | below(1 << 24);
            let runs = u64::MAX << below(53) ^ u64::MAX << below(53);
            let fraction = [0, runs, noise, noise ^ runs][below(4) as usize] & ((1 << 52) - 1);
            core::hint::black_box(f64::from_bits(
                below(2) << 63 | (scale + below(64)) << 52 | fraction,
            ))
        };
        let (a, b) = (number(), number());
        let order = [a < b, a <= b, a == b, a >= b, a > b]
            .iter()
            .fold(0, |all, &bit| 2 * all + u64::from(bit));
        let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
        each([
            bits(a),
            bits(b),
            bits(a + b),
            bits(a - b),
            bits(a * b),
            bits(a / b),
            order,
        ]);
    }
}
