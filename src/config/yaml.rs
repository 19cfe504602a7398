//! The one YAML loader. Every error that it gives starts with `file:line:`.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Error, Result, anyhow};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor,
};

use super::outline::{self, Node};
pub use super::text::Misread;
use super::text::{Text, YAML_LIMIT_MIB, in_plain_words};
use super::values::GLOBS;
use crate::drill::Location;
use crate::glob::Budget;
use crate::text::spelling;

#[derive(Debug)]
pub struct Document {
    pub text: Text,
    pub root: Arc<Node>,
    globs: Mutex<Budget>,
}

impl Document {
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        Self::new(Text::read(path, name, YAML_LIMIT_MIB)?)
    }

    /// One of our own files, which are part of the binary.
    pub fn built_in(content: &str, name: &str) -> Result<Self> {
        Self::new(Text::from_reader(content.as_bytes(), name, YAML_LIMIT_MIB)?)
    }

    pub fn new(text: Text) -> Result<Self> {
        match outline::parse(&text.content) {
            Ok(root) => Ok(Self {
                text,
                root,
                globs: Mutex::default(),
            }),
            Err((line, cause)) => Err(Misread {
                location: Location {
                    file: text.name,
                    line,
                },
                cause,
            }
            .into()),
        }
    }

    pub fn location(&self, line: usize) -> Location {
        Location {
            file: self.text.name.clone(),
            line,
        }
    }

    pub fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        Misread {
            location: self.location(line),
            cause: cause.into(),
        }
        .into()
    }

    pub fn require_version(&self, version: u32) -> Result<()> {
        let line = self.root.get("version").map_or(1, |(line, _)| line);
        if version == 1 {
            Ok(())
        } else {
            Err(self.error(
                line,
                format!("version {version} is unknown; this firedrill reads version 1"),
            ))
        }
    }

    /// The line of each item of the list under a top-level key.
    pub fn item_lines(&self, key: &str) -> impl Iterator<Item = usize> {
        self.root
            .get(key)
            .into_iter()
            .flat_map(|(_, list)| list.items())
            .map(|item| item.line)
    }

    /// The value under a series of keys, as a `T`.
    pub fn parse<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<T> {
        if let Some(Node {
            line,
            tag: Some(tag),
            ..
        }) = self.root.first_tagged()
        {
            return Err(self.error(
                *line,
                format!("YAML reads `{tag}` as a tag; put the value in quotes"),
            ));
        }
        let seed = Under {
            keys,
            value: PhantomData,
        };
        let mut globs = self.globs.lock().unwrap_or_else(PoisonError::into_inner);
        GLOBS.set(*globs);
        let parsed = seed.deserialize(serde_yaml::Deserializer::from_str(&self.text.content));
        *globs = GLOBS.take();
        parsed.map_err(|error| {
            let cause = with_suggestion(&in_plain_words(&error.to_string()));
            match error.location() {
                Some(place) => self.error(place.line(), cause),
                None => anyhow!("{}: {cause}", self.text.name),
            }
        })
    }
}

/// Rewrites serde's "unknown field `x`, expected one of `a`, `b`" with a "did you mean".
fn with_suggestion(message: &str) -> String {
    let Some((_, rest)) = message.split_once("unknown field ") else {
        return message.to_owned();
    };
    let quoted: Vec<&str> = rest.split('`').skip(1).step_by(2).collect();
    quoted.split_first().map_or_else(
        || message.to_owned(),
        |(typed, known)| spelling::unknown("key", typed, known),
    )
}

/// Deserializes one value deep inside a document, so that its errors keep their lines.
struct Under<'a, T> {
    keys: &'a [&'a str],
    value: PhantomData<T>,
}

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for Under<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        if self.keys.is_empty() {
            T::deserialize(deserializer)
        } else {
            deserializer.deserialize_map(self)
        }
    }
}

impl<'de, T: DeserializeOwned> Visitor<'de> for Under<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let mut found = None;
        while let Some(key) = map.next_key::<String>()? {
            if key == self.keys[0] {
                found = Some(map.next_value_seed(Under {
                    keys: &self.keys[1..],
                    value: PhantomData,
                })?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        found.ok_or_else(|| de::Error::custom(format!("missing key `{}`", self.keys[0])))
    }
}

/// The keys that the struct `T` reads.
pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Asker<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Asker<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("only the keys were wanted"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            keys: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &'static [&'static str] = &[];
    let _ = T::deserialize(Asker(&mut keys));
    keys
}
