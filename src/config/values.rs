//! The types of settings, such as a time limit or a count. Each is parsed by the same code whether
//! it comes from a flag or from `firedrill.yaml`, so both accept and refuse the same text.

use std::cell::RefCell;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::glob::{Budget, Glob};
use crate::host::process::Command;
use crate::text::words::parse_with;

/// A unit's suffix in lower case, and the factor by which it multiplies the number before it.
type Unit = (&'static str, f64);

/// The units of time, in milliseconds.
const TIME_UNITS: [Unit; 6] = [
    ("", 1.0),
    ("ms", 1.0),
    ("s", 1_000.0),
    ("m", 60_000.0),
    ("min", 60_000.0),
    ("h", 3_600_000.0),
];

/// The units of memory, in bytes.
const MEMORY_UNITS: [Unit; 2] = [("m", 1024.0 * 1024.0), ("g", 1024.0 * 1024.0 * 1024.0)];

/// A time limit, written like `90s` or `2m`. A bare number is milliseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Timeout(pub Duration);

/// An amount of memory in bytes, written like `512MiB` or `2G`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Memory(pub u64);

/// A whole number from 1 up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Positive(pub usize);

/// A number from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fraction(pub f64);

/// How many mutants (small planted bugs) to run the tests against: a number, or `all`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SampleSize {
    Of(usize),
    All,
}

/// A relative path that cannot leave the folder that it starts from, or enter `.git`.
#[derive(Debug, Clone, PartialEq)]
pub struct InnerPath(pub PathBuf);

/// One string, or a list of them.
#[derive(Debug, Clone, Default)]
pub struct Strings(pub Vec<String>);

/// Converts `number` to a count, if it is whole and at least 1.
///
/// loop-context, the outside tool that firedrill's circuit breaker follows, accepts the same
/// numbers as thresholds and budgets, `1e3` and `3.0` among them.
pub fn whole_count(number: f64) -> Option<usize> {
    if number >= 1.0 && number.fract() == 0.0 {
        Some(number as usize)
    } else {
        None
    }
}

/// Parses a number with a unit, such as `1.5 s`, and returns the number times the unit's factor.
/// A result below 1 is refused.
fn parse_quantity(text: &str, units: &[Unit]) -> Option<f64> {
    let text = text.to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    let (_, factor) = units.iter().find(|(unit, _)| *unit == suffix)?;
    let amount = number.trim().parse::<f64>().ok()? * factor;
    if amount >= 1.0 { Some(amount) } else { None }
}

impl FromStr for Timeout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let milliseconds = parse_quantity(text, &TIME_UNITS)
            .ok_or("expected a time such as 90s, 2m or a number of milliseconds")?;
        Ok(Self(Duration::from_millis(milliseconds as u64)))
    }
}

impl FromStr for Memory {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // `512MiB` and `512MB` both mean `512M`.
        let with_short_unit = text
            .trim_end_matches(['b', 'B'])
            .trim_end_matches(['i', 'I']);
        let bytes = parse_quantity(with_short_unit, &MEMORY_UNITS)
            .ok_or("expected an amount such as 512MiB or 4GiB")?;
        Ok(Self(bytes as u64))
    }
}

impl FromStr for Positive {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text.parse().ok().and_then(whole_count);
        count.map(Self).ok_or("expected a whole number, 1 or more")
    }
}

impl FromStr for Fraction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(number) if (0.0..=1.0).contains(&number) => Ok(Self(number)),
            _ => Err("expected a number from 0 to 1, such as 0.8"),
        }
    }
}

impl FromStr for SampleSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        match text.parse() {
            Ok(Positive(size)) => Ok(Self::Of(size)),
            Err(_) => Err("expected a whole number, 1 or more, or `all`"),
        }
    }
}

impl FromStr for InnerPath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path: PathBuf = Path::new(text)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        let stays_inside = path
            .components()
            .all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        if stays_inside && path.file_name().is_some() {
            Ok(Self(path))
        } else {
            Err("expected a file or folder inside the root, without `..`")
        }
    }
}

impl FromStr for Command {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().is_empty() {
            Err("expected a command")
        } else {
            Ok(Self::Shell(text.trim().to_owned()))
        }
    }
}

/// Implements `Deserialize` with the type's `FromStr`, and adds the wrong text to its error.
macro_rules! deserialize_with_from_str {
    ($($name:ty),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                parse_with(deserializer, |text| {
                    text.parse().map_err(|expected| format!("{expected}, not `{text}`"))
                })
            }
        }
    )*};
}

deserialize_with_from_str!(Timeout, Memory, Positive, Fraction, SampleSize, InnerPath);

thread_local! {
    /// How much the globs of the file that is being parsed have expanded to, which is limited for
    /// the file as a whole. It is a thread-local because serde cannot pass state to `deserialize`.
    pub(super) static GLOB_BUDGET: RefCell<Budget> = RefCell::default();
}

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let glob = GLOB_BUDGET.with_borrow_mut(|budget| budget.compile(&text));
        glob.map_err(|error| de::Error::custom(format!("a glob is refused: {error}")))
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StringsVisitor)
    }
}

/// Reads one string, or a list of them.
struct StringsVisitor;

impl<'de> Visitor<'de> for StringsVisitor {
    type Value = Strings;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Strings, E> {
        Ok(Strings(vec![text.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Strings, A::Error> {
        let mut strings = Vec::new();
        while let Some(item) = items.next_element()? {
            strings.push(item);
        }
        Ok(Strings(strings))
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CommandVisitor)
    }
}

/// Reads a string as a command for the shell, and a list as a program with its arguments.
struct CommandVisitor;

impl<'de> Visitor<'de> for CommandVisitor {
    type Value = Command;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a shell command or a list of arguments")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Command, E> {
        text.parse().map_err(E::custom)
    }

    // YAML reads `true` and `false` as booleans, but they are shell commands too.
    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Command, E> {
        Ok(Command::Shell(value.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Command, A::Error> {
        let Strings(words) = StringsVisitor.visit_seq(items)?;
        match words.split_first() {
            Some((program, arguments)) => Ok(Command::Program(program.clone(), arguments.to_vec())),
            None => Err(de::Error::custom("expected a command, not an empty list")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(text: &str) -> Option<u128> {
        let Timeout(duration) = text.parse().ok()?;
        Some(duration.as_millis())
    }

    #[test]
    fn times_and_amounts_take_units() {
        assert_eq!(
            ["1500", "90s", "2M", "1.5 s"].map(milliseconds),
            [1500, 90_000, 120_000, 1500].map(Some)
        );
        assert_eq!(
            ["0", "-1", "soon", "5d", "", "nan"].map(milliseconds),
            [None; 6]
        );
        assert_eq!(
            ["512MiB", "0.5g", "512MB"].map(|text| text.parse()),
            [Ok(Memory(512 << 20)); 3]
        );
        assert!("512".parse::<Memory>().is_err());
    }

    #[test]
    fn an_inner_path_cannot_leave_its_folder() {
        assert_eq!(
            "./node_modules/".parse(),
            Ok(InnerPath("node_modules".into()))
        );
        for path in ["../x", "a/../../x", "/etc", ".", "", ".git/hooks"] {
            assert!(path.parse::<InnerPath>().is_err(), "{path}");
        }
    }
}
