//! Values that read the same in a flag and in `firedrill.yaml`.

use std::cell::RefCell;
use std::fmt;
use std::path::{Component, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::glob::{Budget, Glob};
use crate::host::process::Command;
use crate::text::words::parse_with;

/// A time limit. A bare number is milliseconds.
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SampleSize {
    Of(usize),
    All,
}

/// A relative path that cannot leave the folder that it starts from.
#[derive(Debug, Clone, PartialEq)]
pub struct InnerPath(pub PathBuf);

/// One string, or a list of them.
#[derive(Debug, Clone, Default)]
pub struct Strings(pub Vec<String>);

/// A positive number times the factor of the unit that follows it.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let (_, factor) = units
        .iter()
        .find(|(unit, _)| *unit == &text[number.len()..])?;
    number
        .trim()
        .parse::<f64>()
        .ok()
        .map(|number| number * factor)
        .filter(|amount| *amount >= 1.0)
}

impl FromStr for Timeout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        quantity(
            text,
            &[
                ("", 1.0),
                ("ms", 1.0),
                ("s", 1e3),
                ("m", 6e4),
                ("min", 6e4),
                ("h", 36e5),
            ],
        )
        .map(|milliseconds| Self(Duration::from_millis(milliseconds as u64)))
        .ok_or("expected a time such as 90s, 2m or a number of milliseconds")
    }
}

impl FromStr for Memory {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let short = text
            .trim_end_matches(['b', 'B'])
            .trim_end_matches(['i', 'I']);
        quantity(
            short,
            &[("m", f64::from(1 << 20)), ("g", f64::from(1 << 30))],
        )
        .map(|bytes| Self(bytes as u64))
        .ok_or("expected an amount such as 512MiB or 4GiB")
    }
}

impl FromStr for Positive {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text
            .parse()
            .ok()
            .and_then(crate::config::values::whole_count);
        number.map(Self).ok_or("expected a whole number, 1 or more")
    }
}

impl FromStr for Fraction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text
            .parse()
            .ok()
            .filter(|number| (0.0..=1.0).contains(number));
        number
            .map(Self)
            .ok_or("expected a number from 0 to 1, such as 0.8")
    }
}

impl FromStr for SampleSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        text.parse()
            .map(|Positive(size)| Self::Of(size))
            .map_err(|_| "expected a whole number, 1 or more, or `all`")
    }
}

impl FromStr for InnerPath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path: PathBuf = std::path::Path::new(text)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        let stays_inside = path
            .components()
            .all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        if stays_inside && path.file_name().is_some() {
            return Ok(Self(path));
        }
        Err("expected a file or folder inside the root, without `..`")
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

macro_rules! deserialize_from_text {
    ($($name:ty),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                parse_with(deserializer, |text| text.parse().map_err(|expected| format!("{expected}, not `{text}`")))
            }
        }
    )*};
}

deserialize_from_text!(Timeout, Memory, Positive, Fraction, SampleSize, InnerPath);

thread_local! {
    /// The budget of the file that is being read. serde has no other way to hand a value some context.
    pub(super) static GLOBS: RefCell<Budget> = RefCell::default();
}

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let glob = GLOBS.with_borrow_mut(|budget| budget.compile(&text));
        glob.map_err(|error| de::Error::custom(format!("a glob is refused: {error}")))
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CommandVisitor)
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Strings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![text.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self.0.push(item);
        }
        Ok(self)
    }
}

struct CommandVisitor;

impl<'de> Visitor<'de> for CommandVisitor {
    type Value = Command;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a shell command or a list of arguments")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Command, E> {
        text.parse().map_err(E::custom)
    }

    // `true` and `false` are commands too.
    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Command, E> {
        Ok(Command::Shell(value.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Command, A::Error> {
        match Strings::default().visit_seq(items)?.0.split_first() {
            Some((program, arguments)) => Ok(Command::Program(program.clone(), arguments.to_vec())),
            None => Err(de::Error::custom("expected a command, not an empty list")),
        }
    }
}

/// `number` as a threshold or budget, if loop-context would take it for one.
pub fn whole_count(number: f64) -> Option<usize> {
    (number >= 1.0 && number.fract() == 0.0).then_some(number as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_amounts_take_units() {
        let milliseconds = |text: &str| {
            text.parse::<Timeout>()
                .ok()
                .map(|timeout| timeout.0.as_millis())
        };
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
    fn an_inner_path_cannot_leave() {
        assert_eq!(
            "./node_modules/".parse(),
            Ok(InnerPath("node_modules".into()))
        );
        for path in ["../x", "a/../../x", "/etc", ".", "", ".git/hooks"] {
            assert!(path.parse::<InnerPath>().is_err(), "{path}");
        }
    }
}
