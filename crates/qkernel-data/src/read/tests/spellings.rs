//! Files as people save them read as the clean file does.

use ndarray::{array, s};

use super::*;
use qkernel_runtime::testing::on_every_machine;

const CLEAN: &str = "a,b,y\n1.5,-2,café\n0.25,3000,tea\n";

#[test]
fn every_spelling_of_a_table_reads_alike() {
    let spellings = [
        CLEAN,
        &format!("\u{feff}{CLEAN}"),
        &CLEAN.replace('\n', "\r\n"),
        &CLEAN.replace('\n', "\r"),
        &CLEAN.replace('\n', "\r\r\n"),
        CLEAN.trim_end(),
        &CLEAN.replace('\n', "\n\n  \n,,\n\"\",\"\"\n"),
        &CLEAN.replace('\n', ",\n"),
        &CLEAN.replace(',', "\t"),
        &CLEAN.replace(',', "|"),
        &CLEAN.replace(',', ";"),
        &CLEAN.replace(',', " , "),
        &CLEAN.replace(',', "   "),
        &CLEAN.replace(',', ";").replace('.', ","),
        &CLEAN.replace(',', "\t").replace('.', ","),
        &CLEAN.replace('-', "−").replace("3000", "3E+03").replace('é', "e\u{301}"),
        &format!("Results, March 2024\n\n{CLEAN}"),
        &format!("\"Tea\" study,,\nRows,2,\nLabel,y,\n,,\n{CLEAN}"),
        &format!("Sizes,,Outcome\n{CLEAN}"),
        &format!("# made by hand, once\n# {CLEAN}"),
        "sep=;\nA ;B ;Y \n1,5;-2;café\n0,25;3000;tea\n",
        "\"a\",\"b\",\"y\"\n\"1,5\",\"-2\",\"café\"\n\"0,25\", \"3000\" ,\"tea\"\n",
        "y,a,b\ncafé,1.5,-2\ntea,.25,+3000.\n",
        ",a,b,y\n0,1.5,-2,café\n1,0.25,3000,tea\n",
        ",Unnamed: 0,a,b,y\n0,7,1.5,-2,café\n1,3,0.25,3000,tea\n",
        "Id,a,b,y\nS1,1.5,-2,café\nS2,0.25,3000,tea\n",
        ",,,\n,a,b,y\n,1.5,-2,café\n,0.25,3000,tea\n",
        "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 \"café\"\n\"2\" 0.25 3000 \"tea\"\n",
    ];
    for text in spellings {
        let read = table(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(read.x, array![[1.5, -2.0], [0.25, 3000.0]], "{text:?}");
        assert_eq!(read.y, ["café", "tea"].into(), "{text:?}");
        assert_eq!(read.columns.concat().to_lowercase(), "ab", "{text:?}");
    }
}

#[test]
fn utf16_and_gzip_are_unwrapped() {
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\n1\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(matrix(utf16).unwrap(), array![[1.0, 2.0]]);
    assert_eq!(matrix(gzip(b"a,b\n1,2\n")).unwrap(), array![[1.0, 2.0]]);
}

#[test]
fn a_matrix_may_have_a_header_a_title_or_neither() {
    let rows = "1,2.5,3\n4,5,6\n";
    for above in ["", "a,b,c\n", "Title\n\n", "Title,,\n", "# note\n", "# a,b,c\n", "x,y,z\n\n"] {
        let read = matrix(format!("{above}{rows}")).unwrap();
        assert_eq!(read, array![[1.0, 2.5, 3.0], [4.0, 5.0, 6.0]], "{above:?}");
    }
    assert_eq!(matrix("1,2,3\n4,5,6").unwrap().dim(), (2, 3));
    assert_eq!(matrix("0,1\n1,0\n1,1").unwrap().dim(), (3, 2));
    assert_eq!(matrix(",mass\n0,1.5\n1,2.5\n").unwrap(), array![[1.5], [2.5]]);
    assert_eq!(matrix("0.3").unwrap(), array![[0.3]]);
    assert_eq!(matrix("a,b\nTrue,FALSE").unwrap(), array![[1.0, 0.0]]);
}

#[test]
fn comments_are_skipped_wherever_they_stand() {
    for separator in [" ", ",", "\t", ";"] {
        let [first, second] = ["1 0.5\n", "0.5 1\n"].map(|row| row.replace(' ', separator));
        for above in [
            "",
            "# kernel\n",
            "#kernel\n#\n",
            "# a kernel of 2 rows, by Rx\n",
            "# a b\n",
            " # 0 1\n",
        ] {
            for (between, below) in [("", ""), ("", "# done\n"), ("# 3 4\n", "#all done")] {
                let text = [above, &first, between, &second, below].concat();
                let read = matrix(&text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
                assert_eq!(read, array![[1.0, 0.5], [0.5, 1.0]], "{text:?}");
            }
        }
    }
    assert_eq!(table("# made\n# a y\n0.5 1\n").unwrap().columns, ["a"]);
    assert_eq!(table("# x,y\na,y\n0.5,1\n").unwrap().columns, ["a"]);
    assert_eq!(table("y,a\n#ff0000,0.5\n").unwrap().y, ["#ff0000"].into());
    assert_eq!(table_by(&Reader::new().one_hot(), "a,y\n#f,u\n#e,v\n").unwrap().y.len(), 2);
    assert_refused(table("a,y\n1,u\n#N/A,v\n"), "line 3, column 1");
}

#[test]
fn one_column_with_decimal_commas_is_not_two_columns() {
    let column = array![[1.5], [-0.25], [3.0]];
    assert_eq!(matrix("mass\n1,5\n-0,25\n3\n").unwrap(), column);
    assert_eq!(matrix("\"1,5\"\n\"-0,25\"\n3\n").unwrap(), column);
    assert_eq!(matrix("a,b\n1,5\n2,25\n").unwrap(), array![[1.0, 5.0], [2.0, 25.0]]);

    let bare = "1,5\n2,25\n";
    assert_refused(matrix(bare), "line 1: \"1,5\" may be one number with a decimal comma");
    let stated =
        |comma| with_file(bare, |path| Reader::new().decimal_comma(comma).read_matrix(path));
    assert_eq!(stated(true).unwrap(), array![[1.5], [2.25]]);
    assert_eq!(stated(false).unwrap().dim(), (2, 2));
}

#[test]
fn one_column_may_have_a_title_but_loses_no_row() {
    for above in ["Report\n\nmass\n", "sep=,\nmass\n"] {
        assert_eq!(matrix(format!("{above}1.5\n2\n")).unwrap(), array![[1.5], [2.0]]);
    }
    assert_refused(matrix("about 1.5\n2\n"), "line 1");
    assert_refused(
        matrix("mass\n1.5\n\"\"\n2\n"),
        "line 3, column 1: \"\" under \"mass\" is a missing",
    );
}

#[test]
fn spaces_in_words_do_not_separate_cells() {
    for separator in [",", "\t"] {
        let read = table(&"a,y\n1,group 100\n2,group 200\n".replace(',', separator)).unwrap();
        assert_eq!(read.y, ["group 100", "group 200"].into());
    }
}

#[test]
fn a_decimal_comma_may_first_appear_late() {
    let read = matrix(format!("a\tb\n{}1,5\t2\n", "1\t2\n".repeat(500))).unwrap();
    assert_eq!((read.nrows(), read[[500, 0]]), (501, 1.5));
}

#[test]
fn a_label_is_a_number_however_it_is_written() {
    assert_eq!(table("a,y\n0,1\n0,1.0\n0,+1e0\n").unwrap().y, [1, 1, 1].into());
    assert_eq!(table("a,y\n0,1\n0,1.0\n0,other\n").unwrap().y, ["1", "1", "other"].into());
    assert_eq!(table("a;y\n1;0,5\n2;1\n").unwrap().y, [0.5, 1.0].into());
    let long = table("a,y\n0,9007199254740992\n0,9007199254740993\n").unwrap();
    assert_eq!(long.y.classes().unwrap().labels.len(), 2);
}

#[test]
fn quoted_cells_may_hold_anything() {
    let word = "one, \"two\"\n1,2,3\nthree";
    let row = format!("1,2,\"{}\"\n", word.replace('"', "\"\""));
    let read = table(&format!("a,b,y\n{}", row.repeat(40))).unwrap();
    assert_eq!(read.y, [word; 40].into());
}

#[test]
fn blanks_and_text_around_quotes_are_respected() {
    let padded = table("a, y\n1, \"u, v\" \n2,\t\"w\" x\n3, 5\" disk\n").unwrap();
    assert_eq!(padded.y, ["u, v", "\"w\" x", "5\" disk"].into());
    let spaced = |text| with_file(text, |path| Reader::new().separator(' ').read_table(path, "y"));
    let aligned = spaced("  a \t y \n  1.5\t\"u \t v\"  \n \t\n 22.5   w").unwrap();
    assert_eq!(aligned.data, Dataset::new(array![[1.5], [22.5]], ["u \t v", "w"]).unwrap());
    assert_refused(spaced("a y\n1.5 \"\"\n"), "line 2, column 2: the label is \"\"");
    assert_refused(table("a,y\n1,u\n2,\"v"), "line 3, column 2: a quote opens here");
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let text = "id,a,note,b,y\n1,0.5,ok,2,u\n2,1.5,,3,v\n";
    let read = |reader: Reader| with_file(text, |path| reader.read_table(path, "y")).unwrap();
    assert_eq!(read(Reader::new().ignore(["note"])).columns, ["a", "b"]);
    assert_eq!(read(Reader::new().columns(["b", "id"])).x, array![[2.0, 1.0], [3.0, 2.0]]);
    let bare = with_file("0.5,u,2\n1.5,v,3\n", |path| read_table(path, "2")).unwrap();
    assert_eq!(bare.data, Dataset::new(array![[0.5, 2.0], [1.5, 3.0]], ["u", "v"]).unwrap());
    assert_eq!(table("0,1,y\n0.5,2,u\n").unwrap().columns, ["0", "1"]);
}

#[test]
fn a_test_file_is_matched_to_the_training_file_by_name() {
    let train = table(CLEAN).unwrap();
    let like = |text| with_file(text, |path| train.read_like(path));
    assert_eq!(like("Y;note;b;a\ntea;hot;2;1,5\n").unwrap().x, array![[1.5, 2.0]]);
    assert_refused(like("a,y\n1,tea\n"), "no column \"b\"; its columns are \"a\", \"y\"");
    assert_refused(like("1,2.5,3\n"), "it has no header");

    let bare = with_file("u,0.5\n", |path| read_table(path, "1")).unwrap();
    assert_refused(with_file("u,7,0.5\n", |path| bare.read_like(path)), "3 columns");
}

#[test]
fn a_long_file_reads_as_a_short_one_does() {
    let rows: String = (0..9000).map(|row| format!("{row}.5;-{row};é{}\r\n", row % 3)).collect();
    let expected =
        Array2::from_shape_fn((9000, 2), |(row, j)| [row as f64 + 0.5, -(row as f64)][j]);
    let classes: Labels = (0..9000).map(|row| format!("é{}", row % 3)).collect();
    let clean = format!("\u{feff}a;b;y\r\n{rows}");
    let expected = Dataset::new(expected, classes).unwrap();
    for text in [&clean, &clean.replace('.', ","), &clean.replace("é1\r\n", "é1\n;;\n")] {
        on_every_machine(|| assert_eq!(table(text).unwrap().data, expected));
    }
    assert_refused(table(&format!("{clean}1;x;é0")), "line 9002, column 2: \"x\"");
    assert_refused(
        table(&format!("{clean}1;2;É0")),
        "line 9002, column 3: the label \"É0\" is spelt \"é0\" on line 2",
    );
    let latin = [clean.as_bytes(), b"1;2;\xe9"].concat();
    assert_refused(with_file(latin, |path| read_table(path, "y")), "line 9002: this is not UTF-8");
}

#[test]
fn threads_keep_quoted_line_ends_and_name_the_first_fault() {
    let rows = "0.5,u\n".repeat(400_000);
    let quoted = format!("a,y\n{}", format!("1,\"u{}v\"\n", "\n2,w".repeat(50)).repeat(12_000));
    on_every_machine(|| {
        assert_eq!(table(&quoted).unwrap().y.len(), 12_000);
        assert_refused(table(&format!("a,y\n{rows}x,u\n{rows}z,u\n")), "line 400002, column 1");
        assert_refused(table(&format!("a,y\n{rows}1,NA\n")), "line 400002, column 2: the label");
    });
}

#[test]
fn a_large_file_reads_alike_on_any_threads_and_instructions() {
    let x = Array2::from_shape_fn((20_011, 53), |(i, j)| (i as f64 - 99.0 * j as f64) / 64.0);
    let folder = tempfile::tempdir().unwrap();
    let paths = ["x.csv", "x.npy"].map(|name| folder.path().join(name));
    paths.iter().for_each(|path| crate::write_matrix(path, &x).unwrap());
    let data = Dataset { y: x.column(0).to_owned(), x };
    on_every_machine(|| {
        assert!(paths.iter().all(|path| read_matrix(path).unwrap() == data.x));
        assert!(data.select((0..20_011).rev()).unwrap().x == data.x.slice(s![..;-1, ..]));
    });
}

#[test]
fn names_that_differ_only_in_case_are_told_apart_however_many() {
    let spelling = |bits: usize| (0..16).map(move |place| ['a', 'A'][bits >> place & 1]);
    let names: Vec<String> = (0..1 << 16).map(|bits| spelling(bits).collect()).collect();
    let read = table(&format!("{},y\n{}u\n", names.join(","), "0.5,".repeat(names.len())));
    assert_eq!(read.unwrap().columns, names);
}

#[test]
fn quoted_numbers_read_as_bare_ones_do() {
    let bare = "-1.5,20,3.25e-2,0.123456789012345,7,8,9,10,11,12,13,14,15,16,17,18,19\n".repeat(9);
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\"").replace('.', ","));
    let quoted: String = bare.lines().map(quoted).collect();
    assert_eq!(matrix(&quoted).unwrap(), matrix(&bare).unwrap());
    assert_eq!(matrix(bare.replace("20", "\"20\" ")).unwrap(), matrix(&bare).unwrap());
    assert_refused(matrix(bare.replace("20", "\"20\"1")), "is not a");
}
