//! For build scripts: derives a Rust module from each WESL module.
//!
//! | in WESL | in Rust |
//! |---|---|
//! | the module | `MODULE`, with its text and its imports |
//! | `const A: u32 = constants::A;` | the field `a` of `Constants`, which the host sets for each variant |
//! | `const A = 4u;` | `const A: u32` |
//! | a struct whose first member has `@align(16)` | the same struct, which can be a member of `Params` |
//! | `fn main` | the type `Kernel` |
//! | its bindings, and the members of its `Params` | the fields of `Args`, which the host sets for each dispatch |
//!
//! Three things are filled in, and so are left out of `Args`: the parameter `groups`; a parameter `x_offset`, which is
//! where the slice starts in the binding `x`; and a binding `x_vectors`, which is `x` again with another element type.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

use crate::constant::literal;
use crate::link::UNROLL;
use crate::syntax::{Declaration, Syntax};
use crate::tokens::{Cursor, tokens};

/// Packages that are put together at run time.
const VIRTUAL: [&str; 4] = ["kernel", "constants", "snippet", "wrappers"];

/// Writes `$OUT_DIR/shaders.rs` from the folder `shaders`. The crate includes that as its module `shaders`.
pub fn generate() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let package = env::var("CARGO_PKG_NAME")?.replace('-', "_");
    let code = folder(Path::new("shaders"), &package)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("shaders.rs"), code)?)
}

/// The Rust modules of all that is in a folder.
fn folder(location: &Path, path: &str) -> Result<String, Box<dyn std::error::Error>> {
    let entries = fs::read_dir(location)?.map(|entry| Ok(entry?.path()));
    let mut code = String::new();
    for entry in entries.collect::<io::Result<BTreeSet<_>>>()? {
        let name = entry.file_stem().unwrap_or_default().to_string_lossy();
        let path = format!("{path}::{name}");
        let inner = if entry.is_dir() {
            folder(&entry, &path)?
        } else if entry.extension().is_some_and(|extension| extension == "wesl") {
            let text = fs::read_to_string(&entry)?;
            module(&Syntax::parse(&path, &text)?, &source(&entry, &text))
        } else {
            continue;
        };
        writeln!(code, "pub mod {name} {{\n{inner}}}")?;
    }
    Ok(code)
}

/// The Rust expression for a module's text. Where the build is for size, as a web page's is, comments and indentation
/// are left out. Every line keeps its number.
fn source(file: &Path, text: &str) -> String {
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "z") {
        let code = String::from_iter(
            tokens(text).filter(|&token| token == UNROLL || !token.starts_with("//")),
        );
        return format!("{:?}", Vec::from_iter(code.lines().map(str::trim)).join("\n"));
    }
    format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))")
}

fn module(syntax: &Syntax, source: &str) -> String {
    let mut code = "use upsweep_gpu::plan::interface::{self, Span};\n".to_owned();
    code += &embedded(syntax, source);
    code += &constants(syntax);
    for declaration in syntax.declarations.iter().filter(|own| own.keyword == "struct") {
        if declaration.definition().eat(&["{", "@", "align"]) {
            code += &nested_struct(syntax, declaration);
        }
    }
    if syntax.declarations.iter().any(|own| own.name == Some("main")) {
        code += &kernel(syntax);
    }
    code
}

/// The Rust path of a WESL module.
fn rust_path(syntax: &Syntax, module: &[&str]) -> String {
    let is_own = syntax.path.split("::").next() == Some(module[0]);
    format!("{}::shaders::{}", if is_own { "crate" } else { module[0] }, module[1..].join("::"))
}

/// `MODULE`, and a Rust item for each WESL item, so that rustc checks the imports.
fn embedded(syntax: &Syntax, source: &str) -> String {
    let (mut modules, mut checks) = (BTreeSet::new(), BTreeSet::new());
    for import in syntax.imports.iter().filter(|import| !VIRTUAL.contains(&import.path[0])) {
        let (item, module) = import.path.split_last().expect("a path has a segment");
        modules.insert(format!("&{}::MODULE, ", rust_path(syntax, module)));
        checks.insert(format!("use {}::items::{item} as _;\n", rust_path(syntax, module)));
    }
    let published = syntax.imports.iter().filter(|import| import.is_published);
    let names = syntax.declarations.iter().filter_map(|own| own.name);
    let items = BTreeSet::from_iter(names.chain(published.map(|import| import.name)));
    format!(
        "pub static MODULE: interface::Module = interface::Module {{ path: {:?}, \
         source: {source}, imports: &[{}] }};\n\
         pub mod items {{ {} }}\n{}",
        syntax.path,
        String::from_iter(modules),
        String::from_iter(items.into_iter().map(|item| format!("pub enum {item} {{}} "))),
        String::from_iter(checks),
    )
}

