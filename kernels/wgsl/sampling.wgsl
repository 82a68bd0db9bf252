// Reading an array at other places than the cell's own, and what lies beyond its edges.
//
// WGSL cannot pass an array to a function, so a function with a $name in it is written out for each use.
// An array `a` is read as a(row, col), and has the constants a_rows and a_cols.

// Beyond 2^30 a position has no fraction left, and would overflow an index.
fn whole(position: f32) -> i32 { return i32(select(0.0, position, size_bits(position) < 0x4e800000u)); }

// The cell that an index stands for, or -1 for the zero beyond an edge. Drivers differ on the % of a negative.
fn inside_wrap(index: i32, count: i32) -> i32 {
    let rest = i32(u32(select(index, -1 - index, index < 0)) % u32(count));
    return select(rest, count - 1 - rest, index < 0);
}
fn inside_zero(index: i32, count: i32) -> i32 { return select(index, -1, (index < 0) | (index >= count)); }
fn inside_clamp(index: i32, count: i32) -> i32 { return clamp(index, 0, count - 1); }
fn inside_reflect(index: i32, count: i32) -> i32 {
    let folded = inside_wrap(index, 2 * count);
    return min(folded, 2 * count - 1 - folded);
}

fn cell_of(row: i32, col: i32) -> $type {
    let i = inside_$edge(row, ${source}_rows);
    let j = inside_$edge(col, ${source}_cols);
    return select($source(max(i, 0), max(j, 0)), $type(), (i | j) < 0);
}

fn between(first: f32, second: f32, share: f32) -> f32 { return exact(first + exact(exact(second - first) * share)); }

// A sampler is not used: its weights have 8 bits.
fn bilinear(col: f32, row: f32) -> f32 {
    let i = whole(floor(row));
    let j = whole(floor(col));
    let across = exact(col - floor(col));
    let upper = between($cell(i, j), $cell(i, j + 1), across);
    let lower = between($cell(i + 1, j), $cell(i + 1, j + 1), across);
    return between(upper, lower, exact(row - floor(row)));
}

// With a field that is zero beyond `down` and `right` of its origin. Adding up by rows keeps the rounding small.
fn convolve(down: i32, right: i32, row: i32, col: i32) -> f32 {
    let top = ${kernel}_rows / 2 - down;
    let left = ${kernel}_cols / 2 - right;
    var total = 0.0;
    for (var i = 0; i < min(2 * down + 1, ${kernel}_rows); i++) {
        var part = 0.0;
        for (var j = 0; j < min(2 * right + 1, ${kernel}_cols); j++) {
            part = fma($kernel(top + i, left + j), $cell(row + down - i, col + right - j), part);
        }
        total = exact(total + exact(part));
    }
    return total;
}

// A picture of bytes, four to a cell, through a tent filter that reaches so far to either side.
fn texel(col: f32, row: f32, across: f32, down: f32) -> f32 {
    var total = 0.0;
    var weights = 0.0;
    for (var i = whole(floor(row - down)) + 1; i < whole(ceil(row + down)); i++) {
        for (var j = whole(floor(col - across)) + 1; j < whole(ceil(col + across)); j++) {
            let weight = exact((down - abs(f32(i) - row)) * (across - abs(f32(j) - col)));
            let byte = $first + $stride * inside_clamp(j, $count);
            let word = $source(inside_clamp(i, ${source}_rows), byte >> 2u);
            total = fma(weight, f32((word >> (8u * u32(byte & 3))) & 255u), total);
            weights += weight;
        }
    }
    return divide(total, weights);
}

// NaN shows as 0.
fn level(value: f32, levels: i32) -> u32 {
    return u32(exact(clamp(select(value, 0.0, is_nan(value)), 0.0, 1.0) * f32(levels - 1)) + 0.5);
}

// An RGBA8 pixel, which travels in a float's four bytes.
fn colour(red: f32, green: f32, blue: f32) -> u32 {
    return level(red, 256) | (level(green, 256) << 8u) | (level(blue, 256) << 16u) | 0xff000000u;
}
