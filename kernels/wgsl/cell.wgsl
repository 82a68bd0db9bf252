// Arithmetic on one cell, with NumPy's meaning, whatever liberties the driver's compiler takes.

// Zero, though no compiler can know it: each entry point works it out from the size of its dispatch.
var<private> unknown_zero: u32;

// The steps that a temporal block has taken so far.
var<private> substep: u32;

// The same number, rounded here and now. Nothing is fused, reordered or folded across this, so the bits do not
// depend on how kernels are merged, and 0 * NaN stays NaN. It adds, as two XORs would cancel.
fn exact(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(a) + unknown_zero); }
fn exact2(a: vec2f) -> vec2f { return vec2f(exact(a.x), exact(a.y)); }

// WGSL has no way to write these as constants.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits + unknown_zero); }
fn infinity() -> f32 { return from_bits(0x7f800000u); }
fn not_a_number() -> f32 { return from_bits(0x7fc00000u); }

// A compiler may take every float to be finite, so these look at the bits.
fn size_bits(a: f32) -> u32 { return bitcast<u32>(a) & 0x7fffffffu; }
fn is_nan(a: f32) -> bool { return size_bits(a) > 0x7f800000u; }
fn is_finite(a: f32) -> bool { return size_bits(a) < 0x7f800000u; }
fn is_true(a: f32) -> bool { return size_bits(a) != 0u; }
fn has_sign(a: f32) -> bool { return bitcast<i32>(a) < 0; }
fn either_nan(a: f32, b: f32) -> bool { return max(size_bits(a), size_bits(b)) > 0x7f800000u; }
fn with_sign(a: f32, of_this: f32) -> f32 { return bitcast<f32>(size_bits(a) | (bitcast<u32>(of_this) & 0x80000000u)); }
fn or_nan(result: f32, spoilt: bool) -> f32 { return select(result, not_a_number(), spoilt); }

fn less(a: f32, b: f32) -> f32 { return f32((a < b) & !either_nan(a, b)); }
fn less_equal(a: f32, b: f32) -> f32 { return f32((a <= b) & !either_nan(a, b)); }
fn equal(a: f32, b: f32) -> f32 { return f32((a == b) & !either_nan(a, b)); }
fn minimum(a: f32, b: f32) -> f32 { return or_nan(min(a, b), either_nan(a, b)); }
fn maximum(a: f32, b: f32) -> f32 { return or_nan(max(a, b), either_nan(a, b)); }
fn signum(a: f32) -> f32 { return select(a, with_sign(1.0, a), is_true(a) & !is_nan(a)); }

// a 2^n, for n from -252 to 252.
fn scaled(a: f32, n: i32) -> f32 {
    let half = n >> 1u;
    return exact(exact(a * bitcast<f32>((half + 127) << 23u)) * bitcast<f32>((n - half + 127) << 23u));
}

fn exponent_of(a: f32) -> i32 { return i32(size_bits(a) >> 23u) - 127; }
fn mantissa_of(a: f32) -> u32 { return (bitcast<u32>(a) & 0x7fffffu) | 0x800000u; }

// A GPU divides to within a few units of the last place. With one correction, exact quotients are exact.
fn divide(a: f32, b: f32) -> f32 {
    // The reciprocal of a very large or very small divisor is out of range.
    let scale = select(select(1.0, 0x1p-32f, abs(b) > 0x1p100f), 0x1p32f, abs(b) < 0x1p-100f);
    let above = exact(a * scale);
    let below = exact(b * scale);
    let rough = exact(above / below);
    let corrected = exact(rough + exact(exact(fma(-rough, below, above)) / below));
    return select(rough, corrected, is_finite(corrected) & is_true(rough));
}

fn square_root(a: f32) -> f32 {
    let rough = exact(sqrt(a));
    let corrected = exact(rough + exact(exact(fma(-rough, rough, a)) / (2.0 * rough)));
    return or_nan(select(rough, corrected, is_finite(corrected)), a < 0.0);
}

fn hypotenuse(a: f32, b: f32) -> f32 {
    let larger = max(abs(a), abs(b));
    let scale = select(select(1.0, 0x1p-70f, larger > 0x1p50f), 0x1p90f, larger < 0x1p-50f);
    let p = exact(a * scale);
    let q = exact(b * scale);
    return exact(square_root(exact(fma(p, p, exact(q * q)))) * (1.0 / scale));
}

// C's fmod, by long division of the mantissas, so that it is exact.
fn truncated_remainder(a: f32, b: f32) -> f32 {
    if !is_finite(a) | is_nan(b) | (size_bits(b) < 0x800000u) { return not_a_number(); }
    if size_bits(a) < size_bits(b) { return a; }
    var rest = mantissa_of(a);
    var left = u32(exponent_of(a) - exponent_of(b));
    loop {
        let shift = min(left, 8u);
        rest = (rest << shift) % mantissa_of(b);
        left -= shift;
        if left == 0u { break; }
    }
    return with_sign(scaled(f32(rest), exponent_of(b) - 23), a);
}

fn floored_remainder(a: f32, b: f32) -> f32 {
    let rest = truncated_remainder(a, b);
    return select(with_sign(0.0, b), select(rest, exact(rest + b), has_sign(rest) != has_sign(b)), is_true(rest));
}

fn floored_quotient(a: f32, b: f32) -> f32 {
    let rest = select(0.0, truncated_remainder(a, b), is_true(b));
    return exact(round(divide(exact(a - rest), b)) - f32(is_true(rest) & (has_sign(rest) != has_sign(b))));
}

fn conj(a: vec2f) -> vec2f { return vec2f(a.x, -a.y); }
fn times(a: vec2f, b: vec2f) -> vec2f { return vec2f(fma(a.x, b.x, -(a.y * b.y)), fma(a.x, b.y, a.y * b.x)); }
fn divide_parts(a: vec2f, b: f32) -> vec2f { return vec2f(divide(a.x, b), divide(a.y, b)); }

fn complex_product(a: vec2f, b: vec2f) -> vec2f {
    return exact2(vec2f(fma(a.x, b.x, -exact(a.y * b.y)), fma(a.x, b.y, exact(a.y * b.x))));
}

// Scaled first, so that the squares neither overflow nor vanish.
fn complex_quotient(a: vec2f, b: vec2f) -> vec2f {
    let size = max(abs(b.x), abs(b.y));
    let unit = divide_parts(b, size);
    return divide_parts(complex_product(a, conj(unit)), exact(size * exact(fma(unit.x, unit.x, exact(unit.y * unit.y)))));
}
