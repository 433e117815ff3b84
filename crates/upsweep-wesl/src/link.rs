//! Joins modules into one piece of WGSL.
//!
//! It starts from the entry point and copies each declaration that is reached, so a kernel pays for nothing that it
//! does not use. Every name that refers to a declaration gets that declaration's module as a prefix. A local variable
//! that hides such a name is renamed along with it, and so still hides it. That is why no scopes need to be tracked.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::constant::{evaluate, literal};
use crate::syntax::{Declaration, MAX_DEPTH, Syntax};
use crate::tokens::{Cursor, is_code, is_name};
use crate::{Error, Module};

/// The comment that asks for a loop to be written out.
pub(crate) const UNROLL: &str = "// unroll";

/// The modules and the constants of one variant of a kernel.
#[derive(Default)]
pub struct Linker<'a> {
    sources: Vec<Source<'a>>,
    constants: BTreeMap<&'a str, &'a str>,
}

struct Source<'a> {
    path: &'a str,
    text: &'a str,
    unrolls: bool,
}

/// One variant of a kernel as plain WGSL.
#[derive(Debug, Default)]
pub struct Linked {
    /// Its text.
    pub wgsl: String,
    /// The numbers of the storage buffers that it uses in bind group 0, in rising order.
    pub storage_bindings: Vec<u32>,
    /// The variables that it uses in bind group 1.
    pub variables: Vec<Variable>,
    /// For each declaration: its first line here, its module, and its first line there.
    origins: Vec<(u32, String, u32)>,
}

/// A variable that the host binds by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// As its own module has it.
    pub name: String,
    /// The number in its `@binding`.
    pub binding: u32,
    /// `uniform` or `storage`. A texture has none.
    pub address_space: Option<&'static str>,
}

impl Linked {
    /// The module that a line of the text came from, and its line in that module.
    pub fn origin_of(&self, line: u32) -> Option<(&str, u32)> {
        let (start, module, first) = self.origins.iter().rfind(|(start, ..)| *start <= line)?;
        Some((module, first + line - start))
    }
}

impl<'a> Linker<'a> {
    /// Makes `module`, and all that it imports, available to imports.
    ///
    /// With `unrolls`, each `for (var i = 0u; i < COUNT; i++) { // unroll` in them is written out. WGSL has no way to
    /// ask for that, and an array stays in registers only while every index is a constant. Drivers unroll a small loop
    /// by themselves, but not one that holds another loop, nor one that counts its turns for safety.
    pub fn add_module(&mut self, module: &'static Module, unrolls: bool) {
        if self.sources.iter().all(|source| source.path != module.path) {
            self.sources.push(Source { path: module.path, text: module.source, unrolls });
            module.imports.iter().for_each(|import| self.add_module(import, unrolls));
        }
    }

    /// Makes text that was written at run time available as the module `path`.
    pub fn add_source(&mut self, path: &'a str, text: &'a str) {
        self.sources.push(Source { path, text, unrolls: false });
    }

    /// Sets `constants::name` to a WGSL expression. If that is `true`, `@if(name)` holds too.
    pub fn set_constant(&mut self, name: &'a str, value: &'a str) {
        self.constants.insert(name, value);
    }

    /// Links the entry point that the module `root` declares. The package `kernel` stands for the module `kernel`,
    /// which is how a shared module reaches the operator or the buffers of whichever kernel imports it.
    pub fn link(&self, root: &str, kernel: &str) -> Result<Linked, Error> {
        let modules = self.sources.iter().map(|source| self.parse(source));
        let scope = Scope { linker: self, modules: modules.collect::<Result<_, _>>()?, kernel };
        scope.check_imports()?;

        let mut written = BTreeMap::new();
        let mut wanted = BTreeSet::from_iter(scope.places().filter(|&place| {
            let is_entry = scope.declaration(place).attribute("compute").is_some();
            is_entry && scope.modules[place.0].path == root
        }));
        while let Some(place) = wanted.pop_first() {
            if written.contains_key(&place) {
                continue;
            }
            // A module's directives and assertions hold wherever anything of it is used.
            let unnamed =
                |other: &Place| other.0 == place.0 && scope.declaration(*other).name.is_none();
            wanted.extend(scope.places().filter(unnamed));
            let mut text = String::new();
            scope.write(place, &scope.declaration(place).tokens, &mut text, &mut wanted)?;
            written.insert(place, text);
        }
        Ok(scope.join(written))
    }

