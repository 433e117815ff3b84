//! Writes loops out in full, which WGSL has no way to ask for.
//!
//! An array stays in registers only while every index is a constant. Drivers unroll a small loop by
//! themselves, but not one that holds another loop, nor one that counts its turns for safety.

const MARK: &str = " { // unroll";

/// `source` with each `for (var i = 0u; i < COUNT; i++) { // unroll` written out, where `COUNT` is
/// one of `constants`. The body must not `break` or `continue` it.
pub(crate) fn unrolled(source: &str, constants: &[(&str, u32)]) -> String {
    let (mut text, mut lines) = (String::new(), source.lines());
    while let Some(line) = lines.next() {
        let Some((indent, header)) =
            line.strip_suffix(MARK).and_then(|line| line.split_once("for (var "))
        else {
            text += line;
            text.push('\n');
            continue;
        };
        let (index, _) = header.split_once(' ').unwrap_or_default();
        let bound = constants.iter().find(|(name, _)| header.contains(&format!("< {name};")));
        let (_, count) = bound.expect("an unrolled loop ends at a declared constant");
        let closing = format!("{indent}}}");
        let body: Vec<_> = lines.by_ref().take_while(|line| *line != closing).collect();
        let body = unrolled(&body.join("\n"), constants);
        for turn in 0..*count {
            text += &format!("{indent}{{ const {index} = {turn}u;\n{body}{closing}\n");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_marked_loops_are_written_out() {
        let source = " for (var i = 0u; i < N; i++) { // unroll\n  for (;;) {\n  }\n }\nend";
        let turn = |i| format!(" {{ const i = {i}u;\n  for (;;) {{\n  }}\n }}\n");
        assert_eq!(super::unrolled(source, &[("NN", 5), ("N", 2)]), turn(0) + &turn(1) + "end\n");
    }
}
