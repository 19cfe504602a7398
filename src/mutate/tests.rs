//! The operators and probes, on each language's sample and on corner cases.

use std::sync::Arc;

use super::probes::{self, Trip};
use super::{Language, Mutant, Order, Source, earliest};
use super::{combine, equivalent_edits, layout};

fn source(path: &str, text: impl Into<Vec<u8>>) -> Arc<Source> {
    Arc::new(
        Source::parse(
            path,
            text.into(),
            Language::by_extension(path).unwrap(),
            false,
            |_| true,
        )
        .unwrap(),
    )
}

fn edited(path: &str, text: &str, is_wanted: impl Fn(&Mutant) -> bool) -> Vec<String> {
    source(path, text)
        .mutants()
        .filter(is_wanted)
        .map(|mutant| mutant.lines()[1].trim().to_owned())
        .collect()
}

/// The edited line of each mutant that changes a comparison, a call or a number.
fn edits(path: &str, text: &str) -> Vec<String> {
    edited(path, text, |mutant| {
        mutant.operator().tier().is_some_and(|tier| tier < 2)
    })
}

fn samples() -> impl Iterator<Item = Arc<Source>> {
    let paths = "c/shop.c cpp/shop.cpp csharp/Shop.cs go/shop.go java/Shop.java javascript/shop.mjs kotlin/Shop.kt php/shop.php \
                 python/shop.py ruby/shop.rb rust/src/lib.rs shell/shop.sh swift/Shop.swift typescript/shop.ts";
    paths.split(' ').map(|path| {
        source(
            path,
            std::fs::read(format!("fixtures/languages/{path}")).unwrap(),
        )
    })
}

#[test]
fn every_language_gives_the_same_kinds_of_mutant() {
    let line = |mutant: Mutant| {
        format!(
            "  {:20}{}\n",
            mutant.operator().name(),
            mutant.lines()[1].trim()
        )
    };
    let listing: String = samples()
        .map(|source| {
            format!(
                "{} {:?}\n{}",
                source.path,
                source.skipped,
                source.mutants().map(line).collect::<String>()
            )
        })
        .collect();
    insta::assert_snapshot!(listing);
}

#[test]
fn every_mutant_and_probe_parses() {
    for source in samples() {
        let mutants: Vec<Mutant> = source.mutants().collect();
        let all = probes::with_tripwires(
            &source,
            &mutants
                .iter()
                .map(|mutant| (mutant, Trip::Mark("/m")))
                .collect::<Vec<_>>(),
        );
        let each = mutants.iter().flat_map(|mutant| {
            let equivalent_edits = [mutant.equivalent_edit()]
                .into_iter()
                .chain(mutant.restated())
                .map(|equivalent_edit| {
                    equivalent_edits::changed(&source.bytes, vec![equivalent_edit])
                });
            equivalent_edits.chain([
                mutant.applied(),
                probes::placebo(mutant),
                probes::applied_with_tripwire(mutant, Trip::Mark("/m")),
            ])
        });
        for edited in each.chain([
            all,
            layout::respaced(source.language, &source.bytes, |_| true),
        ]) {
            assert!(
                edited != source.bytes && source.accepts(&edited),
                "{}",
                String::from_utf8_lossy(&edited)
            );
        }
        assert!(
            !source.accepts(&probes::unbuildable(&source)),
            "{}",
            source.path
        );
    }
}

#[test]
fn groups_of_edits_never_touch_and_part_neighbours() {
    let all: Vec<Mutant> = samples()
        .flat_map(|source| source.mutants().collect::<Vec<_>>())
        .collect();
    let groups = combine::apart(&Vec::from_iter(&all));
    assert_eq!(groups.iter().map(Vec::len).sum::<usize>(), all.len());
    for pair in groups.iter().flat_map(|group| group.windows(2)) {
        let [one, next] = [pair[0], pair[1]];
        assert!(
            one.source.path != next.source.path || one.site().range.end < next.site().range.start
        );
    }

    let file = source(
        "a.py",
        "def f(a):\n    a = a < 1\n    a = a < 2\n    a = a < 3\n    a = a < 4\n",
    );
    let shifts: Vec<Mutant> = file
        .mutants()
        .filter(|mutant| mutant.operator().name() == "boundary-shift")
        .collect();
    let lines = |groups: Vec<Vec<&Mutant>>| -> Vec<Vec<usize>> {
        groups
            .iter()
            .map(|group| group.iter().map(|mutant| mutant.line()).collect())
            .collect()
    };
    assert_eq!(
        lines(combine::apart(&Vec::from_iter(&shifts))),
        [[2, 3, 4, 5]]
    );
    assert_eq!(
        lines(combine::dealt(&Vec::from_iter(&shifts), 2)),
        [[2, 4], [3, 5]]
    );
}

