//! Tests of the mutants and probes that are made from each language's sample, and from corner cases.

use std::sync::Arc;

use super::edit::{Operator, Tier};
use super::probes::{self, TripAction};
use super::splice::apply_changes;
use super::{DrawOrder, Language, Mutant, Source, combine, layout, lowest_rank};
use crate::results::statistics::clopper_pearson;

/// The same small program in every language, below `fixtures/languages`.
const SAMPLES: [&str; 14] = [
    "c/shop.c",
    "cpp/shop.cpp",
    "csharp/Shop.cs",
    "go/shop.go",
    "java/Shop.java",
    "javascript/shop.mjs",
    "kotlin/Shop.kt",
    "php/shop.php",
    "python/shop.py",
    "ruby/shop.rb",
    "rust/src/lib.rs",
    "shell/shop.sh",
    "swift/Shop.swift",
    "typescript/shop.ts",
];

/// Parses `text` in the language of `path`, with every line wanted.
fn source(path: &str, text: impl Into<Vec<u8>>) -> Arc<Source> {
    let language = Language::by_extension(path).unwrap();
    Arc::new(Source::parse(path, text.into(), language, false, |_| true).unwrap())
}

fn samples() -> [Arc<Source>; 14] {
    SAMPLES.map(|path| {
        let bytes = std::fs::read(format!("fixtures/languages/{path}")).unwrap();
        source(path, bytes)
    })
}

/// Returns a mutant's line after the edit, without its indent.
fn edited_line(mutant: &Mutant) -> String {
    let [_, after] = mutant.line_before_and_after();
    after.trim().to_owned()
}

/// Returns the edited line of every mutant of some code.
fn all_edits(path: &str, text: &str) -> Vec<String> {
    source(path, text)
        .mutants()
        .map(|mutant| edited_line(&mutant))
        .collect()
}

/// Returns the edited line of each mutant that changes a condition, a call or a number.
fn fine_edits(path: &str, text: &str) -> Vec<String> {
    source(path, text)
        .mutants()
        .filter(|mutant| {
            matches!(
                mutant.operator().tier(),
                Some(Tier::Logic | Tier::Computation)
            )
        })
        .map(|mutant| edited_line(&mutant))
        .collect()
}

fn keys(mutants: impl Iterator<Item = Mutant>) -> Vec<String> {
    mutants.map(|mutant| mutant.key().to_owned()).collect()
}

#[test]
fn every_language_gives_the_same_kinds_of_mutant() {
    let mut listing = String::new();
    for source in samples() {
        listing += &format!("{} {:?}\n", source.path, source.skipped);
        for mutant in source.mutants() {
            listing += &format!(
                "  {:20}{}\n",
                mutant.operator().name(),
                edited_line(&mutant)
            );
        }
    }
    insta::assert_snapshot!(listing);
}

/// Returns every version of a file that is made for one mutant.
fn versions_for(mutant: &Mutant) -> Vec<Vec<u8>> {
    let bytes = &mutant.source.bytes;
    let mut versions = vec![
        mutant.edited_file(),
        probes::placebo(mutant),
        probes::applied_with_tripwire(mutant, TripAction::Mark("/m")),
        apply_changes(bytes, vec![mutant.equivalent_edit()]),
    ];
    if let Some(restated) = mutant.bug_keeping_all_code() {
        versions.push(apply_changes(bytes, vec![restated]));
    }
    versions
}

#[test]
fn every_mutant_and_probe_parses() {
    for source in samples() {
        let mutants: Vec<Mutant> = source.mutants().collect();
        let wires: Vec<_> = mutants
            .iter()
            .map(|mutant| (mutant, TripAction::Mark("/m")))
            .collect();

        let mut versions: Vec<Vec<u8>> = mutants.iter().flat_map(versions_for).collect();
        versions.push(probes::with_tripwires(&source, &wires));
        versions.push(layout::respaced(source.language, &source.bytes, |_| true));
        for edited in versions {
            assert!(
                edited != source.bytes && source.still_parses(&edited),
                "{}",
                String::from_utf8_lossy(&edited)
            );
        }

        let unbuildable = probes::unbuildable(&source);
        assert!(!source.still_parses(&unbuildable), "{}", source.path);
    }
}

#[test]
fn the_edits_of_a_group_never_touch() {
    let mutants: Vec<Mutant> = samples().iter().flat_map(Source::mutants).collect();
    let mutants: Vec<&Mutant> = mutants.iter().collect();

    let groups = combine::disjoint_groups(&mutants);

    assert_eq!(groups.iter().map(Vec::len).sum::<usize>(), mutants.len());
    for pair in groups.iter().flat_map(|group| group.windows(2)) {
        let is_same_file = pair[0].source.path == pair[1].source.path;
        assert!(!is_same_file || pair[0].site().range.end < pair[1].site().range.start);
    }
}

