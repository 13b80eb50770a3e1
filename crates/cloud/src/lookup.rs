use slipway_module::text;

/// Returns the only resource with this name. Clouds allow duplicate names, and guessing could
/// change the wrong resource. The error is a clause that is meant to follow a colon.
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
            "there are {} {noun}s named {name}: {}. Give an id instead of the name",
            several.len(),
            text::all_of(several.iter().map(|it| id_of(it))),
        )),
    }
}
