// What stands in for 64-bit numbers: pairs of floats (large, small), and pairs of words (low, high).

// A sum and its rounding error (Knuth).
fn two_sum(a: f32, b: f32) -> vec2f {
    let sum = exact(a + b);
    let from_b = exact(sum - a);
    return vec2f(sum, exact(exact(a - exact(sum - from_b)) + exact(b - from_b)));
}

fn wide_sum(a: vec2f, b: vec2f) -> vec2f {
    let large = two_sum(a.x, b.x);
    return two_sum(large.x, exact(large.y + exact(a.y + b.y)));
}

// A float as two of 12 bits each, whose products are exact.
fn halves(a: f32) -> vec2f {
    let high = bitcast<f32>(bitcast<u32>(a) & 0xfffff000u);
    return vec2f(high, exact(a - high));
}

// A product and its rounding error (Dekker). WGSL's fma need not be fused.
fn wide_times(a: vec2f, b: vec2f) -> vec2f {
    let large = exact(a.x * b.x);
    let p = halves(a.x);
    let q = halves(b.x);
    let error = exact(exact(exact(exact(p.x * q.x) - large) + exact(p.x * q.y)) + exact(p.y * q.x));
    return two_sum(large, exact(exact(error + exact(p.y * q.y)) + exact(exact(a.x * b.y) + exact(a.y * b.x))));
}

fn wide_quotient(a: vec2f, b: vec2f) -> vec2f {
    let rough = divide(a.x, b.x);
    return two_sum(rough, divide(wide_sum(a, -wide_times(vec2f(rough, 0.0), b)).x, b.x));
}

fn wide_floor(a: vec2f) -> vec2f {
    return two_sum(floor(a.x), select(0.0, floor(a.y), floor(a.x) == a.x));
}

fn wide_product(a: u32, b: u32) -> vec2u {
    let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

fn wide_negative(a: vec2u) -> vec2u { return vec2u(0u - a.x, ~a.y + u32(a.x == 0u)); }