/// Returns the line number of each mutant of each group.
fn line_numbers(groups: &[Vec<&Mutant>]) -> Vec<Vec<usize>> {
    groups
        .iter()
        .map(|group| group.iter().map(|mutant| mutant.line()).collect())
        .collect()
}

#[test]
fn neighbours_are_dealt_to_different_groups_when_there_are_several() {
    let file = source(
        "a.py",
        "def f(a):\n    a = a < 1\n    a = a < 2\n    a = a < 3\n    a = a < 4\n",
    );
    let shifts: Vec<Mutant> = file
        .mutants()
        .filter(|mutant| mutant.operator() == Operator::BoundaryShift)
        .collect();
    let shifts: Vec<&Mutant> = shifts.iter().collect();

    assert_eq!(
        line_numbers(&combine::disjoint_groups(&shifts)),
        [[2, 3, 4, 5]]
    );
    assert_eq!(
        line_numbers(&combine::deal_into_groups(&shifts, 2)),
        [[2, 4], [3, 5]]
    );
}

#[test]
fn only_the_edited_bytes_change() {
    let text = b"\xef\xbb\xbfa = b == c  # caf\xe9\r\nd = 'e'\r\n";
    let mutant = source("a.py", text).mutants().next().unwrap();
    assert_eq!(
        mutant.edited_file(),
        b"\xef\xbb\xbfa = b != c  # caf\xe9\r\nd = 'e'\r\n"
    );
    assert_eq!(
        mutant.line_before_and_after()[0],
        "a = b == c  # caf\u{fffd}"
    );
    assert_eq!(
        probes::placebo(&mutant),
        [&text[..], b"# Checked.\r\n"].concat()
    );
}

#[test]
fn the_placebo_keeps_a_pragma_with_its_statement() {
    let text = "\n\nfunction f(a) {\n  // @ts-expect-error\n  return a < 1;\n}\n";
    let placebo = probes::placebo(&source("a.ts", text).mutants().next().unwrap());
    assert_eq!(
        String::from_utf8(placebo).unwrap(),
        text.replace("  // @", "  // Checked.\n  // @")
    );
}

#[test]
fn angle_brackets_that_compare_nothing_are_left_alone() {
    assert!(
        fine_edits(
            "a.tsx",
            "const a: Array<Set<number>> = f<string>(<b c={d} />, `${e < g}`, /h==i/);"
        )
        .is_empty()
    );
    assert!(
        fine_edits(
            "a.rs",
            "fn f<T: Into<u8>>(a: Vec<T>) -> Option<u8> { assert!(a.len() < 2); None }"
        )
        .is_empty()
    );
    assert!(fine_edits("a.rs", "fn f(a: u8, b: usize) -> bool { a as usize <= b }").is_empty());
    assert_eq!(
        fine_edits("a.bash", "[[ $a < $b ]] >out\n(( a < b ))\n"),
        ["(( a <= b ))"]
    );
}

#[test]
fn arithmetic_leaves_out_what_is_seen_to_be_text() {
    assert_eq!(
        fine_edits("a.js", "const f = (a, b) => a + b;"),
        ["const f = (a, b) => a - b;"]
    );
    assert!(fine_edits("a.py", "line = a + b + ':' + '%s' % c\n").is_empty());
    assert_eq!(
        fine_edits("a.py", "last = len(a) - b\n"),
        ["last = len(a) + b"]
    );
    assert_eq!(
        fine_edits("A.java", "class A { int f(int a) { return 255; } }"),
        ["class A { int f(int a) { return 254; } }"]
    );
}

#[test]
fn minimum_maximum_and_clamp_have_no_boundary_to_test() {
    for text in [
        "f = (a, b) => a > b ? a : b",
        "function f(a) { if (a < low) return low; return a; }",
        "if (a > top) { top = a; }",
        "b = a < 0 ? -a : a",
    ] {
        assert_eq!(fine_edits("a.js", text), [""; 0], "{text}");
    }
    assert_eq!(
        fine_edits(
            "a.js",
            "function f(a) { if (a > low) return a; return null; }"
        )
        .len(),
        1
    );
}

#[test]
fn operands_that_are_known_to_differ_and_capacities_are_left_alone() {
    let text = "fn f() -> bool {\n if a != b {\n return a > b;\n }\n v.reserve(n + 1);\n a > b\n}";
    assert_eq!(fine_edits("a.rs", text), ["if a == b {", "a >= b"]);
}

