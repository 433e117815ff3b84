//! The procedural macros under [upsweep](https://docs.rs/upsweep). Depend on that crate, not on this one.

use proc_macro::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};

/// Gives `pub async fn name_async` its twin `pub fn name`, which blocks until the future is done.
///
/// A browser cannot block and most native callers do not want an executor, so every call on slices comes in both
/// forms. The twin takes the doc comment, and the asynchronous form gets a line that points to it. Each argument
/// must be a plain name.
#[proc_macro_attribute]
pub fn blocking(_: TokenStream, function: TokenStream) -> TokenStream {
    let tokens: Vec<_> = function.into_iter().collect();
    let place_of =
        |word| tokens.iter().position(|token| is_word(token, word)).expect("a `pub async fn`");
    let (attributes, definition) = tokens.split_at(place_of("pub"));
    let [name, signature @ .., _body] = &tokens[place_of("fn") + 1..] else { panic!("a body") };
    let twin =
        name.to_string().strip_suffix("_async").expect("a name that ends in `_async`").to_owned();

    let mut signature = signature.to_vec();
    let parameters = signature.iter_mut().find_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => Some(group),
        _ => None,
    });
    let (is_method, arguments) = pass_on(parameters.expect("parameters"));
    let (receiver, owner) = if is_method { ("self.", "Self::") } else { ("", "") };
    let call =
        format!("{{ ::upsweep::runtime::blocking::block_on({receiver}{name}({arguments})) }}");

    let (parse, mut both) =
        (|code: &str| code.parse::<TokenStream>().expect("Rust"), TokenStream::new());
    both.extend(attributes.iter().cloned().chain(parse("pub fn")));
    both.extend(
        [TokenTree::from(Ident::new(&twin, name.span()))]
            .into_iter()
            .chain(signature)
            .chain(parse(&call)),
    );
    both.extend(parse(&format!("#[doc = \"[`{owner}{twin}`] without blocking.\"]")));
    both.extend(definition.iter().cloned());
    both
}

/// Puts a plan's label into every error of one of its methods. The plan has its handle to the device in `self.gpu`.
#[proc_macro_attribute]
pub fn labelled(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = function.into_iter().collect();
    let body = tokens.pop().expect("a body");
    let parse = |code: &str| code.parse::<TokenStream>().expect("Rust");
    let arguments = parse("&self.gpu, ||").into_iter().chain([body]).collect();
    let mut call = parse("::upsweep::runtime::plan::labelled");
    call.extend([TokenTree::from(Group::new(Delimiter::Parenthesis, arguments))]);
    tokens.into_iter().chain([Group::new(Delimiter::Brace, call).into()]).collect()
}

/// Says whether the parameters have `self`, and lists the names of the others. The twin only passes them on, so
/// they lose their `mut`.
fn pass_on(parameters: &mut Group) -> (bool, String) {
    let tokens: Vec<_> = parameters.stream().into_iter().collect();
    // A name comes before a lone colon. The two in a path are joined.
    let is_name = |at: usize| {
        matches!(tokens.get(at..at + 2), Some([TokenTree::Ident(_), TokenTree::Punct(colon)])
            if colon.as_char() == ':' && colon.spacing() == Spacing::Alone)
    };
    let names: Vec<_> =
        (0..tokens.len()).filter(|&at| is_name(at)).map(|at| tokens[at].to_string()).collect();
    let kept = (0..tokens.len()).filter(|&at| !(is_word(&tokens[at], "mut") && is_name(at + 1)));
    *parameters = Group::new(Delimiter::Parenthesis, kept.map(|at| tokens[at].clone()).collect());
    (tokens.iter().any(|token| is_word(token, "self")), names.join(", "))
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(own) if own.to_string() == word)
}
