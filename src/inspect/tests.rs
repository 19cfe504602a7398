//! Tests the quality check on small samples of each language.
//!
//! A sample marks each line that must be flagged with a comment such as `// !no-assertion`. No other
//! line may be flagged.

use super::quality::Quality;
use super::{ParseError, Subject, Suite};

/// Scores a file of tests. `source` is the path and the text of the file under test.
fn quality(path: &str, text: &str, source: Option<(&str, &str)>) -> Quality {
    let subject = source.map(|(path, text)| Subject::parse(path, text).unwrap());
    Quality::assess(&Suite::parse(path, text).unwrap(), subject.as_ref())
}

/// Asserts that the marked lines are flagged with the flaws that they name, and no others.
#[track_caller]
fn assert_marked_lines_are_flagged(path: &str, text: &str, source: (&str, &str)) {
    let lines: Vec<&str> = text.lines().collect();

    let mut expected = Vec::new();
    for line in &lines {
        // Every flaw's name has a hyphen, which tells a mark from code such as `a !== b`.
        if let Some((_, flaw)) = line.rsplit_once(" !")
            && flaw.contains('-')
        {
            expected.push(format!("{flaw}: {line}"));
        }
    }

    let found: Vec<String> = quality(path, text, Some(source))
        .issues
        .iter()
        .map(|issue| format!("{}: {}", issue.flaw, lines[issue.line - 1]))
        .collect();
    assert_eq!(found.join("\n"), expected.join("\n"));
}

/// Returns the score of a JavaScript file with this many errors and warnings, and whether it passes.
fn score_with(errors: usize, warnings: usize) -> (usize, bool) {
    let empty_tests = "it('a', () => {});\n".repeat(errors);
    let tests_without_assertions = "it('b', () => f());\n".repeat(warnings);
    let quality = quality("a.js", &(empty_tests + &tests_without_assertions), None);
    (quality.score, quality.passed)
}

#[test]
fn flaws_are_found_in_javascript_and_typescript() {
    let text = r#"import { fee } from '../src/shop.js';
        it('a', () => { expect(a.b).toBe(a.b); expect(1).toBe(1); }); // !tautological-assertion
        it('b', () => expect('x').toEqual("x")); // !tautological-assertion
        it('c', () => { assert.ok(true); }); // !tautological-assertion
        it('d', () => { assert(a[0] === a[0]); }); // !tautological-assertion
        it('e', () => { expect(a).to.deep.equal(a); }); // !tautological-assertion
        test('f', (t) => { t.deepEqual(x, x); t.end(); }); // !tautological-assertion
        it.skip('g', () => {}); // !empty-test-body
        test.each([1])('h', async function (n) { /* later */ }); // !empty-test-body
        it('i', () => { fee(true); }); // !no-assertion
        it('j', () => { expect(fee(true)); }); // !no-assertion
        test('k', (t) => { fee(1); t.end(); }); // !no-assertion
        it('l', () => { expect(fee(true)).toBe(25); }); // !mirrored-assertion
        it('m', () => { assert.equal(fee(), "gold"); }); // !mirrored-assertion
        it('n', () => { expect(fee()).toBe(-7); }); // !mirrored-assertion
        // it('o', () => { expect(true).toBe(true); });
        it('p', () => { // a comment first
            expect(fee("expect(a).toBe(a)")).toBe(1); });
        it('q', () => { expect(next()).toBe(next()); expect(i++).toBe(i++); expect(a).not.toBe(a); });
        it('r', () => { expect(fee()).toBe(7); expect(fee()).toBe('x'); expect(fee()).toBe(99); });
        const isFree = (n) => same(fee(n), 0);
        function same(a, b) { if (a !== b) throw new Error(); }
        it('s', () => { isFree(3); });
        test('t', (check) => { check.notOk(fee()); });
        it('u', (done) => { server.close(done); });
        it('v', () => { fee().should.be.ok; });
        it.todo('w');
        test.beforeEach(() => {});
        /x/.test(() => {});"#;
    let source = "const tier = 'gold', mark = 'x'; function fee(m) { log(99); if (m) return 25; return m ? 1 : -7; }";
    for extension in ["js", "ts", "tsx"] {
        assert_marked_lines_are_flagged(
            &format!("shop.test.{extension}"),
            text,
            ("src/shop.js", source),
        );
    }
}

#[test]
fn flaws_are_found_in_python() {
    let text = r#"from shop import fee
def test_a(): assert a.b == a.b # !tautological-assertion
def test_b(): assert True # !tautological-assertion
def test_c(): assert (fee() == 3, "why") # !tautological-assertion
def test_d(): pass # !empty-test-body
def test_e(): # !empty-test-body
    """To do."""
    # assert x == x
def test_f(): fee(True) # !no-assertion
def test_g(): assert fee(True) == 25 # !mirrored-assertion
class Fees(unittest.TestCase):
    def test_h(self): self.assertEqual(x[1], x[1]) # !tautological-assertion
    def test_i(self): self.assertEqual(key(1), key(1))
    def test_j(self): self.costs(3)
    def costs(self, n): self.assertLess(fee(n), n)
def test_k():
    def test_inner(): pass
    with pytest.raises(ValueError): fee(None)
def test_l(): assert x == x and fee()
def test_m(): assert x is not x or b"ab" == "ab"
def test_n(): assert f"{next(n)}" == f"{next(n)}"
@pytest.fixture
def test_data(): return 3
"#;
    assert_marked_lines_are_flagged(
        "test_shop.py",
        text,
        ("shop.py", "def fee(m):\n    return 25\n"),
    );
}