#[test]
fn code_on_the_way_to_a_deletion_is_left_alone() {
    let text = "def safe(p):\n    return p != '/'\ndef wipe(p):\n    shutil.rmtree(p)\ndef main(p, n):\n    if safe(p):\n        wipe(p)\n    return n > 1\n";
    assert_eq!(fine_edits("a.py", text), ["return n >= 1"]);
    assert!(fine_edits("a.sh", "[ -z \"$d\" ] && exit\nrm -rf \"$d\"/*\n").is_empty());
    assert_eq!(
        fine_edits(
            "a.py",
            "def unlink(n):\n    pass\ndef pop(n):\n    n.unlink()\n"
        ),
        ["pass"]
    );
}

#[test]
fn an_ignore_comment_needs_a_reason() {
    let parsed = source(
        "a.py",
        "a = b < c  # firedrill: ignore\n# firedrill: ignore tuning\n\nd = e < f\ng = h < i\ns = '# firedrill: ignore x', j < k\n",
    );
    assert_eq!(
        (parsed.ignored_count, &parsed.ignores_without_reason[..]),
        (1, &[1][..])
    );
    assert_eq!(
        parsed
            .mutants()
            .map(|mutant| mutant.line())
            .collect::<Vec<_>>(),
        [1, 5, 6]
    );
}

#[test]
fn ids_are_unique_and_survive_edits_elsewhere() {
    let text = "function f() {\n  a < b;\n  a < b;\n}\n";
    let before = keys(source("a.js", text).mutants());
    assert_ne!(before[0], before[1]);

    let with_another_function = format!("function g() {{\n  a < b;\n}}\n{text}");
    let after = keys(source("a.js", with_another_function).mutants());
    assert_eq!(after[1..], before);
}

#[test]
fn type_arguments_before_a_template_are_no_comparison() {
    assert_eq!(
        fine_edits("a.ts", "const rows = sql<Row>`select 1`;\nconst b = c > d;"),
        ["const b = c >= d;"]
    );
}

#[test]
fn lines_without_a_comparison_get_the_coarser_operators() {
    let python = "def f(self, a):\n    'Doc.'\n    b = a.strip()\n    self.c = b\n    b += a\n    d = [a]\n    e = min(a)\n    g = h('key')\n    if a:\n        raise E('no')\n    return b\n";
    let rust = "fn f(a: u8) -> Result<Vec<u8>, E> {\n    match a {\n        1 => g(a),\n        _ => h(a),\n    }\n}\nfn g(a: A) -> Option<u8> {\n    a.b()\n}";
    let go = "package a\nfunc f(a T) (T, *T, error) {\n\tswitch a {\n\tcase b:\n\t\ta.c = d\n\t}\n\treturn a, nil, nil\n}";
    let script = "function f(a) {\n  switch (a) {\n    case 'b':\n      return a;\n  }\n  a.push({\n    a,\n  });\n}";
    let all = [
        ("a.py", python),
        ("a.rs", rust),
        ("a.go", go),
        ("a.js", script),
    ]
    .map(|(path, text)| all_edits(path, text).join("\n"));
    insta::assert_snapshot!(all.join("\n\n"));
}

#[test]
fn messages_names_and_the_counter_of_a_loop_are_left_alone() {
    let python = "__all__ = ['f']\nparser.add(help='the name')\nnote = 'this is for people to read'\nwhile i < n:\n    i += step\n";
    assert_eq!(all_edits("a.py", python), ["while i <= n:"]);
    assert_eq!(
        all_edits(
            "a.ts",
            "import a from 'a';\ntype B = 'b';\nconst c = require('c');\nthrow new Error('d');"
        ),
        [""; 0]
    );
    assert_eq!(
        all_edits(
            "a.py",
            "FOLDER = 'out'\ndef clean():\n    shutil.rmtree(FOLDER)\n"
        ),
        [""; 0]
    );
}

/// Returns the operators of the mutants of some Rust code when only one line is wanted.
fn operators_for_line(text: &str, wanted: usize) -> Vec<&'static str> {
    let rust = Language::by_extension("a.rs").unwrap();
    let source = Source::parse("a.rs", text.into(), rust, false, |line| line == wanted);
    Arc::new(source.unwrap())
        .mutants()
        .map(|mutant| mutant.operator().name())
        .collect()
}

