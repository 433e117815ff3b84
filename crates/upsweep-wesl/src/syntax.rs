//! A module as a list of imports and a list of declarations.

use crate::Error;
use crate::tokens::{Cursor, is_code, tokens};

/// How deeply brackets and chains of names are followed. It keeps a hostile text from overflowing the stack.
pub(crate) const MAX_DEPTH: usize = 64;

pub(crate) struct Syntax<'a> {
    pub path: &'a str,
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
}

/// One name of an import statement.
#[derive(Clone)]
pub(crate) struct Import<'a> {
    pub line: u32,
    /// What is inside its `@if`, or nothing.
    pub condition: Vec<&'a str>,
    /// Whether other modules may import the name from this one.
    pub is_published: bool,
    /// The absolute path of the module, and then the item.
    pub path: Vec<&'a str>,
    /// What this module calls it.
    pub name: &'a str,
}

pub(crate) struct Declaration<'a> {
    pub line: u32,
    pub condition: Vec<&'a str>,
    /// The comments right above it.
    pub comments: String,
    /// Such as `fn`, `var` or `enable`.
    pub keyword: &'a str,
    /// A directive or an assertion has none.
    pub name: Option<&'a str>,
    /// All of it but its `@if`.
    pub tokens: Vec<&'a str>,
    /// Where in those its name ends.
    after_name: usize,
}

impl<'a> Declaration<'a> {
    /// What follows its name.
    pub fn definition(&self) -> Cursor<'_, 'a> {
        Cursor::new(&self.tokens[self.after_name..])
    }

    /// What follows the name of one of its attributes.
    pub fn attribute(&self, name: &str) -> Option<Cursor<'_, 'a>> {
        let at = self.tokens[..self.after_name].windows(2).position(|pair| pair == ["@", name])?;
        Some(Cursor::new(&self.tokens[at + 2..]))
    }

    /// The number in its `@binding`.
    pub fn binding(&self) -> Option<u32> {
        self.attribute("binding")?.nth(1)?.parse().ok()
    }

    /// The number in its `@group`.
    pub fn group(&self) -> Option<u32> {
        self.attribute("group")?.nth(1)?.parse().ok()
    }
}

impl<'a> Syntax<'a> {
    pub fn parse(path: &'a str, source: &'a str) -> Result<Self, Error> {
        let mut syntax = Self { path, imports: Vec::new(), declarations: Vec::new() };
        let all: Vec<_> = tokens(source).collect();
        let lines_in = |tokens: &[&str]| {
            tokens.iter().map(|token| token.matches('\n').count() as u32).sum::<u32>()
        };
        let (mut rest, mut line) = (&all[..], 1);
        while let Some(start) = rest.iter().position(|token| is_code(token)) {
            let (before, mut cursor) = (&rest[..start], Cursor::new(&rest[start..]));
            line += lines_in(before);
            let text = before.concat();
            let comments = text.rsplit("\n\n").next().unwrap_or_default().trim_start();
            syntax.parse_statement(&mut cursor, line, comments).ok_or_else(|| {
                syntax.error(line, "this is not a complete import or declaration".to_owned())
            })?;
            line += lines_in(&rest[start..rest.len() - cursor.rest.len()]);
            rest = cursor.rest;
        }
        Ok(syntax)
    }

    pub fn error(&self, line: u32, message: String) -> Error {
        Error { module: self.path.to_owned(), line, message }
    }

    /// Replaces a leading `package` or `super` by what it stands for in this module.
    pub fn absolute(&self, path: &[&'a str]) -> Vec<&'a str> {
        let own: Vec<_> = self.path.split("::").collect();
        let parents = path.iter().take_while(|&&segment| segment == "super").count();
        match path {
            ["package", rest @ ..] => [&own[..1], rest].concat(),
            _ if parents == 0 => path.to_vec(),
            _ => [&own[..own.len().saturating_sub(parents)], &path[parents..]].concat(),
        }
    }

    fn parse_statement(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        line: u32,
        comments: &str,
    ) -> Option<()> {
        let (mut condition, mut is_published) = (Vec::new(), false);
        loop {
            if cursor.eat(&["@", "if", "("]) {
                condition = cursor.until(&[")"])?.to_vec();
            } else if cursor.eat(&["@", "publish"]) {
                is_published = true;
            } else {
                break;
            }
        }
        if cursor.eat(&["import"]) {
            let import = Import { line, condition, is_published, path: Vec::new(), name: "" };
            self.parse_import_tree(cursor, import, 0)?;
            return cursor.eat(&[";"]).then_some(());
        }
        if cursor.eat(&[";"]) {
            return Some(());
        }

        let start = &cursor.rest[cursor.rest.iter().position(|token| is_code(token))?..];
        while cursor.eat(&["@"]) {
            cursor.next()?;
            if cursor.eat(&["("]) {
                cursor.until(&[")"])?;
            }
        }
        let keyword = cursor.next()?;
        if keyword == "var" && cursor.eat(&["<"]) {
            cursor.until(&[">"])?;
        }
        let has_name = ["fn", "struct", "alias", "const", "var", "override"].contains(&keyword);
        let name = if has_name { Some(cursor.next()?) } else { None };
        let after_name = start.len() - cursor.rest.len();
        if ["fn", "struct"].contains(&keyword) {
            cursor.until(&["{"])?;
            cursor.until(&["}"])?;
        } else {
            cursor.until(&[";"])?;
        }
        let tokens = start[..start.len() - cursor.rest.len()].to_vec();
        let comments = comments.to_owned();
        let declaration =
            Declaration { line, condition, comments, keyword, name, tokens, after_name };
        self.declarations.push(declaration);
        Some(())
    }

    /// Reads `a::b`, `a::b as c` or `a::{…}`, after the path that `import` has so far.
    fn parse_import_tree(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        mut import: Import<'a>,
        depth: usize,
    ) -> Option<()> {
        if cursor.peek()? != "{" {
            import.path.extend(cursor.path()?);
            if !cursor.eat(&["::"]) {
                import.name =
                    if cursor.eat(&["as"]) { cursor.next()? } else { import.path.last()? };
                self.imports.push(Import { path: self.absolute(&import.path), ..import });
                return Some(());
            }
        }
        (depth < MAX_DEPTH && cursor.eat(&["{"])).then_some(())?;
        while !cursor.eat(&["}"]) {
            self.parse_import_tree(cursor, import.clone(), depth + 1)?;
            (cursor.eat(&[","]) || cursor.peek()? == "}").then_some(())?;
        }
        Some(())
    }
}
