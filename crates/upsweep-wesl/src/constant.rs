//! The two kinds of expression that the linker must evaluate itself: conditions, and the bounds of unrolled loops.

use crate::syntax::MAX_DEPTH;
use crate::tokens::Cursor;

/// Gives the value of a name or a path.
pub(crate) type LookUp<'l, 'a> = &'l dyn Fn(&[&'a str]) -> Option<u32>;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&[&str]]; 4] =
    [&[&["|", "|"]], &[&["&", "&"]], &[&["+"], &["-"]], &[&["*"], &["/"]]];

/// The value of an expression of whole numbers, in which true is 1. `None` if it has anything else.
pub(crate) fn evaluate<'a>(tokens: &[&'a str], look_up: LookUp<'_, 'a>) -> Option<u32> {
    let mut cursor = Cursor::new(tokens);
    binary(&mut cursor, 0, 0, look_up).filter(|_| cursor.peek().is_none())
}

/// The value of a literal such as `4u`, `0xffu` or `true`.
pub(crate) fn literal(token: &str) -> Option<u32> {
    let number = token.trim_end_matches('u');
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    token.parse().map(|flag: bool| flag.into()).or(u32::from_str_radix(digits, radix)).ok()
}

fn binary<'a>(
    cursor: &mut Cursor<'_, 'a>,
    level: usize,
    depth: usize,
    look_up: LookUp<'_, 'a>,
) -> Option<u32> {
    let Some(operators) = LEVELS.get(level) else { return unary(cursor, depth, look_up) };
    let mut left = binary(cursor, level + 1, depth, look_up)?;
    while let Some(operator) = operators.iter().find(|operator| cursor.eat(operator)) {
        let right = binary(cursor, level + 1, depth, look_up)?;
        left = match operator[0] {
            "|" => left | right,
            "&" => left & right,
            "+" => left.checked_add(right)?,
            "-" => left.checked_sub(right)?,
            "*" => left.checked_mul(right)?,
            _ => left.checked_div(right)?,
        };
    }
    Some(left)
}

fn unary<'a>(cursor: &mut Cursor<'_, 'a>, depth: usize, look_up: LookUp<'_, 'a>) -> Option<u32> {
    if depth > MAX_DEPTH {
        None
    } else if cursor.eat(&["!"]) {
        unary(cursor, depth + 1, look_up).map(|value| (value == 0).into())
    } else if cursor.eat(&["("]) {
        binary(cursor, 0, depth + 1, look_up).filter(|_| cursor.eat(&[")"]))
    } else if let Some(value) = literal(cursor.peek()?) {
        cursor.next().and(Some(value))
    } else {
        look_up(&cursor.path()?)
    }
}
