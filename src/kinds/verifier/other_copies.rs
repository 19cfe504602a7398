//! Finding out whether the tests load another copy of the code, and what leads them to it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use regex::Regex;
use walkdir::WalkDir;

use super::controls::ControlRun;
use super::drills::Control;
use super::tested_mutant::TestedMutant;
use crate::config::text::read_leniently;
use crate::drill::Observed;
use crate::host::process::Command;
use crate::host::redirect::{mention_of, path_in};
use crate::host::site::Call;
use crate::mutate::classify::{self, GENERATED};
use crate::mutate::{Language, Mutant, Source, probes};
use crate::results::mutant::{Reach, Status};
use crate::testing::workers::Workers;
use crate::text::pattern;
use crate::text::spelling::some_of;

const LIST_SITES: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
const MAX_OUTPUTS: usize = 2000;
const MAX_TEXT_BYTES: u64 = 256 << 10;

/// Something that could send the tests elsewhere for the files at or below `covers`.
struct Suspect {
    /// A path in the checkout.
    covers: PathBuf,
    what: String,
    fix: &'static str,
}

/// Where to look, and what for.
struct Search<'a> {
    workers: &'a Workers<'a>,
    origin: &'a Path,
    top: PathBuf,
    mention: Regex,
    /// Every file and link in the worktree, dependencies included.
    entries: Vec<PathBuf>,
    /// The sampled files in which no line was seen to run.
    silent: Vec<&'a Arc<Source>>,
}

/// Whether most of the longer words in a source file's code are in the output too.
fn is_made_from(output: &str, source: &Source) -> bool {
    let code = String::from_utf8_lossy(&source.bytes);
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with(['/', '*']));
    let words: HashSet<&str> = lines
        .flat_map(|line| pattern!("[A-Za-z_]{4,}").find_iter(line))
        .map(|word| word.as_str())
        .collect();
    words.iter().filter(|word| output.contains(**word)).count() * 3 >= words.len() * 2
}

fn was_run(trial: &TestedMutant) -> bool {
    matches!(trial.verdict.status, Status::Caught | Status::Timeout)
        || trial.reach == Some(Reach::RunButNotChecked)
}

/// The failed isolation drill, if survivors are explained by another copy. Marks those survivors.
pub fn check(workers: &Workers, trials: &mut [TestedMutant]) -> Result<Option<ControlRun>> {
    let Some((suspect, files)) = find(workers, trials)? else {
        return Ok(None);
    };
    for trial in trials
        .iter_mut()
        .filter(|trial| files.contains(&trial.sampled.mutant.source.path))
    {
        trial.reach = Some(Reach::OtherCopy);
    }
    let actual = format!(
        "the tests load another copy of {}, not the worktree's: {}",
        some_of(&files, 3),
        suspect.what
    );
    Ok(Some(
        Control::Isolation.saw(Observed::defect(actual).executed().fix(suspect.fix)),
    ))
}

fn find(workers: &Workers, trials: &[TestedMutant]) -> Result<Option<(Suspect, Vec<String>)>> {
    let checkout = &workers.tests.checkout;
    let survivors = trials
        .iter()
        .filter(|trial| trial.verdict.status == Status::Survived)
        .map(|trial| &trial.sampled.mutant.source);
    let mut silent: BTreeMap<&str, &Arc<Source>> = survivors
        .map(|source| (source.path.as_str(), source))
        .collect();
    let run: HashSet<&str> = trials
        .iter()
        .filter(|trial| was_run(trial))
        .map(|trial| trial.sampled.mutant.source.path.as_str())
        .collect();
    silent.retain(|path, _| !run.contains(path));
    if silent.is_empty() {
        return Ok(None);
    }
    let top = workers.worktree(0).top.clone();
    let walk = WalkDir::new(&top)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten();
    let search = Search {
        workers,
        origin: checkout.top(),
        mention: path_in(checkout.top())?,
        entries: walk
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| entry.path().to_owned())
            .collect(),
        silent: silent.into_values().collect(),
        top,
    };
    if let Some(found) = search
        .loaded_copy()?
        .map_or_else(|| search.loaded_build(), |found| Ok(Some(found)))?
    {
        return Ok(Some(found));
    }
    let in_command = search.in_commands()?;
    let names_checkout = in_command.is_some();
    for suspect in search
        .python_installs()?
        .into_iter()
        .chain(search.links())
        .chain(in_command)
        .chain(search.in_scripts()?)
    {
        let covers = |path: &str| checkout.root.join(path).starts_with(&suspect.covers);
        let covered: Vec<&Arc<Source>> = search
            .silent
            .iter()
            .copied()
            .filter(|source| covers(&source.path))
            .collect();
        // One line that runs in a file that a suspect covers clears it.
        if covered.is_empty()
            || run.iter().any(|path| covers(path))
            || search.any_site_runs(&covered)?
        {
            continue;
        }
        let is_cause = names_checkout || !search.accepts_an_empty_folder()?;
        return Ok(is_cause.then(|| {
            (
                suspect,
                covered.iter().map(|source| source.path.clone()).collect(),
            )
        }));
    }
    Ok(None)
}

