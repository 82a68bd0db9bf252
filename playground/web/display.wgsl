// Draws a view's pixels over a canvas, enlarged with the Catmull-Rom filter.

struct Region { grid: vec2f, centre: vec2f, zoom: f32 }
struct Corner { @builtin(position) position: vec4f, @location(0) place: vec2f }

@group(0) @binding(0) var<uniform> region: Region;
@group(0) @binding(1) var<storage> pixels: array<u32>;

@vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let at = vec2f(vec2u(index & 1, index >> 1)) * 4 - 1;
    return Corner(vec4f(at, 0, 1), at * vec2f(0.5, -0.5));
}

fn weights(t: f32) -> vec4f {
    return vec4f(0, 1, 0, 0) + t * (vec4f(-0.5, 0, 0.5, 0) + t * (vec4f(1, -2.5, 2, -0.5) + t * vec4f(-0.5, 1.5, -1.5, 0.5)));
}

fn colour(cell: u32) -> vec4f { return unpack4x8unorm(pixels[cell]); }

// The taps are written out, as a loop over them is twice as slow without a graphics card.
fn along_row(start: u32, cols: vec4u, across: vec4f) -> vec4f {
    let at = start + cols;
    return mat4x4f(colour(at.x), colour(at.y), colour(at.z), colour(at.w)) * across;
}

@fragment fn shade(@location(0) place: vec2f) -> @location(0) vec4f {
    let at = region.centre + place * region.grid / region.zoom - 0.5;
    let taps = vec4f(-1, 0, 1, 2);
    let cols = vec4u(clamp(floor(at.x) + taps, vec4f(0), vec4f(region.grid.x - 1)));
    let starts = vec4u(clamp(floor(at.y) + taps, vec4f(0), vec4f(region.grid.y - 1))) * u32(region.grid.x);
    let across = weights(fract(at.x));
    let rows = mat4x4f(
        along_row(starts.x, cols, across), along_row(starts.y, cols, across),
        along_row(starts.z, cols, across), along_row(starts.w, cols, across));
    return vec4f((rows * weights(fract(at.y))).rgb, 1);
}
