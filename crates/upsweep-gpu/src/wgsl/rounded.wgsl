// Keeps a compiler from regrouping float arithmetic across this word. DXC and Metal do so freely, and two copies of
// one sum could then round differently. `params.zero` is never set, but no compiler can know that.
fn as_rounded(word: u32) -> u32 {
    return word | params.zero;
}
