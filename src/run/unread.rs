//! Warning about files that look meant for firedrill, but that it does not read because of their
//! names.

use anyhow::Result;

use crate::config::{Context, FILE_NAMES, drill_files};
use crate::drill::{Drill, FailureMode, Location, Observed, Severity};
use crate::results::Recorder;

/// Records a warning for a second config file, and for each drill file with the wrong extension.
pub fn record_warnings(context: &Context, recorder: &mut Recorder) -> Result<()> {
    let root = &context.checkout.root;
    let [preferred, other] = FILE_NAMES;
    let has_both_configs = root.join(preferred).exists() && root.join(other).exists();
    if has_both_configs && context.flags.config.is_none() {
        let fix = format!("Move its guardrails into {preferred}, and delete it.");
        record_warning(other, &fix, recorder);
    }

    for file in drill_files::misnamed(context)? {
        record_warning(&file, "End its name in .yaml, or move it away.", recorder);
    }
    Ok(())
}

/// Records a result that warns that `file` is not read, with `fix` as its advice.
fn record_warning(file: &str, fix: &str, recorder: &mut Recorder) {
    let location = Location {
        file: file.to_owned(),
        line: 1,
    };
    let id = format!("unread[{file}]");
    let drill = Drill::new("config", &id, FailureMode::RunItself, "The file is read")
        .severity(Severity::Warning)
        .stimulus(file)
        .expecting("firedrill reads it")
        .at(Some(location));
    let observed = Observed::defect(format!("{file} is not read")).fix(fix);
    recorder.record(&drill, observed, None);
}
