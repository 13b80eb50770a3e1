//! YAML 1.1's unquoted timestamps. Python parses them, and sends them on in its own ISO format.

/// `None` if the text is not a date with a time. A date alone is sent as it is written.
pub(super) fn as_iso(text: &str) -> Option<String> {
    let mut rest = Cursor(text);
    let year = rest.digits(4, 4)?;
    let [month, day] = [rest.after('-', 1)?, rest.after('-', 1)?];
    if !(rest.skip(&['T', 't']) || rest.skip_blanks()) {
        return None;
    }
    let [hour, minute, second] = [rest.digits(1, 2)?, rest.after(':', 2)?, rest.after(':', 2)?];
    let fraction = if rest.skip(&['.']) { rest.digits(0, usize::MAX)? } else { "" };
    let microseconds = format!("{fraction:0<6.6}");
    let fraction =
        if microseconds == "000000" { String::new() } else { format!(".{microseconds}") };
    rest.skip_blanks();
    let zone = zone(&mut rest)?;
    let iso = format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute}:{second}{fraction}{zone}");
    rest.0.is_empty().then_some(iso)
}

fn zone(rest: &mut Cursor<'_>) -> Option<String> {
    let is_negative = rest.0.starts_with('-');
    if rest.skip(&['Z']) {
        return Some("+00:00".to_owned());
    }
    if !rest.skip(&['-', '+']) {
        return Some(String::new());
    }
    let hours = rest.digits(1, 2)?;
    let minutes = if rest.0.is_empty() { "00" } else { rest.after(':', 2)? };
    let offset = format!("{hours:0>2}:{minutes}");
    Some(format!("{}{offset}", if is_negative && offset != "00:00" { '-' } else { '+' }))
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn digits(&mut self, fewest: usize, most: usize) -> Option<&'a str> {
        let count = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        (fewest..=most).contains(&count).then_some(digits)
    }

    /// A separator, and then up to two digits.
    fn after(&mut self, separator: char, fewest: usize) -> Option<&'a str> {
        self.skip(&[separator]).then(|| self.digits(fewest, 2))?
    }

    fn skip(&mut self, one_of: &[char]) -> bool {
        self.0.strip_prefix(one_of).map(|rest| self.0 = rest).is_some()
    }

    fn skip_blanks(&mut self) -> bool {
        let any = self.skip(&[' ', '\t']);
        self.0 = self.0.trim_start_matches([' ', '\t']);
        any
    }
}
