// The best element's rank in `x`, and its first index in `y`.

alias Value = vec4<u32>;

const NOWHERE = 0xffffffffu;

fn identity() -> Value {
    return Value(NOWHERE, NOWHERE, 0u, 0u);
}

fn lift(word: u32, index: u32) -> Value {
    return Value(extreme_rank(KIND, MAXIMUM, word), index, 0u, 0u);
}

fn combine(a: Value, b: Value) -> Value {
    return select(a, b, b.x < a.x || (b.x == a.x && b.y < a.y));
}

fn write_answer(best: Value) {
    var answer = best.y;
    if !WANTS_INDEX {
        // The element itself, since its rank has lost the sign of a zero and the payload of a NaN.
        answer = params.when_empty;
        if best.y != NOWHERE {
            answer = input[params.input_at + best.y];
        }
    }
    output[params.output_at] = answer;
}
