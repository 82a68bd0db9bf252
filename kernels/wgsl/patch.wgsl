// A thread's cells in a patch, and their neighbours. Each pair is a row and a column.
//
// The kernel declares `grid_size`, `patch_size`, `rim_size` and `tiles`. A patch's sides are powers of two.

// Where a thread's first cell lies: in the patch, beyond the grid's edges if need be, and wrapped onto the grid.
var<private> in_patch: vec2i;
var<private> unwrapped: vec2i;
var<private> first_cell: vec2i;

fn find_cells(group: u32, thread: u32, across: u32, own_rows: i32) {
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

// A place beyond the patch wraps round it, since what is read there reaches only the rim.
fn tile_index(tile: i32, down: i32, right: i32) -> u32 {
    let place = (in_patch + vec2i(down, right)) & (patch_size - 1);
    return u32((tile * patch_size.x + place.x) * patch_size.y + place.y);
}

fn near_wrapped(tile: i32, slot: i32, down: i32, right: i32) -> f32 { return tiles[tile_index(tile, slot + down, right)]; }

fn near(tile: i32, slot: i32, down: i32, right: i32) -> f32 {
    let own = vec2i(own_row(slot), first_cell.y);
    let i = select(own.x, inside_$edge(own.x + down, grid_size.x), down != 0);
    let j = select(own.y, inside_$edge(own.y + right, grid_size.y), right != 0);
    return select(tiles[tile_index(tile, slot + i - own.x, j - own.y)], 0.0, (i | j) < 0);
}
