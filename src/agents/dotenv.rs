//! The variables of a `.env` file, which some agents hand on to their hooks.

use crate::text::pattern;

pub fn parse(text: &str) -> Vec<(String, String)> {
    let line = pattern!(r#"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))"#);
    let pairs = line.captures_iter(text).filter_map(|found| {
        let value = found.get(2).or(found.get(3)).map(|quoted| quoted.as_str());
        Some((found[1].to_owned(), value.or(found.get(4).map(|bare| bare.as_str().trim()))?.to_owned()))
    });
    pairs.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_lose_their_quotes_and_comments() {
        let pairs = super::parse("# A=0\nA=1 # one\r\nexport B = \"x # y\"\nC=\nnothing\n");
        assert_eq!(
            Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}:{value}"))),
            ["A:1", "B:x # y", "C:"]
        );
    }
}
