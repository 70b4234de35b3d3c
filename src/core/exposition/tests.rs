use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::value::Value;
use super::*;

/// Each sample as `name label=value … -> value`.
fn scan(page: &[u8], piece_bytes: usize) -> Result<(Vec<String>, Ending), ScanError> {
    scan_with(Scanner::default(), page, piece_bytes)
}

fn following(page: &[u8]) -> Scanner {
    let mut scanner = Scanner::learning("a".into());
    let _ = scanner.feed(page, &mut |_: &Sample<'_>| Ok::<(), ScanError>(()));
    Scanner::following(scanner.take_outline().unwrap().into(), "a".into())
}

fn scan_with(
    mut scanner: Scanner,
    page: &[u8],
    piece_bytes: usize,
) -> Result<(Vec<String>, Ending), ScanError> {
    let mut seen = Vec::new();
    let mut visit = |sample: &Sample<'_>| {
        let le = sample.labels().filter(|(name, _)| name == b"le").last();
        let bound = le.map(|(_, text)| unescape(text).parse().unwrap_or(f64::NAN));
        assert_eq!(sample.bound.map(f64::to_bits), bound.map(f64::to_bits));
        let labels: String = sample
            .labels()
            .map(|(name, value)| format!(" {}={}", unescape(name), unescape(value)))
            .collect();
        seen.push(format!("{}{labels} -> {}", unescape(sample.name), sample.value()));
        Ok::<(), ScanError>(())
    };
    for piece in page.chunks(piece_bytes) {
        scanner.feed(piece, &mut visit)?;
    }
    let ending = scanner.finish(&mut visit)?;
    Ok((seen, ending))
}

const ODD_PAGE: &str = concat!(
    "\u{feff}# HELP a:b One {\"odd\n",
    "a:b 1\r\n",
    "\n",
    "  spaced { x = \"1\" , y=\"\" , }\t2.5e+03   1700000000000\n",
    "escaped{v=\"a,b} \\\"c\\\" \\\\ \\n \\t\"} -Inf\n",
    "h_bucket{a=\"1\",le=\"0.5\",b=\"2\"} 3.0 # {trace=\"x y\"} 0.25 1.5\n",
    "h_bucket{a=\"1\",le=\"+Inf\",b=\"2\"} 4 12.5 # {} 1\n",
    "h_bucket{a=\"1\",le=\"1\",b=\"3\"} 5\n",
    "{\"dotted.name\",\"my label\"=\"é\"} NaN\n",
    "empty{}7",
);

#[test]
fn odd_but_valid_lines_read_the_same_in_pieces_of_any_size() {
    let expected = [
        "a:b -> 1",
        "spaced x=1 y= -> 2500",
        "escaped v=a,b} \"c\" \\ \n \\t -> -inf",
        "h_bucket a=1 le=0.5 b=2 -> 3",
        "h_bucket a=1 le=+Inf b=2 -> 4",
        "h_bucket a=1 le=1 b=3 -> 5",
        "dotted.name my label=é -> NaN",
        "empty -> 7",
    ];
    for piece_bytes in 1..=ODD_PAGE.len() {
        let (samples, ending) = scan(ODD_PAGE.as_bytes(), piece_bytes).unwrap();
        assert_eq!(samples, expected);
        assert_eq!(ending, Ending::Unterminated);
    }
}

#[test]
fn the_ending_tells_whether_the_page_is_marked_whole() {
    let ending = |page: &str| scan(page.as_bytes(), 3).map(|(_, ending)| ending);
    assert_eq!(ending("a 1\n# EOF\n"), Ok(Ending::Marked));
    assert_eq!(ending("a 1\n# EOF"), Ok(Ending::Marked));
    assert_eq!(ending("# EOF\na 1\n"), Ok(Ending::Newline));
    assert_eq!(ending("a 1\nb{x=\"1"), Err(ScanError::Unfinished { line: 2 }));
}

#[test]
fn a_bad_line_says_what_was_expected() {
    for (line, expected) in [
        ("a", "a metric name and a value"),
        ("<html>", "a metric name and a value"),
        ("404 1", "a metric name"),
        ("a{b=c} 1", "a quoted value"),
        ("a{b=\"c} 1", "a closing quote"),
        ("a{b=\"c\" d=\"e\"} 1", "`,` or `}` after a label"),
        ("a{b=\"c\",", "a closing brace"),
        ("a{b=\"c\"}", "a number"),
        ("a 1.2.3", "a number"),
        ("a 1 soon", "nothing but a timestamp after the value"),
    ] {
        let error = scan(format!("ok 1\n{line}\n").as_bytes(), 64).unwrap_err();
        assert_eq!(error, ScanError::Syntax { line: 2, expected, text: line.into() });
    }
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    let page = vec![b'a'; MAX_LINE_BYTES + 1];
    assert_eq!(scan(&page, 4096), Err(ScanError::LineTooLong { line: 1, name: "a".repeat(80) }));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn numbers_read_as_the_standard_library_reads_them(text in "[0-9]{1,12}(\\.0|\\.[0-9]{0,19})?(e[+-]?[0-9]{0,2})?") {
        prop_assert_eq!(Value::parse(text.as_bytes()).ok().map(Value::get), text.parse().ok());
        let line = format!("{text}\nnext line");
        let read = Value::to_newline(line.as_bytes()).map(|(value, rest)| (value.get(), rest));
        prop_assert_eq!(read, text.parse().ok().map(|value| (value, &b"next line"[..])));
    }

    #[test]
    fn a_damaged_page_reads_the_same_in_any_pieces_and_by_any_outline(
        at in 0..ODD_PAGE.len(), byte in any::<u8>(), piece_bytes in 1..ODD_PAGE.len(),
    ) {
        let mut page = ODD_PAGE.as_bytes().to_vec();
        page[at] = byte;
        let whole = scan(&page, page.len());
        prop_assert_eq!(&scan(&page, piece_bytes), &whole);
        prop_assert_eq!(&scan_with(following(ODD_PAGE.as_bytes()), &page, piece_bytes), &whole);
        prop_assert_eq!(&scan_with(following(&page), &page, piece_bytes), &whole);
        let sound = ODD_PAGE.as_bytes();
        prop_assert_eq!(scan_with(following(&page), sound, piece_bytes), scan(sound, 1));
    }
}

#[test]
fn an_outline_of_one_model_reads_the_page_of_another() {
    let page = |model: &str| {
        let labels = format!("engine=\"a\",model_name=\"{model}\"");
        format!(
            "h{{le=\"1\",m=\"{model}\"}} 1\nh{{{labels},le=\"a\"}} 2\n{{m=\"{model}\",\"x.y\"}} 3\nup 4\n"
        )
    };
    let mut learner = Scanner::learning("m".into());
    learner.feed(page("m").as_bytes(), &mut |_: &Sample<'_>| Ok::<(), ScanError>(())).unwrap();
    let outline = std::sync::Arc::new(learner.take_outline().unwrap());
    for expected in ["m", "", "a longer name", "a\",le=\"2"] {
        for found in [expected, "other"] {
            let (scanner, page) =
                (Scanner::following(outline.clone(), expected.into()), page(found));
            let followed = scan_with(scanner, page.as_bytes(), page.len());
            assert_eq!(followed, scan(page.as_bytes(), 7), "{page}");
        }
    }
    let mut guide = Guide::new(outline, "other".into()).unwrap();
    let followed = guide.follow(&mut page("other").as_bytes(), &mut |_: &Sample<'_>| Ok(()));
    assert_eq!(followed, Ok::<u64, ScanError>(4));
}
