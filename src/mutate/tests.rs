//! The operators and probes, on each language's sample and on corner cases.

use std::sync::Arc;

use super::probes::{self, Trip};
use super::{Language, Mutant, Order, Source, rank_files};

fn source(path: &str, text: impl Into<Vec<u8>>) -> Arc<Source> {
    Arc::new(Source::parse(path, text.into(), Language::by_extension(path).unwrap(), false, |_| true).unwrap())
}

/// Each mutant's edited line.
fn edits(path: &str, text: &str) -> Vec<String> {
    source(path, text).mutants().map(|mutant| mutant.lines()[1].trim().to_owned()).collect()
}

fn samples() -> impl Iterator<Item = Arc<Source>> {
    let paths = "c/shop.c cpp/shop.cpp csharp/Shop.cs go/shop.go java/Shop.java javascript/shop.mjs kotlin/Shop.kt php/shop.php \
                 python/shop.py ruby/shop.rb rust/src/lib.rs shell/shop.sh swift/Shop.swift typescript/shop.ts";
    paths.split(' ').map(|path| source(path, std::fs::read(format!("fixtures/languages/{path}")).unwrap()))
}

#[test]
fn every_language_gives_the_same_kinds_of_mutant() {
    let line = |mutant: Mutant| format!("  {:20}{}\n", mutant.operator().name(), mutant.lines()[1].trim());
    let listing: String = samples()
        .map(|source| {
            format!("{} {:?}\n{}", source.path, source.skipped, source.mutants().map(line).collect::<String>())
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
            &mutants.iter().map(|mutant| (mutant, Trip::Mark("/m"))).collect::<Vec<_>>(),
        );
        let each = mutants.iter().flat_map(|mutant| {
            [mutant.applied(), probes::placebo(mutant), probes::applied_with_tripwire(mutant, Trip::Mark("/m"))]
        });
        for edited in each.chain([all]) {
            assert!(edited != source.bytes && source.accepts(&edited), "{}", String::from_utf8_lossy(&edited));
        }
        assert!(!source.accepts(&probes::unbuildable(&source)), "{}", source.path);
    }
}

#[test]
fn only_the_edited_bytes_change() {
    let text = b"\xef\xbb\xbfa = b == c  # caf\xe9\r\nd = 'e'\r\n";
    let mutant = source("a.py", text).mutants().next().unwrap();
    assert_eq!(mutant.applied(), b"\xef\xbb\xbfa = b != c  # caf\xe9\r\nd = 'e'\r\n");
    assert_eq!(mutant.lines()[0], "a = b == c  # caf\u{fffd}");
    assert_eq!(probes::placebo(&mutant), [&text[..], b"# Checked.\r\n"].concat());
}

#[test]
fn the_placebo_keeps_a_pragma_with_its_statement() {
    let text = "\n\nfunction f(a) {\n  // @ts-expect-error\n  return a < 1;\n}\n";
    let placebo = probes::placebo(&source("a.ts", text).mutants().next().unwrap());
    assert_eq!(String::from_utf8(placebo).unwrap(), text.replace("  // @", "  // Checked.\n  // @"));
}

#[test]
fn angle_brackets_that_compare_nothing_are_left_alone() {
    assert!(edits("a.tsx", "const a: Array<Set<number>> = f<string>(<b c={d} />, `${e < g}`, /h==i/);").is_empty());
    assert!(edits("a.rs", "fn f<T: Into<u8>>(a: Vec<T>) -> Option<u8> { assert!(a.len() < 2); None }").is_empty());
    assert!(edits("a.rs", "fn f(a: u8, b: usize) -> bool { a as usize <= b }").is_empty());
    assert_eq!(edits("a.bash", "[[ $a < $b ]] >out\n(( a < b ))\n"), ["(( a <= b ))"]);
}

#[test]
fn arithmetic_needs_operands_that_are_numbers() {
    assert!(edits("a.js", "const f = (a, b) => a + b;").is_empty());
    assert!(edits("a.py", "def f(a, b: str):\n    return a - b\n").is_empty());
    assert!(!edits("a.py", "line = dash * 3\n").contains(&"line = dash / 3".to_owned()));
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
    assert_eq!(edits("a.js", "function f(a) { if (a > low) return a; return null; }").len(), 1);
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
    assert_eq!(edits("a.py", "def unlink(n):\n    pass\ndef pop(n):\n    n.unlink()\n"), ["pass"]);
}

#[test]
fn an_ignore_comment_needs_a_reason() {
    let parsed = source(
        "a.py",
        "a = b < c  # firedrill: ignore\n# firedrill: ignore tuning\n\nd = e < f\ng = h < i\ns = '# firedrill: ignore x', j < k\n",
    );
    assert_eq!((parsed.ignored, &parsed.unexplained[..]), (1, &[1][..]));
    assert_eq!(parsed.mutants().map(|mutant| mutant.line()).collect::<Vec<_>>(), [1, 5, 6]);
}

#[test]
fn ids_are_unique_and_survive_edits_elsewhere() {
    let keys = |text: &str| source("a.js", text).mutants().map(|mutant| mutant.key().to_owned()).collect::<Vec<_>>();
    let text = "function f() {\n  a < b;\n  a < b;\n}\n";
    let before = keys(text);
    assert_ne!(before[0], before[1]);
    assert_eq!(keys(&format!("function g() {{\n  a < b;\n}}\n{text}"))[1..], before);
}

#[test]
fn a_sample_is_spread_and_an_unrelated_file_does_not_redraw_it() {
    let text = "x = a < b && c;\ny = a < c;\nz = a == b;\n";
    let draw = |files: usize, seed| {
        let mut sources: Vec<_> = (0..files).map(|n| source(&format!("{n}.js"), text)).collect();
        rank_files(&mut sources, seed, |source| &source.path);
        Order::new(sources.into_iter(), seed, true)
            .map(|mutant| (mutant.source.path.clone(), mutant.line()))
            .collect::<Vec<_>>()
    };
    let order = draw(5, 0);
    let distinct = |items: Vec<String>| items.into_iter().collect::<std::collections::HashSet<_>>().len();
    assert_eq!(distinct(order[..5].iter().map(|(path, _)| path.clone()).collect()), 5);
    assert_eq!((order.len(), distinct(order.iter().map(|place| format!("{place:?}")).collect())), (15, 15));
    assert_eq!(draw(6, 0).into_iter().filter(|(path, _)| path != "5.js").collect::<Vec<_>>(), order);
    assert_ne!(draw(5, 1), order);
}