#[test]
fn flaws_are_found_in_rust() {
    let text = r#"use shop::fee;
        #[test] fn a() { assert_eq!(a.b, a.b, "why"); } // !tautological-assertion
        #[test] fn b() { assert!(true); } // !tautological-assertion
        #[test] fn c() { assert!(x == x); } // !tautological-assertion
        #[tokio::test] async fn d() { /* assert!(true) */ } // !empty-test-body
        #[test] fn e() { fee(true); } // !no-assertion
        #[test] fn f() { assert_eq!(fee(true), 25); } // !mirrored-assertion
        #[test] fn g() { assert_eq!(hash(1), hash(1)); assert_ne!(a, a); assert_eq!(m![], m![]); }
        #[test] #[should_panic] fn h() { fee(false); }
        #[test] fn i() -> Result<()> { fee(true)?; Ok(()) }
        #[test] fn j() { parse("1").unwrap(); }
        #[test] fn k() { assert_send::<Fee>(); }
        macro_rules! costs { ($n:expr) => { assert!(fee($n) > 0) } }
        #[test] fn l() { costs!(3); }
        #[cfg(test)] fn helper() {}"#;
    assert_marked_lines_are_flagged(
        "tests/shop.rs",
        text,
        ("src/lib.rs", "pub fn fee(m: bool) -> u32 { 25 }"),
    );
}

#[test]
fn a_test_of_a_types_own_equality_only_warns() {
    for (neighbour, score) in [
        ("assert v == v.copy()", 95),
        ("assert v == 3", 80),
        ("assert w == w.copy()", 80),
    ] {
        let text = format!("assert v == v\n{neighbour}");
        assert_eq!(
            quality("test_a.py", &text, None).score,
            score,
            "{neighbour}"
        );
    }
}

#[test]
fn a_source_is_imported_by_its_name_or_through_its_package() {
    for (source, import, is_imported) in [
        ("src/shop.ts", "import * as s from '../src/shop.js'", true),
        ("src/shop.js", "const s = await import('./shop')", true),
        ("pkg/index.js", "const s = require('../')", true),
        ("src/shop.js", "import { shop } from './workshop'", false),
        ("src/shop.js", "import { a } from '../src/other'", false),
        ("src/shop.js", "// import s from './shop'", false),
        ("src/store/shop.py", "from store import shop as s", true),
        ("src/store/_shop.py", "import store", true),
        ("src/store/__init__.py", "from store import Shop", true),
        ("src/store/shop.py", "from store.cart import total", false),
        ("src/lib.rs", "use super::*;", true),
        ("src/lib.rs", "fn a() { assert!(store::open()); }", true),
        (
            "src/lib.rs",
            "use std::fs::File; fn a() { assert!(u8::MAX > std::u8::MIN); }",
            false,
        ),
    ] {
        let suite = Suite::parse(source, import).unwrap();
        assert_eq!(
            Subject::parse(source, "").unwrap().is_imported_by(&suite),
            is_imported,
            "{import}"
        );
    }
}

#[test]
fn an_error_costs_twenty_a_warning_five_and_sixty_passes() {
    assert_eq!(score_with(2, 0), (60, true));
    assert_eq!(score_with(2, 1), (55, false));
    assert_eq!(score_with(0, 1), (95, true));
    assert_eq!(score_with(6, 0), (0, false));
    assert_eq!(
        score_with(0, 0),
        (80, false),
        "a file with no test never passes"
    );
}

#[test]
fn what_cannot_be_read_is_not_scored() {
    assert_eq!(
        Suite::parse("a_test.go", "").unwrap_err(),
        ParseError::Language
    );
    let error = Suite::parse("a.py", "x = 1\ndef test_a(:\n").unwrap_err();
    assert_eq!(
        error,
        ParseError::Syntax {
            line: 2,
            language: "python"
        }
    );
}

#[test]
fn a_comparison_that_nothing_uses_is_an_error_unless_it_is_there_to_raise() {
    let python = "import shop\ndef test_a():\n    assert shop.f()\n    shop.f() == 3 # !discarded-comparison\n    with pytest.raises(TypeError):\n        a < b\n        assert a == a\n";
    assert_marked_lines_are_flagged("test_shop.py", python, ("shop.py", ""));
    let script = "import './shop';\nit('a', () => { expect(f()).toBe(g());\n  f() === 3; // !discarded-comparison\n  expect(() => { a < b; }).toThrow(); });";
    assert_marked_lines_are_flagged("shop.test.js", script, ("shop.js", ""));
    assert_marked_lines_are_flagged(
        "a.rs",
        "use a::f;\n#[test] fn a() { assert!(f());\n f() == 3; // !discarded-comparison\n}",
        ("src/lib.rs", ""),
    );
}

#[test]
fn an_assertion_that_is_counted_or_a_test_from_another_file_is_no_error() {
    for (text, score) in [
        (
            "test('a', (t) => { t.plan(1); watch(() => t.ok(true)); });",
            100,
        ),
        ("test('a', (t) => { t.plan(1); t.ok(true); });", 80),
        (
            "const { suite } = require('./support');\nsuite('a', f);",
            100,
        ),
    ] {
        assert_eq!(quality("a.js", text, None).score, score, "{text}");
    }
}
