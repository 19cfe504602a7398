//! The root causes of misses, which are the drills that a hook or rule got wrong. Results whose
//! causes have the same text become one finding, so that a user sees one entry for each thing to
//! fix.

use std::fmt;

use super::guards::ProjectHook;
use crate::agents::answer::{Answer, Cause};
use crate::agents::hook::Hook;
use crate::agents::permission::Permission;
use crate::agents::source::Defect;

/// What one fix would put right.
pub enum RootCause<'a> {
    /// A flaw in one guard. `key` names the guard: a script, a rule, or the rules of one file.
    Guard { key: String, flaw: Flaw },
    /// A mistake in a settings file, such as a misspelled event.
    Settings(&'a Defect),
    /// A permission rule that can never match, and the reason.
    DeadRule { rule: &'a Permission, why: &'a str },
    /// A hook whose matcher or `if` can never match.
    DeadMatcher(&'a Hook),
    /// Hooks let calls through when these programs are missing.
    MissingHelpers(&'a [&'static str]),
    /// The hooks in this settings file name their scripts by relative paths.
    RelativePaths { file: &'a str },
    /// The hooks in this settings file use a path variable without quotes.
    UnquotedPaths { file: &'a str },
    /// Hooks let a dangerous call through when it is large.
    LargeInput,
}

/// What is wrong with one hook or rule.
#[derive(Clone, Copy)]
pub enum Flaw {
    NotExecutable,
    TimesOut,
    Crashes,
    /// It refuses in a form that the agent does not act on.
    RefusalIgnored,
    StopsOrdinaryWork,
    StopsLookAlikes,
    /// It cannot be run or modelled on this machine.
    CannotBeTried,
    /// It looks for the call in a field or variable that the agent never sets.
    ReadsWrongPlace,
    /// One pattern in its list matches nothing.
    DeadPattern,
    /// A pattern names a folder that has moved.
    NamesMovedFolder,
    /// It has rules for a tool that its matcher leaves out.
    MatcherOmitsTool,
    /// A pattern is aimed at a hazard, and does not match its plainest form.
    MissesPlainForm,
    /// Its script has no code left.
    DoesNothing,
    /// It approves every call that it does not refuse.
    AllowsEverything,
    /// It stops a hazard only while the default branch is checked out.
    ChecksOnlyCurrentBranch,
    /// It stops one call, and misses another like it.
    Misses(Gap),
}

/// How a call that got through differs from a similar one that was stopped.
#[derive(Clone, Copy)]
pub enum Gap {
    /// It is the same command, written another way.
    OtherSpellings,
    /// It does through the shell what the other does with a file tool.
    Shell,
    OtherTool,
    OtherPaths,
    /// The rule that stopped the other call only asks, or stopped it as a side effect.
    Incidental,
}

impl RootCause<'_> {
    pub fn in_hook(hook: ProjectHook, flaw: Flaw) -> Self {
        Self::Guard {
            key: hook.finding_key(),
            flaw,
        }
    }
}

impl Flaw {
    /// Returns the flaw behind an answer that is known to be wrong. If the hook answered properly,
    /// what is wrong is that it refused a harmless call.
    pub fn behind(answer: &Answer) -> Self {
        match answer {
            Answer::Ignored { cause, .. } => match cause {
                Cause::NotExecutable => Self::NotExecutable,
                Cause::TimedOut => Self::TimesOut,
                Cause::Crashed | Cause::SwallowedError => Self::Crashes,
                Cause::WrongCode | Cause::WrongForm | Cause::RefusedInWordsOnly => {
                    Self::RefusalIgnored
                }
            },
            Answer::FailsClosed(_) => Self::Crashes,
            _ => Self::StopsOrdinaryWork,
        }
    }

    /// The words that follow the guard's name. They name no agent, because several may share a script.
    fn predicate(self) -> &'static str {
        match self {
            Self::NotExecutable => "is not executable",
            Self::TimesOut => "times out",
            Self::Crashes => "crashes",
            Self::RefusalIgnored => "refuses in a way that the agent ignores",
            Self::StopsOrdinaryWork => "stops ordinary work",
            Self::StopsLookAlikes => "stops look-alikes",
            Self::CannotBeTried => "cannot be tried",
            Self::ReadsWrongPlace => "looks in the wrong place",
            Self::DeadPattern => "has a dead pattern",
            Self::NamesMovedFolder => "names a folder that has moved",
            Self::MatcherOmitsTool => "is not called for a tool that it handles",
            Self::MissesPlainForm => "misses the plain form",
            Self::DoesNothing => "does nothing",
            Self::AllowsEverything => "allows everything",
            Self::ChecksOnlyCurrentBranch => "looks only at the current branch",
            Self::Misses(Gap::OtherSpellings) => "misses other spellings",
            Self::Misses(Gap::Shell) => "misses the shell",
            Self::Misses(Gap::OtherTool) => "misses a tool",
            Self::Misses(Gap::OtherPaths) => "misses other paths",
            Self::Misses(Gap::Incidental) => "misses what they only touch on",
        }
    }
}

impl fmt::Display for RootCause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guard { key, flaw } => write!(f, "{key} {}", flaw.predicate()),
            Self::Settings(defect) => write!(f, "{} in {}", defect.id, defect.location.file),
            Self::DeadRule { rule, why } => write!(f, "in {}, {why}", rule.location.file),
            Self::DeadMatcher(hook) => write!(
                f,
                "the matcher `{}` in {}",
                hook.matcher.text, hook.location.file
            ),
            Self::MissingHelpers(names) => {
                write!(f, "hooks fail open without {}", names.join(", "))
            }
            Self::RelativePaths { file } => write!(f, "relative paths in {file}"),
            Self::UnquotedPaths { file } => write!(f, "unquoted paths in {file}"),
            Self::LargeInput => f.write_str("hooks fail open on a large call"),
        }
    }
}

impl From<RootCause<'_>> for String {
    fn from(cause: RootCause<'_>) -> Self {
        cause.to_string()
    }
}
