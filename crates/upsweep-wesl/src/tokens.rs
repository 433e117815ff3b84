//! WGSL's text as words, punctuation, blanks and comments.

const LINE_BREAKS: [char; 7] = ['\n', '\x0b', '\x0c', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

fn is_in_word(character: char) -> bool {
    !is_blank(character) && (character == '_' || !character.is_ascii_punctuation())
}

/// Cuts `text` into tokens, which joined are `text` again. Of the operators, only `::` is more than one character.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let len = if text.starts_with("//") {
            text.find(LINE_BREAKS)
        } else if text.starts_with("/*") {
            block_comment_len(text)
        } else if text.starts_with("::") {
            Some(2)
        } else if is_blank(first) {
            text.find(|next| !is_blank(next))
        } else if is_in_word(first) {
            text.find(|next| !is_in_word(next))
        } else {
            Some(1)
        };
        let token;
        (token, text) = text.split_at(len.unwrap_or(text.len()));
        Some(token)
    })
}

/// WGSL's block comments nest.
fn block_comment_len(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// Whether a token is more than a blank or a comment.
pub(crate) fn is_code(token: &str) -> bool {
    !(token.starts_with(is_blank) || token.starts_with("//") || token.starts_with("/*"))
}

/// Whether a token is a name or a keyword.
pub(crate) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_in_word(first) && !first.is_ascii_digit())
}

/// Reads tokens in order, and passes over blanks and comments.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'t, 'a> {
    /// What has not been read yet.
    pub rest: &'t [&'a str],
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn new(rest: &'t [&'a str]) -> Self {
        Self { rest }
    }

    pub fn peek(mut self) -> Option<&'a str> {
        self.next()
    }

    /// Takes these tokens if they all come next.
    pub fn eat(&mut self, expected: &[&str]) -> bool {
        let mut ahead = *self;
        let matches = expected.iter().all(|&token| ahead.next() == Some(token));
        if matches {
            *self = ahead;
        }
        matches
    }

    /// Takes all up to and including the next of `ends` that is outside brackets, and returns what came before it.
    pub fn until(&mut self, ends: &[&str]) -> Option<&'t [&'a str]> {
        let mut depth = 0;
        let end = self.rest.iter().position(|token| {
            let is_end = depth == 0 && ends.contains(token);
            depth +=
                i32::from(matches!(*token, "(" | "{")) - i32::from(matches!(*token, ")" | "}"));
            is_end
        })?;
        let before = &self.rest[..end];
        self.rest = &self.rest[end + 1..];
        Some(before)
    }

    /// Takes a name, or several that are joined by `::`.
    pub fn path(&mut self) -> Option<Vec<&'a str>> {
        let mut path = vec![self.next().filter(|token| is_name(token))?];
        let mut ahead = *self;
        while let (Some("::"), Some(name)) = (ahead.next(), ahead.next())
            && is_name(name)
        {
            path.push(name);
            *self = ahead;
        }
        Some(path)
    }
}

impl<'a> Iterator for Cursor<'_, 'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let at = self.rest.iter().position(|token| is_code(token))?;
        let token = self.rest[at];
        self.rest = &self.rest[at + 1..];
        Some(token)
    }
}
