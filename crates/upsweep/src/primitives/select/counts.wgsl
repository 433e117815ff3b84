// What the tiles of a select hand on: how many they keep.

alias Value = u32;

const PIECES = 1u;
const EXACT = true;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return pieces[0];
}
