//! Asking serde which keys a struct reads.
//!
//! A guardrail's settings are read into two structs, so neither can use `deny_unknown_fields`.
//! Unknown keys are found by comparing with the keys of both instead.

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

/// Returns the keys that the struct `T` reads, as they are spelled in a file.
pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut recorder = KeyRecorder { keys: &[] };
    // This always fails, but only after `T` has told the recorder its keys.
    let _ = T::deserialize(&mut recorder);
    recorder.keys
}

/// A deserializer that has no data. It only keeps the list of keys that a struct asks it for.
struct KeyRecorder {
    keys: &'static [&'static str],
}

impl<'de> Deserializer<'de> for &mut KeyRecorder {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only the keys were wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.keys = keys;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
