// A thread's cells in a patch, and their neighbours. Each pair is a row and a column.
//
// The kernel declares `grid_size`, `patch_size`, `rim_size`, `own_rows` and `tiles`. A patch's sides are powers of two.

var<private> own_thread: u32;
// Where a thread's first cell lies: in the patch, beyond the grid's edges if need be, and wrapped onto the grid.
var<private> in_patch: vec2i;
var<private> unwrapped: vec2i;
var<private> first_cell: vec2i;

fn find_cells(group: u32, thread: u32, across: u32) {
    own_thread = thread;
    in_patch = vec2i(i32(thread / u32(patch_size.y)) * own_rows, i32(thread)) & (patch_size - 1);
    unwrapped = vec2i(vec2u(group / across, group % across)) * (patch_size - 2 * rim_size) - rim_size + in_patch;
    first_cell = vec2i(inside_wrap(unwrapped.x, grid_size.x), inside_wrap(unwrapped.y, grid_size.y));
}

// A thread has no more rows than the grid.
fn own_row(slot: i32) -> i32 { return first_cell.x + slot - select(0, grid_size.x, first_cell.x + slot >= grid_size.x); }

fn is_kept(slot: i32) -> bool {
    let place = in_patch + vec2i(slot, 0);
    return all((place >= rim_size) & (place < patch_size - rim_size) & (unwrapped + vec2i(slot, 0) < grid_size));
}

// A tile holds every thread's first cell, then every thread's second, and so on. So an index is a constant plus
// the number of a thread nearby. That wraps round the patch, since what is read beyond it reaches only the rim.
fn tile_index(tile: i32, down: i32, right: i32) -> u32 {
    let threads = u32(patch_size.x / own_rows * patch_size.y);
    let bands = i32(down >= own_rows) - i32(down < 0);
    let other = (own_thread + u32(bands * patch_size.y + right)) & (threads - 1u);
    return (u32(tile * own_rows + down - bands * own_rows) * threads) | other;
}

// The cell so far down from a thread's first, and so far right. Both are constants, so the branch is no cost.
fn near(down: i32, right: i32) -> f32 {
    if right == 0 && down >= 0 && down < own_rows { return $own[down]; }
    return tiles[tile_index($tile, down, right)];
}

// Zero times a value is NaN unless that is finite. A compiler cannot know that this is zero.
fn poisoned(poison: f32, value: f32, counts: bool) -> f32 {
    return select(poison, fma(value, bitcast<f32>(unknown_zero), poison), counts);
}
