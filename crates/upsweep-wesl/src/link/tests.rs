use super::*;

/// The linked text of `kernel` beside a module `lib::a`, with single spaces.
fn link(kernel: &str, library: &str) -> Result<String, Error> {
    let mut linker = Linker::default();
    linker.sources.push(Source { path: "k", text: kernel, unrolls: true });
    linker.add_source("lib::a", library);
    linker.set_constant("N", "2u");
    linker.set_constant("ON", "true");
    let linked = linker.link("k", "k")?;
    Ok(linked.wgsl.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn only_what_is_reached_is_linked() {
    let kernel =
        "import lib::a::{f as g}; const unused = 1; @compute fn main() { g(); lib::a::h(); }";
    let library = "fn f() {} fn h() {} fn other() {} const_assert true; enable f16;";
    let expected = "enable f16; @compute fn main() { a__f(); a__h(); } fn a__f() {} fn a__h() {} const_assert true;";
    assert_eq!(link(kernel, library).unwrap(), expected);
}

#[test]
fn members_attributes_and_builtins_keep_their_names() {
    let kernel = "const size = 8; const position = 1; struct S { @size(size) size: u32 }
        @compute fn main(@builtin(position) s: S) { let size = s.size; let k__size = size; }";
    let expected = "const k__size = 8; struct k__S { @size(k__size) size: u32 } \
        @compute fn main(@builtin(position) s: k__S) { let k__size = s.size; let k__k__size = k__size; }";
    assert_eq!(link(kernel, "").unwrap(), expected);
}

#[test]
fn a_library_sees_only_what_it_imports_from_the_kernel() {
    let kernel = "import lib::a::f; fn hook() {} fn min() {} @compute fn main() { f(); }";
    let linked =
        link(kernel, "import kernel::{hook, unneeded}; fn f() { hook(); min(); }").unwrap();
    assert!(linked.ends_with("fn a__f() { k__hook(); min(); }"), "{linked}");
}

#[test]
fn conditions_and_constants_come_from_the_host() {
    let kernel = "@if(ON && !OFF) const A = constants::N; @if(!(ON || OFF)) const A = 0; @compute fn main() { A; }";
    assert_eq!(link(kernel, "").unwrap(), "const k__A = 2u; @compute fn main() { k__A; }");
}

#[test]
fn only_marked_loops_are_written_out() {
    let kernel = "const M = (constants::N + 4u) / 3u; @compute fn main() {
        for (var i = 0u; i < M; i++) { // unroll
            for (var j = 0u; j < 1u; j++) { }
        } }";
    let turn = |i| format!("{{ const i = {i}u; for (var j = 0u; j < 1u; j++) {{ }} }}");
    assert_eq!(
        link(kernel, "").unwrap(),
        format!("@compute fn main() {{ {}{} }}", turn(0), turn(1))
    );
}

#[test]
fn mistakes_name_their_line() {
    let deep = format!("import {}", "a::{".repeat(100_000));
    for (kernel, library, line, message) in [
        ("\nimport lib::a::g;", "", 2, "there is no `lib::a::g`"),
        ("import lib::a::f;\n\nfn f() {}", "fn f() {}", 3, "`f` is declared twice"),
        (
            "import lib::a::f; @compute fn m() { f(); }",
            "fn f() { kernel::g(); }",
            1,
            "must declare `g`",
        ),
        ("import lib::a::f;", "@publish import lib::a::f;", 1, "there is no"),
        ("const a = 1;\nfn f() {", "", 2, "not a complete"),
        ("@if(1 < 2) const a = 1;", "", 1, "`@if` takes"),
        (&deep, "", 1, "not a complete"),
    ] {
        let error = link(kernel, library).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{error}");
    }
}

#[test]
fn lines_are_traced_to_their_modules() {
    let mut linker = Linker::default();
    linker.add_source("k", "import a::f;\n\n// Why.\n@compute fn main() {\n    f();\n}");
    linker.add_source("a", "\n\n\nfn f() {\n    wrong;\n}");
    let linked = linker.link("k", "k").unwrap();
    let line_of =
        |word| linked.wgsl.lines().position(|line| line.contains(word)).unwrap() as u32 + 1;
    assert_eq!(linked.origin_of(line_of("f();")), Some(("k", 5)));
    assert_eq!(linked.origin_of(line_of("wrong")), Some(("a", 5)));
}