    /// Parses a module, and drops whatever its conditions rule out.
    fn parse(&self, source: &Source<'a>) -> Result<Syntax<'a>, Error> {
        let mut syntax = Syntax::parse(source.path, source.text)?;
        let mut bad_line = None;
        let flag =
            |path: &[&str]| self.constants.get(path[0]).map_or(Some(0), |value| literal(value));
        let mut holds = |condition: &[&'a str], line| {
            let value = if condition.is_empty() { Some(1) } else { evaluate(condition, &flag) };
            bad_line = bad_line.or(value.is_none().then_some(line));
            value != Some(0)
        };
        syntax.imports.retain(|import| holds(&import.condition, import.line));
        syntax.declarations.retain(|declaration| holds(&declaration.condition, declaration.line));
        match bad_line {
            Some(line) => {
                Err(syntax.error(line, "`@if` takes flags, `!`, `&&` and `||`".to_owned()))
            }
            None => Ok(syntax),
        }
    }
}

/// The index of a module, and of a declaration in it.
type Place = (usize, usize);

/// What a name stands for.
enum Target<'a> {
    Declaration(Place),
    Constant(&'a str),
}

struct Scope<'l, 'a> {
    linker: &'l Linker<'a>,
    modules: Vec<Syntax<'a>>,
    kernel: &'l str,
}

impl<'a> Scope<'_, 'a> {
    fn places(&self) -> impl Iterator<Item = Place> {
        let modules = self.modules.iter().enumerate();
        modules
            .flat_map(|(module, syntax)| (0..syntax.declarations.len()).map(move |at| (module, at)))
    }