impl Search<'_> {
    fn shown<'p>(&self, path: &'p Path) -> std::path::Display<'p> {
        path.strip_prefix(&self.top).unwrap_or(path).display()
    }

    fn any_site_runs(&self, sources: &[&Arc<Source>]) -> Result<bool> {
        let sites: Vec<Mutant> = sources.iter().flat_map(|source| source.mutants()).collect();
        let marked = self.workers.mark(&Vec::from_iter(&sites), |edits| {
            self.workers
                .attempt(0, edits, self.workers.patient_limits())
        })?;
        Ok(marked.is_some_and(|(_, marked)| marked.iter().any(Option::is_some)))
    }

    /// A verifier that passes with no project around it tests nothing, whatever is installed.
    fn accepts_an_empty_folder(&self) -> Result<bool> {
        let worktree = self.workers.worktree(0);
        let empty = worktree.private.join("empty");
        fs::create_dir_all(&empty)?;
        Ok(worktree
            .call(
                &self.workers.tests.command,
                &Call {
                    folder: Some(empty),
                    ..Call::default()
                },
                self.workers.mutant_limits(),
            )?
            .succeeded())
    }

    /// The places in the checkout that a small text file names.
    fn mentioned_in(&self, file: &Path) -> Vec<PathBuf> {
        let is_small = file
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() < MAX_TEXT_BYTES);
        let text = if is_small {
            read_leniently(file)
        } else {
            String::new()
        };
        self.mention
            .captures_iter(&text)
            .map(|found| PathBuf::from(&found[2]))
            .collect()
    }

    fn is_ignored(&self, entry: &Path) -> bool {
        let snapshot = self.workers.tests.checkout.snapshot();
        !snapshot.is_ok_and(|snapshot| snapshot.top.join(self.shown(entry).to_string()).exists())
    }

    /// A copy inside the worktree, such as an install that setup made. A tripwire in it is proof.
    fn loaded_copy(&self) -> Result<Option<(Suspect, Vec<String>)>> {
        let root = self.workers.worktree(0).root.clone();
        let mut by_name: HashMap<_, Vec<&PathBuf>> = HashMap::new();
        self.entries
            .iter()
            .for_each(|entry| by_name.entry(entry.file_name()).or_default().push(entry));
        for source in &self.silent {
            let original = root.join(&source.path);
            let is_copy = |entry: &&PathBuf| {
                **entry != original
                    && !entry.is_symlink()
                    && fs::read(entry).is_ok_and(|bytes| bytes == source.bytes)
            };
            let namesakes = by_name
                .get(&original.file_name())
                .into_iter()
                .flatten()
                .copied();
            let copies: Vec<&PathBuf> = namesakes
                .filter(|entry| self.is_ignored(entry))
                .filter(is_copy)
                .collect();
            let Some(first) = copies.first() else {
                continue;
            };
            let sites: Vec<Mutant> = source.mutants().collect();
            // Removed first, because an installer may have made a hard link.
            let replace = |content: &[u8]| {
                copies.iter().try_for_each(|copy| {
                    fs::remove_file(copy).and_then(|()| fs::write(copy, content))
                })
            };
            let marked = self.workers.mark(&Vec::from_iter(&sites), |edits| {
                replace(&edits[0].1)?;
                self.workers.attempt(0, &[], self.workers.patient_limits())
            })?;
            replace(&source.bytes)?;
            if marked.is_some_and(|(_, marked)| marked.iter().any(Option::is_some)) {
                let what = format!(
                    "an install or build made before the edit, such as {}",
                    self.shown(first)
                );
                let fix = "Install the project in place (`pip install -e .`, a workspace link), or redo the install or build for each mutant with --build.";
                return Ok(Some((
                    Suspect {
                        covers: original,
                        what,
                        fix,
                    },
                    vec![source.path.clone()],
                )));
            }
        }
        Ok(None)
    }

    /// A bundle or a compiled file that holds most of a silent file's names. A mark that it leaves when loaded is proof.
    fn loaded_build(&self) -> Result<Option<(Suspect, Vec<String>)>> {
        let is_output = |entry: &&PathBuf| {
            let path = self.shown(entry).to_string();
            let is_script =
                Language::by_extension(&path).is_some_and(|language| language.name == "javascript");
            is_script
                && !entry.is_symlink()
                && !path.contains("node_modules/")
                && (classify::by_path(&path) == Some(GENERATED) || self.is_ignored(entry))
        };
        let silent: Vec<_> = self
            .silent
            .iter()
            .filter(|source| ["javascript", "typescript"].contains(&source.language.name))
            .collect();
        let outputs = self
            .entries
            .iter()
            .filter(|_| !silent.is_empty())
            .filter(is_output)
            .take(MAX_OUTPUTS);
        let mut marked = Vec::new();
        for (output, text) in outputs.map(|output| (output, read_leniently(output))) {
            let made_from: Vec<&Arc<Source>> = silent
                .iter()
                .map(|source| **source)
                .filter(|source| is_made_from(&text, source))
                .collect();
            marked.extend(
                self.workers
                    .new_marker(0)
                    .filter(|_| !made_from.is_empty())
                    .map(|marker| (output, text, made_from, marker)),
            );
        }
        let (Some(script), false) = (Language::by_extension("a.js"), marked.is_empty()) else {
            return Ok(None);
        };
        // Removed first, because an installer may have made a hard link.
        let replace = |output: &Path, text: String| {
            fs::remove_file(output).and_then(|()| fs::write(output, text))
        };
        marked.iter().try_for_each(|(output, text, _, marker)| {
            replace(
                output,
                format!("{text}{}", probes::load_mark(script, marker)),
            )
        })?;
        self.workers
            .attempt(0, &[], self.workers.patient_limits())?;
        marked
            .iter()
            .filter(|(output, ..)| self.is_ignored(output))
            .try_for_each(|(output, text, ..)| replace(output, text.clone()))?;
        for (output, _, made_from, _) in marked
            .iter()
            .filter(|(.., marker)| Path::new(marker).exists())
        {
            if !self.any_site_runs(made_from)? {
                let what = format!("{}, which was built before the edit", self.shown(output));
                let suspect = Suspect {
                    covers: PathBuf::new(),
                    what,
                    fix: "Redo the build for each mutant with --build, or have the tests import the sources.",
                };
                return Ok(Some((
                    suspect,
                    made_from.iter().map(|source| source.path.clone()).collect(),
                )));
            }
        }
        Ok(None)
    }

    fn python_installs(&self) -> Result<Vec<Suspect>> {
        let sources: Vec<_> = self
            .silent
            .iter()
            .filter(|source| source.language.name == "python")
            .collect();
        if sources.is_empty() {
            return Ok(Vec::new());
        }
        let words: Vec<String> = self
            .workers
            .tests
            .commands()
            .flat_map(Command::words)
            .collect();
        let beside = words
            .iter()
            .filter_map(|word| Some(format!("{}/bin/python", word.rsplit_once("/bin/")?.0)));
        let mut folders: Vec<PathBuf> = Vec::new();
        for python in beside.chain(["python3".to_owned(), "python".to_owned()]) {
            let listing = Command::Program(python, vec!["-c".to_owned(), LIST_SITES.to_owned()]);
            folders.extend(
                self.workers
                    .worktree(0)
                    .run(&listing, self.workers.mutant_limits())?
                    .stdout
                    .lines()
                    .map(PathBuf::from),
            );
        }
        let fix = "Give each worktree its own environment, with --copy .venv and a relative path to it or with --setup. Or put the sources first, as in `PYTHONPATH=src pytest`.";
        let mut suspects = Vec::new();
        let installed = folders
            .iter()
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten())
            .map(|entry| entry.path());
        let is_pointer = |file: &PathBuf| {
            [".pth", ".egg-link", "_finder.py"]
                .iter()
                .any(|ending| file.to_string_lossy().ends_with(ending))
        };
        for file in installed.filter(is_pointer).chain(
            self.entries
                .iter()
                .filter(|entry| is_pointer(entry))
                .cloned(),
        ) {
            let what = format!(
                "the editable install {} points at the original checkout",
                self.shown(&file)
            );
            // A finder names a lone module without its ending.
            let places = self.mentioned_in(&file).into_iter().map(|place| {
                if place.exists() {
                    place
                } else {
                    place.with_extension("py")
                }
            });
            suspects.extend(places.map(|covers| Suspect {
                covers,
                what: what.clone(),
                fix,
            }));
        }
        for source in sources {
            let path = Path::new(&source.path);
            let tails = path
                .ancestors()
                .skip(1)
                .filter_map(|above| path.strip_prefix(above).ok());
            let mut copies = tails
                .flat_map(|tail| folders.iter().map(move |folder| folder.join(tail)))
                .filter(|copy| !copy.starts_with(&self.top));
            if let Some(copy) =
                copies.find(|copy| fs::read(copy).is_ok_and(|bytes| bytes == source.bytes))
            {
                let covers = self
                    .workers
                    .tests
                    .checkout
                    .root
                    .join(path.parent().unwrap_or(path));
                suspects.push(Suspect {
                    covers,
                    what: format!("the project is installed as {}", copy.display()),
                    fix,
                });
            }
        }
        Ok(suspects)
    }

    /// Links into the checkout, and the workspace links inside a linked `node_modules`.
    fn links(&self) -> Vec<Suspect> {
        let fix = "Make no link to the checkout. Bring the folder along with --copy, or install into the worktree with --setup.";
        let into_checkout = |link: &Path| {
            link.is_symlink()
                .then(|| link.canonicalize().ok())
                .flatten()
                .filter(|target| target.starts_with(self.origin))
        };
        let mut suspects = Vec::new();
        for (link, target) in self
            .entries
            .iter()
            .filter_map(|link| Some((link, into_checkout(link)?)))
        {
            let what = format!(
                "the link {} leads to the original checkout",
                self.shown(link)
            );
            let further = WalkDir::new(&target)
                .max_depth(2)
                .into_iter()
                .flatten()
                .filter_map(|entry| into_checkout(entry.path()));
            suspects.extend(further.chain([target.clone()]).map(|covers| Suspect {
                covers,
                what: what.clone(),
                fix,
            }));
        }
        suspects
    }

    fn in_commands(&self) -> Result<Option<Suspect>> {
        let mention = Regex::new(&mention_of(self.origin))?;
        let command = self
            .workers
            .tests
            .commands()
            .find(|command| mention.is_match(&command.to_string()));
        Ok(command.map(|command| Suspect {
            covers: self.origin.to_owned(),
            what: format!("`{command}` names the original checkout"),
            fix: "Use paths relative to the root in the command.",
        }))
    }

    fn in_scripts(&self) -> Result<Vec<Suspect>> {
        let checkout = &self.workers.tests.checkout;
        let suspect = |file: &String, covers| Suspect {
            covers,
            what: format!("{file} holds the path of the original checkout"),
            fix: "Make that path relative to the file or to the root.",
        };
        let suspects_of = |file| {
            self.mentioned_in(&checkout.root.join(file))
                .into_iter()
                .map(move |covers| suspect(file, covers))
        };
        Ok(checkout.files()?.iter().flat_map(suspects_of).collect())
    }
}
