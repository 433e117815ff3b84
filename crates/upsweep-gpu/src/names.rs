//! Renames what a piece of WGSL declares. naga has checked it, but cannot write it back with its names.

const LINE_BREAKS: [char; 7] = ['\n', '\x0b', '\x0c', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// No name in a kernel starts with this.
pub(crate) const PREFIX: &str = "user_";

/// `text` with [`PREFIX`] before each name that it declares outside a function. Names that start so already get it too,
/// or a local `user_x` would hide the renamed global `x`.
pub(crate) fn prefixed(text: &str) -> String {
    let solid: Vec<_> = tokens(text).filter(|token| !token.starts_with(is_blank)).collect();
    let (mut declared, mut depth) = (Vec::new(), 0);
    for pair in solid.windows(2) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        if depth == 0 && ["fn", "struct", "alias", "const"].contains(&pair[0]) {
            declared.push(pair[1]);
        }
    }

    let (mut renamed, mut in_struct, mut index) = (String::new(), false, 0_usize);
    for token in tokens(text) {
        if !token.starts_with(is_blank) {
            in_struct = token == "struct" || in_struct && token != "}";
            let is_member_or_attribute = index > 0 && matches!(solid[index - 1], "." | "@")
                || in_struct && solid.get(index + 1) == Some(&":");
            let could_meet = declared.contains(&token) || token.starts_with(PREFIX);
            renamed += if could_meet && !is_member_or_attribute { PREFIX } else { "" };
            index += 1;
        }
        renamed += token;
    }
    renamed
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

/// Words and single other characters. A comment becomes a space.
pub(crate) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (first, mut depth) = (text.chars().next()?, 0);
        while depth > 0 && !text.is_empty() || text.starts_with("/*") {
            let step = i32::from(text.starts_with("/*")) - i32::from(text.starts_with("*/"));
            depth += step;
            text = &text[if step == 0 { text.chars().next()?.len_utf8() } else { 2 }..];
            if depth == 0 {
                return Some(" ");
            }
        }
        if text.starts_with("//") {
            text = &text[text.find(LINE_BREAKS).unwrap_or(text.len())..];
            return Some(" ");
        }
        let ends_word =
            |other: char| is_blank(other) || other.is_ascii_punctuation() && other != '_';
        let word = text.find(ends_word).unwrap_or(text.len());
        let token;
        (token, text) = text.split_at_checked(word.max(first.len_utf8()))?;
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_global_names_get_the_prefix() {
        let cases = [
            (
                "const size=8;struct S{@size(size) size:u32}",
                "const user_size=8;struct user_S{@size(user_size) size:u32}",
            ),
            (
                "fn f(){const max=1;} const k=max(1,2);",
                "fn user_f(){const max=1;} const user_k=max(1,2);",
            ),
            ("const x=1; fn f(user_x:u32){}", "const user_x=1; fn user_f(user_user_x:u32){}"),
            ("// a\rconst e\u{301}=1; const e=2;", " \rconst user_e\u{301}=1; const user_e=2;"),
        ];
        for (text, expected) in cases {
            assert_eq!(super::prefixed(text), expected);
        }
    }
}