    fn declaration(&self, (module, at): Place) -> &Declaration<'a> {
        &self.modules[module].declarations[at]
    }

    /// The kernel's own imports must all exist. A shared module's are only looked for when they are used, since it may
    /// import more from the kernel than this kernel needs.
    fn check_imports(&self) -> Result<(), Error> {
        for syntax in &self.modules {
            let declared = syntax.declarations.iter().filter_map(|own| Some((own.name?, own.line)));
            let imported = syntax.imports.iter().map(|import| (import.name, import.line));
            let mut names = BTreeSet::new();
            if let Some((name, line)) =
                imported.chain(declared).find(|(name, _)| !names.insert(*name))
            {
                return Err(syntax.error(line, format!("`{name}` is declared twice")));
            }
            for import in syntax.imports.iter().filter(|_| syntax.path == self.kernel) {
                if self.module(&import.path).is_none() {
                    self.item(&import.path, 0)
                        .map_err(|message| syntax.error(import.line, message))?;
                }
            }
        }
        Ok(())
    }

    fn module(&self, path: &[&str]) -> Option<usize> {
        let path = if path == ["kernel"] { self.kernel.to_owned() } else { path.join("::") };
        self.modules.iter().position(|syntax| syntax.path == path)
    }

    fn declared(&self, module: usize, name: &str) -> Option<Target<'a>> {
        let at = self.modules[module].declarations.iter().position(|own| own.name == Some(name))?;
        Some(Target::Declaration((module, at)))
    }

    /// Finds the item at an absolute path.
    fn item(&self, path: &[&str], depth: usize) -> Result<Target<'a>, String> {
        let missing = || match path {
            ["kernel", name] => {
                format!("the kernel must declare `{name}`, or `@publish import` it")
            }
            _ => format!("there is no `{}`", path.join("::")),
        };
        let (name, module) = path.split_last().filter(|_| depth < MAX_DEPTH).ok_or_else(missing)?;
        if module == ["constants"] {
            return self
                .linker
                .constants
                .get(name)
                .map(|value| Target::Constant(value))
                .ok_or_else(missing);
        }
        let module = self.module(module).ok_or_else(missing)?;
        self.declared(module, name).map(Ok).unwrap_or_else(|| {
            let mut imports = self.modules[module].imports.iter();
            let import = imports.find(|import| import.is_published && import.name == *name);
            self.item(&import.ok_or_else(missing)?.path, depth + 1)
        })
    }

    /// What a name or a path in a module stands for. `None` for a keyword, a built-in or a local variable.
    fn resolve(&self, module: usize, path: &[&'a str]) -> Result<Option<Target<'a>>, String> {
        let syntax = &self.modules[module];
        match syntax.imports.iter().find(|import| import.name == path[0]) {
            Some(import) => self.item(&[&import.path, &path[1..]].concat(), 0).map(Some),
            None if path.len() == 1 => Ok(self.declared(module, path[0])),
            None => self.item(&syntax.absolute(path), 0).map(Some),
        }
    }

    /// The host finds entry points and overrides by name, so those keep theirs.
    fn linked_name(&self, place: Place) -> String {
        let declaration = self.declaration(place);
        let name = declaration.name.unwrap_or_default();
        if declaration.keyword == "override" || declaration.attribute("compute").is_some() {
            return name.to_owned();
        }
        self.prefixed(place.0, name)
    }

    fn prefixed(&self, module: usize, name: &str) -> String {
        let path = self.modules[module].path;
        format!(
            "{}__{name}",
            path.split_once("::").map_or(path, |(_, inner)| inner).replace("::", "_")
        )
    }

    /// Appends `tokens`, which are part of the declaration at `place`, and adds what they refer to to `wanted`.
    fn write(
        &self,
        place: Place,
        tokens: &[&'a str],
        text: &mut String,
        wanted: &mut BTreeSet<Place>,
    ) -> Result<(), Error> {
        let (module, declaration) = (place.0, self.declaration(place));
        let error = |message| self.modules[module].error(declaration.line, message);
        let (mut cursor, mut previous) = (Cursor::new(tokens), "");
        while let Some(&token) = cursor.rest.first() {
            if self.linker.sources[module].unrolls
                && let Some(Loop { index, bound, body }) = Loop::marked(&mut cursor)
            {
                let count = self.evaluate(module, bound);
                let count =
                    count.ok_or_else(|| error("a loop's bound is no constant".to_owned()))?;
                for turn in 0..count {
                    self.write(place, &["{ const ", index], text, wanted)?;
                    let _ = write!(text, " = {turn}u;");
                    self.write(place, body, text, wanted)?;
                    text.push('}');
                }
                continue;
            }
            let start = cursor;
            cursor.rest = &cursor.rest[1..];
            if previous == "@" && ["builtin", "diagnostic", "interpolate"].contains(&token) {
                // Their arguments are not names of declarations, whatever they are spelt like.
                if cursor.eat(&["("]) {
                    cursor.until(&[")"]);
                }
                text.extend(start.rest[..start.rest.len() - cursor.rest.len()].iter().copied());
            } else if !is_name(token)
                || matches!(previous, "." | "@")
                || declaration.keyword == "struct" && cursor.peek() == Some(":")
                || !matches!(declaration.keyword, "const_assert") && declaration.name.is_none()
            {
                text.push_str(token);
            } else {
                cursor = start;
                match self.resolve(module, &cursor.path().unwrap_or_default()).map_err(error)? {
                    Some(Target::Constant(value)) => text.push_str(value),
                    Some(Target::Declaration(other)) => {
                        text.push_str(&self.linked_name(other));
                        wanted.insert(other);
                    }
                    // A local variable that already looks renamed could hide a declaration that has been.
                    None if token.contains("__") => text.push_str(&self.prefixed(module, token)),
                    None => text.push_str(token),
                }
            }
            previous = if is_code(token) { token } else { previous };
        }
        Ok(())
    }

    fn evaluate(&self, module: usize, tokens: &[&'a str]) -> Option<u32> {
        evaluate(tokens, &|path| match self.resolve(module, path).ok()?? {
            Target::Constant(value) => literal(value),
            Target::Declaration(place) => {
                let mut definition = self.declaration(place).definition();
                definition.until(&["="])?;
                self.evaluate(place.0, definition.until(&[";"])?)
            }
        })
    }

    /// WGSL wants directives first. The rest stay in the order of their modules.
    fn join(&self, written: BTreeMap<Place, String>) -> Linked {
        let mut written = Vec::from_iter(written);
        written.sort_by_key(|&(place, _)| {
            !["enable", "requires", "diagnostic"].contains(&self.declaration(place).keyword)
        });
        let (mut linked, mut line) = (Linked::default(), 1);
        for (place, text) in written {
            let declaration = self.declaration(place);
            line += declaration.comments.matches('\n').count() as u32;
            linked.origins.push((line, self.modules[place.0].path.to_owned(), declaration.line));
            line += text.matches('\n').count() as u32 + 2;
            linked.wgsl.extend([&declaration.comments, &text, "\n\n"]);
            let is_storage =
                declaration.tokens.contains(&"storage") && declaration.group() == Some(0);
            linked.storage_bindings.extend(declaration.binding().filter(|_| is_storage));
            if let (Some(1), Some(binding), Some(name)) =
                (declaration.group(), declaration.binding(), declaration.name)
            {
                let address_space = ["uniform", "storage"]
                    .into_iter()
                    .find(|space| declaration.tokens.contains(space));
                linked.variables.push(Variable { name: name.to_owned(), binding, address_space });
            }
        }
        linked.storage_bindings.sort_unstable();
        linked
    }
}

/// A loop that is to be written out. Its body must not `break` or `continue` it.
struct Loop<'t, 'a> {
    index: &'a str,
    bound: &'t [&'a str],
    body: &'t [&'a str],
}

impl<'t, 'a> Loop<'t, 'a> {
    /// Takes the loop that starts at the very next token, if it has the mark.
    fn marked(cursor: &mut Cursor<'t, 'a>) -> Option<Self> {
        let mut ahead = *cursor;
        (ahead.rest.first() == Some(&"for") && ahead.eat(&["for", "(", "var"])).then_some(())?;
        let index = ahead.next()?;
        ahead.eat(&["=", "0u", ";", index, "<"]).then_some(())?;
        let bound = ahead.until(&[";"])?;
        (ahead.eat(&[index, "+", "+", ")", "{"]) && ahead.rest.get(1) == Some(&UNROLL))
            .then_some(())?;
        let body = &ahead.until(&["}"])?[2..];
        *cursor = ahead;
        Some(Self { index, bound, body })
    }
}

#[cfg(test)]
mod tests;
