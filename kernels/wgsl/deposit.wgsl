// Adding amounts at any places. The sums are 64-bit fixed point, so the order of the atomics changes no bit.

// How far to shift a value so that `bound`, which no sum exceeds, comes just short of 2^61.
fn fixed_shift(bound: f32) -> i32 { return 60 - exponent_of(bound); }

fn to_fixed(value: f32, bound: f32) -> vec2u {
    let size = round(scaled(abs(select(0.0, value, is_finite(value))), fixed_shift(bound)));
    let high = floor(size * 0x1p-32f);
    let words = vec2u(u32(exact(size - exact(high * 0x1p32f))), u32(high));
    return select(words, wide_negative(words), has_sign(value));
}

// A bound that is not finite makes every cell NaN.
fn from_fixed(sum: vec2u, bound: f32) -> f32 {
    let negative = sum.y >= 0x80000000u;
    let size = select(sum, wide_negative(sum), negative);
    let value = scaled(exact(fma(f32(size.y), 0x1p32f, f32(size.x))), -fixed_shift(bound));
    return or_nan(select(value, -value, negative), !is_finite(bound));
}

// Atomics have 32 bits. Whichever addition takes the low word round carries into the high one.
fn add_share(row: i32, col: i32, share: vec2u) {
    let i = inside_$edge(row, ${sums}_rows);
    let j = inside_$edge(col, ${sums}_cols);
    if ((i | j) >= 0) & ((share.x | share.y) != 0u) {
        let word = 2u * ${sums}_index(i, j);
        let carry = u32(atomicAdd(&$words[word], share.x) > ~share.x);
        atomicAdd(&$words[word + 1u], share.y + carry);
    }
}

fn deposit(amount: f32, col: f32, row: f32, bound: f32) {
    let across = exact(col - floor(col));
    let down = exact(row - floor(row));
    for (var corner = 0; corner < 4; corner++) {
        let of_row = exact(amount * select(exact(1.0 - down), down, corner >= 2));
        let share = exact(of_row * select(exact(1.0 - across), across, (corner & 1) == 1));
        $add(whole(floor(row)) + (corner >> 1u), whole(floor(col)) + (corner & 1), to_fixed(share, bound));
    }
}