fn constants(syntax: &Syntax) -> String {
    let (mut code, mut fields, mut values) = (String::new(), String::new(), String::new());
    for declaration in syntax.declarations.iter().filter(|own| own.keyword == "const") {
        let name = declaration.name.unwrap_or_default();
        match Vec::from_iter(declaration.definition())[..] {
            [":", ref ty @ .., "=", "constants", "::", given, ";"] => {
                let field = given.to_lowercase();
                let ty = match ty[0] {
                    "array" => "Vec<u32>".to_owned(),
                    _ => rust_type(syntax, &mut Cursor::new(ty)),
                };
                let _ = write!(fields, "pub {field}: {ty}, ");
                let _ = write!(values, "({given:?}, interface::Constant::wgsl(&self.{field})), ");
            }
            ["=", value, ";"] if value.ends_with('u') && declaration.condition.is_empty() => {
                code.extend(
                    literal(value).map(|value| format!("pub const {name}: u32 = {value};\n")),
                );
            }
            _ => {}
        }
    }
    if !fields.is_empty() {
        let _ = writeln!(
            code,
            "#[derive(Clone, Debug, Default)] pub struct Constants {{ {fields} }}\n\
             impl interface::Constants for Constants {{\n\
             fn values(&self) -> Vec<(&'static str, String)> {{ vec![{values}] }} }}"
        );
    }
    code
}

/// The name and the Rust type of each member of a struct.
fn members<'a>(syntax: &Syntax, declaration: &Declaration<'a>) -> Vec<(&'a str, String)> {
    let (mut cursor, mut members) = (declaration.definition(), Vec::new());
    while let Some(before) = cursor.until_colon() {
        members.push((before, rust_type(syntax, &mut cursor)));
    }
    members
}

impl<'a> Cursor<'_, 'a> {
    /// Takes all up to the next colon, and returns the token before it.
    fn until_colon(&mut self) -> Option<&'a str> {
        self.take_while(|&token| token != ":").last().filter(|&token| token != "}")
    }
}

fn rust_type(syntax: &Syntax, cursor: &mut Cursor) -> String {
    let name = cursor.next().unwrap_or_default();
    if cursor.eat(&["<"]) {
        let element = rust_type(syntax, cursor);
        cursor.find(|&token| token == ">");
        return match name.strip_prefix("vec") {
            Some(len) => format!("[{element}; {len}]"),
            None => "compile_error!(\"parameters may be immediates, which hold no arrays\")".into(),
        };
    }
    match (name, syntax.imports.iter().find(|import| import.name == name)) {
        // These two bind a buffer as well, so they are written by hand.
        ("Length", _) => "interface::Length<'a>".to_owned(),
        ("LengthPair", _) => "(interface::Length<'a>, interface::Length<'a>)".to_owned(),
        (_, Some(import)) => {
            format!("{}::{name}", rust_path(syntax, &import.path[..import.path.len() - 1]))
        }
        (_, None) => name.to_owned(),
    }
}

fn nested_struct(syntax: &Syntax, declaration: &Declaration) -> String {
    let (name, members) = (declaration.name.unwrap_or_default(), members(syntax, declaration));
    let fields = String::from_iter(members.iter().map(|(name, ty)| format!("pub {name}: {ty}, ")));
    let writes =
        String::from_iter(members.iter().map(|(name, _)| format!("to.param(&self.{name}); ")));
    format!(
        "#[derive(Clone, Copy, Debug, Default)] pub struct {name} {{ {fields} }}\n\
         impl<'a> interface::Param<'a> for {name} {{\n\
         fn write(&self, to: &mut interface::Writer<'a>) {{ to.align(4); {writes} to.align(4); }} }}\n"
    )
}

fn kernel(syntax: &Syntax) -> String {
    let (mut fields, mut writes) = (String::new(), String::new());
    let bindings = Vec::from_iter(syntax.declarations.iter().filter(|own| own.binding().is_some()));
    let binding_of = |name| bindings.iter().find(|own| own.name == Some(name));
    for binding in &bindings {
        let (name, number) =
            (binding.name.unwrap_or_default(), binding.binding().unwrap_or_default());
        let _ = match name.strip_suffix("_vectors") {
            Some(name) => write!(writes, "to.bind_vectors({number}, self.{name}); "),
            None => write!(fields, "pub {name}: Span<'a>, ")
                .and(write!(writes, "to.bind({number}, self.{name}); ")),
        };
    }
    let params = syntax.declarations.iter().filter(|own| own.name == Some("Params"));
    for (name, ty) in params.flat_map(|params| members(syntax, params)) {
        let _ = if name == "groups" {
            write!(writes, "to.groups(); ")
        } else if let Some(binding) = name.strip_suffix("_offset").and_then(binding_of) {
            // In an array of words it counts words, or narrower elements. In any other, the span's own elements.
            // `Word` is the name for an alias of one of these.
            let element = binding.definition().nth(3);
            let unit = if matches!(element, Some("u32" | "f32" | "atomic" | "Word")) {
                "4"
            } else {
                "u64::MAX"
            };
            write!(writes, "to.offset(self.{}, {unit}); ", binding.name.unwrap_or_default())
        } else {
            write!(fields, "pub {name}: {ty}, ").and(write!(writes, "to.param(&self.{name}); "))
        };
    }
    format!(
        "#[derive(Clone, Copy, Debug, Default)] pub struct Args<'a> {{ {fields} }}\n\
         #[derive(Debug)] pub enum Interface {{}}\n\
         pub type Kernel = interface::Kernel<Interface>;\n\
         impl interface::Interface for Interface {{\n\
         type Args<'a> = Args<'a>;\n\
         fn module() -> &'static interface::Module {{ &MODULE }} }}\n\
         impl<'a> interface::Param<'a> for Args<'a> {{\n\
         fn write(&self, to: &mut interface::Writer<'a>) {{ {writes} }} }}\n"
    )
}
