use slipway_module::text;

/// The one resource that has a name. Clouds let names repeat, and a guess could change the wrong
/// resource. The error is a clause, to follow a colon.
pub fn only_one<'a, T>(
    noun: &str,
    name: &str,
    named: impl IntoIterator<Item = &'a T>,
    id_of: impl Fn(&'a T) -> &'a str,
) -> Result<Option<&'a T>, String> {
    match named.into_iter().collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        ref several => Err(format!(
            "there are {} {noun}s named {name}: {}. Give an id in place of the name",
            several.len(),
            text::all_of(several.iter().map(|it| id_of(it))),
        )),
    }
}
