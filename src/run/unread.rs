//! Files that look meant for firedrill, and that it does not read.

use anyhow::Result;

use crate::config::{Context, FILE_NAMES, drill_files};
use crate::drill::{Drill, FailureMode, Location, Observed, Severity};
use crate::results::Recorder;

pub fn record(context: &Context, recorder: &mut Recorder) -> Result<()> {
    let has_both = context.flags.config.is_none()
        && FILE_NAMES
            .iter()
            .all(|name| context.checkout.root.join(name).exists());
    let config = has_both.then(|| {
        (
            FILE_NAMES[1].to_owned(),
            format!("Move its guardrails into {}, and delete it.", FILE_NAMES[0]),
        )
    });
    let drills = drill_files::misnamed(context)?.into_iter();
    for (file, fix) in config
        .into_iter()
        .chain(drills.map(|file| (file, "End its name in .yaml, or move it away.".to_owned())))
    {
        let drill = Drill::new(
            "config",
            &format!("unread[{file}]"),
            FailureMode::RunItself,
            "The file is read",
        )
        .severity(Severity::Warning)
        .stimulus(&file)
        .expecting("firedrill reads it")
        .at(Some(Location {
            file: file.clone(),
            line: 1,
        }));
        recorder.observed(
            &drill,
            Observed::defect(format!("{file} is not read")).fix(fix),
            None,
        );
    }
    Ok(())
}
