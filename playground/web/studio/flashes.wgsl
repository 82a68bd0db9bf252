// Slows a picture down while it flashes, by the rule of playground/display/flash_limiter.py.

const REGIONS = 6u; // each way
const WATCHED = 108u; // red, green and blue in each region
const SWING = 0.085;
const SWINGS_A_SECOND = 6u;
const HELD_FOR = 1.0;

struct Region { grid: vec2f, centre: vec2f, zoom: f32 }
struct Clock { now: f32, seconds: f32, moving: f32 }
// One colour of one region: its means in this frame, its extremes since its last swing, and when it swung.
struct Watch { light: f32, along: f32, square: f32, low: f32, high: f32, heading: f32, swings: u32, times: array<f32, 6> }
struct State { share: f32, until: f32, watches: array<Watch, WATCHED> }

@group(0) @binding(0) var<uniform> region: Region;
@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage> pixels: array<u32>;
@group(0) @binding(3) var<storage, read_write> shown: array<vec2u>; // 16 bits a colour, so that small steps add up
@group(0) @binding(4) var<storage, read_write> limited: array<u32>;
@group(0) @binding(5) var<storage, read_write> state: State;

var<workgroup> sums: array<mat3x3f, 64>;

fn shown_at(cell: u32) -> vec3f {
    return vec3f(unpack2x16unorm(shown[cell].x), unpack2x16unorm(shown[cell].y).x);
}

// The regions divide the part of the view that the pane shows.
@compute @workgroup_size(8, 8)
fn measure(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    let side = region.grid / region.zoom / f32(REGIONS);
    let corner = region.centre + side * (vec2f(group.xy) - f32(REGIONS) / 2);
    let first = vec2u(clamp(corner, vec2f(0), region.grid - 1));
    let end = max(first + 1, vec2u(clamp(corner + side, vec2f(0), region.grid)));
    var sum = mat3x3f();
    for (var row = first.y + thread.y; row < end.y; row += 8) {
        for (var col = first.x + thread.x; col < end.x; col += 8) {
            let cell = row * u32(region.grid.x) + col;
            let fresh = unpack4x8unorm(pixels[cell]).rgb;
            let old = shown_at(cell);
            sum += mat3x3f(fresh * fresh, old * (fresh - old), (fresh - old) * (fresh - old));
        }
    }
    sums[index] = sum * (1 / f32((end.x - first.x) * (end.y - first.y)));
    workgroupBarrier();
    if index >= 3 { return; }
    var means = vec3f(0);
    for (var each = 0; each < 64; each++) { means += transpose(sums[each])[index]; }
    let watch = &state.watches[3 * (group.y * REGIONS + group.x) + index];
    (*watch).light = means.x;
    (*watch).along = means.y;
    (*watch).square = means.z;
}

@compute @workgroup_size(1)
fn decide() {
    var share = 1.0;
    for (var index = 0u; index < WATCHED; index++) {
        var watch = state.watches[index];
        let rose = watch.light - watch.low >= SWING && watch.heading <= 0;
        let fell = watch.high - watch.light >= SWING && watch.heading >= 0;
        watch.low = select(min(watch.low, watch.light), watch.light, rose || fell);
        watch.high = select(max(watch.high, watch.light), watch.light, rose || fell);
        if rose || fell {
            watch.heading = select(-1.0, 1.0, rose);
            watch.times[watch.swings % SWINGS_A_SECOND] = clock.now;
            watch.swings++;
        }
        if watch.swings >= SWINGS_A_SECOND && watch.times[watch.swings % SWINGS_A_SECOND] > clock.now - 1 {
            state.until = clock.now + HELD_FOR;
        }
        state.watches[index] = watch;
        let most = SWING * f32(SWINGS_A_SECOND) * clock.seconds;
        while share > 1e-3 && abs(2 * share * watch.along + share * share * watch.square) > most { share *= 0.9; }
    }
    state.share = select(1.0, share, clock.moving > 0 && clock.now < state.until);
}

@compute @workgroup_size(8, 8)
fn blend(@builtin(global_invocation_id) at: vec3u) {
    if any(at.xy >= vec2u(region.grid)) { return; }
    let cell = at.y * u32(region.grid.x) + at.x;
    let colour = mix(shown_at(cell), unpack4x8unorm(pixels[cell]).rgb, state.share);
    shown[cell] = vec2u(pack2x16unorm(colour.rg), pack2x16unorm(vec2f(colour.b, 0)));
    limited[cell] = pack4x8unorm(vec4f(colour, 1));
}