#[test]
fn a_changed_line_without_an_edit_of_its_own_gets_its_functions_body() {
    let text = "fn f() -> u8 {\n    let a = g();\n    // Why.\n    let b = h(a);\n    b + a\n}";
    assert!(operators_for_line(text, 3).is_empty());
    assert_eq!(operators_for_line(text, 4), ["default-body"]);
    assert_eq!(operators_for_line(text, 5), ["arithmetic-swap"]);
}

/// Returns some JavaScript with the equivalent edit of its last mutant.
fn with_equivalent_edit(text: &str) -> String {
    let source = source("a.js", text);
    let change = source.mutants().last().unwrap().equivalent_edit();
    String::from_utf8(apply_changes(&source.bytes, vec![change])).unwrap()
}

#[test]
fn an_equivalent_edit_has_its_mutants_shape() {
    assert_eq!(with_equivalent_edit("f(a < b)"), "f(b > a)");
    assert_eq!(with_equivalent_edit("f(a === b)"), "f(!(a !== b))");
    assert_eq!(with_equivalent_edit("f(!a ? b : c)"), "f(a ? c : b)");
    assert_eq!(
        with_equivalent_edit("f(g() < h())"),
        r#"f((typeof globalThis !== "object" ? g() <= h() : g() < h()))"#
    );
}

/// Returns the mutants of some files in the order in which they are drawn with this seed.
fn draw(sources: &[Arc<Source>], seed: u64) -> impl Iterator<Item = Mutant> {
    let mut files: Vec<_> = sources
        .iter()
        .cloned()
        .map(|source| {
            let rank = lowest_rank(seed, &source.path, &source.bytes);
            (rank, move || Some(source))
        })
        .collect();
    files.sort_by_key(|(rank, _)| *rank);
    DrawOrder::new(files.into_iter(), seed)
}

#[test]
fn unrelated_edits_do_not_redraw_the_sample() {
    let text = "function f() {\n  x = a < b && c;\n  y = a < c;\n}\n";
    let project = [source("a.js", text), source("b.js", text)];
    let before = keys(draw(&project, 0));

    let longer_text = format!("// Why.\n{}{text}", text.replace(" f(", " g("));
    let grown_project = [
        source("a.js", longer_text),
        source("b.js", text),
        source("c.js", text),
    ];
    let mut after = keys(draw(&grown_project, 0));
    after.retain(|key| before.contains(key));

    assert_eq!(after, before);
    assert_ne!(keys(draw(&project, 1)), before);
}

/// Returns a file that has `line` this many times, with a running number in place of any `N`.
fn repeated(path: &str, count: usize, line: &str) -> Arc<Source> {
    let text: String = (0..count)
        .map(|number| line.replace('N', &number.to_string()))
        .collect();
    source(path, text)
}

/// Returns a project of many tiny files that are tested, and one other file.
fn tiny_tested_files_and(other: Arc<Source>) -> Vec<Arc<Source>> {
    (0..18)
        .map(|number| source(&format!("tested{number}.js"), "f(a < b);\n"))
        .chain([other])
        .collect()
}

/// Counts the mutants that tests would catch, which are those of the files named `tested…`.
fn count_caught(mutants: impl Iterator<Item = Mutant>) -> usize {
    mutants
        .filter(|mutant| mutant.source.path.starts_with("tested"))
        .count()
}

#[test]
fn a_sample_of_a_lopsided_project_estimates_its_whole_score() {
    const SEEDS: usize = 200;
    const SAMPLE_SIZE: usize = 20;
    let projects = [
        tiny_tested_files_and(repeated("big.js", 90, "f(aN < b);\n")),
        tiny_tested_files_and(repeated("dense.js", 12, "f(aN < b && c < d || e == g);\n")),
        vec![
            repeated("tested.js", 95, "f(a < b);\n"),
            repeated("small.js", 5, "f(aN < b);\n"),
        ],
    ];
    for project in projects {
        let true_score = count_caught(draw(&project, 0)) as f64 / draw(&project, 0).count() as f64;

        let mut total_caught = 0;
        let mut intervals_with_true_score = 0;
        for seed in 0..SEEDS {
            let caught = count_caught(draw(&project, seed as u64).take(SAMPLE_SIZE));
            total_caught += caught;
            if let Some([low, high]) = clopper_pearson(caught, SAMPLE_SIZE)
                && (low..=high).contains(&true_score)
            {
                intervals_with_true_score += 1;
            }
        }

        let mean = total_caught as f64 / (SAMPLE_SIZE * SEEDS) as f64;
        assert!((mean - true_score).abs() < 0.02, "{mean} for {true_score}");
        assert!(
            intervals_with_true_score * 100 >= SEEDS * 95,
            "{intervals_with_true_score} of {SEEDS}"
        );
    }
}