#[test]
fn only_the_edited_bytes_change() {
    let text = b"\xef\xbb\xbfa = b == c  # caf\xe9\r\nd = 'e'\r\n";
    let mutant = source("a.py", text).mutants().next().unwrap();
    assert_eq!(
        mutant.applied(),
        b"\xef\xbb\xbfa = b != c  # caf\xe9\r\nd = 'e'\r\n"
    );
    assert_eq!(mutant.lines()[0], "a = b == c  # caf\u{fffd}");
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
        edits(
            "a.tsx",
            "const a: Array<Set<number>> = f<string>(<b c={d} />, `${e < g}`, /h==i/);"
        )
        .is_empty()
    );
    assert!(
        edits(
            "a.rs",
            "fn f<T: Into<u8>>(a: Vec<T>) -> Option<u8> { assert!(a.len() < 2); None }"
        )
        .is_empty()
    );
    assert!(edits("a.rs", "fn f(a: u8, b: usize) -> bool { a as usize <= b }").is_empty());
    assert_eq!(
        edits("a.bash", "[[ $a < $b ]] >out\n(( a < b ))\n"),
        ["(( a <= b ))"]
    );
}

#[test]
fn arithmetic_leaves_out_what_is_seen_to_be_text() {
    assert_eq!(
        edits("a.js", "const f = (a, b) => a + b;"),
        ["const f = (a, b) => a - b;"]
    );
    assert!(edits("a.py", "line = a + b + ':' + '%s' % c\n").is_empty());
    assert_eq!(edits("a.py", "last = len(a) - b\n"), ["last = len(a) + b"]);
    assert_eq!(
        edits("A.java", "class A { int f(int a) { return 255; } }"),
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
        assert_eq!(edits("a.js", text), [""; 0], "{text}");
    }
    assert_eq!(
        edits(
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
    assert_eq!(edits("a.rs", text), ["if a == b {", "a >= b"]);
}

#[test]
fn code_on_the_way_to_a_deletion_is_left_alone() {
    let text = "def safe(p):\n    return p != '/'\ndef wipe(p):\n    shutil.rmtree(p)\ndef main(p, n):\n    if safe(p):\n        wipe(p)\n    return n > 1\n";
    assert_eq!(edits("a.py", text), ["return n >= 1"]);
    assert!(edits("a.sh", "[ -z \"$d\" ] && exit\nrm -rf \"$d\"/*\n").is_empty());
    assert_eq!(
        edits(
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
    assert_eq!((parsed.ignored, &parsed.unexplained[..]), (1, &[1][..]));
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
    let keys = |text: &str| {
        source("a.js", text)
            .mutants()
            .map(|mutant| mutant.key().to_owned())
            .collect::<Vec<_>>()
    };
    let text = "function f() {\n  a < b;\n  a < b;\n}\n";
    let before = keys(text);
    assert_ne!(before[0], before[1]);
    assert_eq!(
        keys(&format!("function g() {{\n  a < b;\n}}\n{text}"))[1..],
        before
    );
}

#[test]
fn type_arguments_before_a_template_are_no_comparison() {
    assert_eq!(
        edits("a.ts", "const rows = sql<Row>`select 1`;\nconst b = c > d;"),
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
    .map(|(path, text)| edited(path, text, |_| true).join("\n"));
    insta::assert_snapshot!(all.join("\n\n"));
}

#[test]
fn messages_names_and_the_counter_of_a_loop_are_left_alone() {
    let python = "__all__ = ['f']\nparser.add(help='the name')\nnote = 'this is for people to read'\nwhile i < n:\n    i += step\n";
    assert_eq!(edited("a.py", python, |_| true), ["while i <= n:"]);
    assert_eq!(
        edited(
            "a.ts",
            "import a from 'a';\ntype B = 'b';\nconst c = require('c');\nthrow new Error('d');",
            |_| true
        ),
        [""; 0]
    );
    assert_eq!(
        edited(
            "a.py",
            "FOLDER = 'out'\ndef clean():\n    shutil.rmtree(FOLDER)\n",
            |_| true
        ),
        [""; 0]
    );
}

#[test]
fn a_changed_line_without_an_edit_of_its_own_gets_its_functions_body() {
    let text = "fn f() -> u8 {\n    let a = g();\n    // Why.\n    let b = h(a);\n    b + a\n}";
    let on = |line| {
        let source = Source::parse(
            "a.rs",
            text.into(),
            Language::by_extension("a.rs").unwrap(),
            false,
            |wanted| wanted == line,
        );
        Vec::from_iter(
            Arc::new(source.unwrap())
                .mutants()
                .map(|mutant| mutant.operator().name()),
        )
    };
    assert_eq!(
        [3, 4, 5].map(on),
        [vec![], vec!["default-body"], vec!["arithmetic-swap"]]
    );
}

#[test]
fn an_equivalent_edit_has_its_mutants_shape() {
    let equivalent_edit = |text: &str| {
        let source = source("a.js", text);
        String::from_utf8(equivalent_edits::changed(
            &source.bytes,
            vec![source.mutants().last().unwrap().equivalent_edit()],
        ))
        .unwrap()
    };
    assert_eq!(equivalent_edit("f(a < b)"), "f(b > a)");
    assert_eq!(equivalent_edit("f(a === b)"), "f(!(a !== b))");
    assert_eq!(equivalent_edit("f(!a ? b : c)"), "f(a ? c : b)");
    assert_eq!(
        equivalent_edit("f(g() < h())"),
        r#"f((typeof globalThis !== "object" ? g() <= h() : g() < h()))"#
    );
}

fn draw(sources: &[Arc<Source>], seed: u64) -> impl Iterator<Item = Mutant> {
    let mut files = Vec::from_iter(sources.iter().map(|source| {
        (
            earliest(seed, &source.path, &source.bytes),
            Arc::clone(source),
        )
    }));
    files.sort_by_key(|(rank, _)| *rank);
    Order::new(
        files
            .into_iter()
            .map(|(rank, source)| (rank, move || Some(source))),
        seed,
    )
}

#[test]
fn unrelated_edits_do_not_redraw_the_sample() {
    let text = "function f() {\n  x = a < b && c;\n  y = a < c;\n}\n";
    let keys = |sources: &[Arc<Source>], seed| {
        Vec::from_iter(draw(sources, seed).map(|mutant| mutant.key().to_owned()))
    };
    let before = keys(&[source("a.js", text), source("b.js", text)], 0);
    let edited = format!("// Why.\n{}{text}", text.replace(" f(", " g("));
    let mut after = keys(
        &[
            source("a.js", edited),
            source("b.js", text),
            source("c.js", text),
        ],
        0,
    );
    after.retain(|key| before.contains(key));
    assert_eq!(after, before);
    assert_ne!(
        keys(&[source("a.js", text), source("b.js", text)], 1),
        before
    );
}

#[test]
fn a_sample_of_a_lopsided_project_estimates_its_whole_score() {
    const SEEDS: usize = 200;
    let lines = |count, line: &str| {
        String::from_iter((0..count).map(|n| line.replace('N', &n.to_string())))
    };
    let tiny = || (0..18).map(|n| source(&format!("tested{n}.js"), "f(a < b);\n"));
    let projects: [Vec<Arc<Source>>; 3] = [
        tiny()
            .chain([source("big.js", lines(90, "f(aN < b);\n"))])
            .collect(),
        tiny()
            .chain([source(
                "dense.js",
                lines(12, "f(aN < b && c < d || e == g);\n"),
            )])
            .collect(),
        vec![
            source("tested.js", lines(95, "f(a < b);\n")),
            source("small.js", lines(5, "f(aN < b);\n")),
        ],
    ];
    let caught = |mutants: &[Mutant]| {
        mutants
            .iter()
            .filter(|mutant| mutant.source.path.starts_with("tested"))
            .count()
    };
    for project in projects {
        let all = Vec::from_iter(draw(&project, 0));
        let truth = caught(&all) as f64 / all.len() as f64;
        let catches = Vec::from_iter(
            (0..SEEDS).map(|seed| caught(&Vec::from_iter(draw(&project, seed as u64).take(20)))),
        );
        let covers = |hits: &&usize| {
            crate::results::statistics::clopper_pearson(**hits, 20)
                .is_some_and(|[low, high]| (low..=high).contains(&truth))
        };
        let mean = catches.iter().sum::<usize>() as f64 / (20 * SEEDS) as f64;
        assert!(
            (mean - truth).abs() < 0.02
                && catches.iter().filter(covers).count() * 100 >= SEEDS * 95,
            "{mean} for {truth}"
        );
    }
}
