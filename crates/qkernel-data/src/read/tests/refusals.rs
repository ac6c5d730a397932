//! A broken or ambiguous text file gets an error that names the place and the cause.

use super::*;

#[test]
fn broken_tables_name_file_line_and_column() {
    let cases = [
        ("3,NaN,v", "data.csv, line 4, column 2: \"NaN\" under \"b\" is a missing value"),
        ("3,,v", "line 4, column 2: \"\" under \"b\" is a missing value"),
        ("#DIV/0!,4,v", "line 4, column 1: \"#DIV/0!\" under \"a\" is a missing value"),
        ("-inf,4,v", "line 4, column 1: \"-inf\" under \"a\" is infinite"),
        ("1e999,4,v", "is infinite"),
        ("3 mm,4,v", "line 4, column 1: \"3 mm\" under \"a\" is not a number"),
        ("\"1,234.5\",4,v", "without thousands separators"),
        ("\"3,5\",4,v", "\"3,5\" has a comma, but \"1.5\" on line 2 has a point"),
        ("3,4", "line 4, column 3: the row \"3,4\" ends after 2 of the table's 3 columns"),
        ("3,4,5,v", "line 4, column 4: \"v\" is beyond the table's 3 column(s)"),
        ("3,4,", "line 4, column 3: the label is \"\""),
        ("3,4,NA", "the label is \"NA\""),
        ("3,4,\"v", "line 4, column 3: a quote opens here"),
        ("3,4,\"v\n5,6,\"w\"", "line 4, column 3: a quote opens here"),
        ("3,4,Tea", "the label \"Tea\" is spelt \"tea\" on line 2"),
        ("a,b,y", "line 4, column 1: \"a\" under \"a\" is not a number"),
    ];
    for (row, expected) in cases {
        let text = format!("a,b,y\r\n1.5,2,tea\r\n\r\n{row}\r\n{}", "7,8,tea\r\n".repeat(20));
        assert_refused(table(&text), expected);
    }
}

#[test]
fn broken_headers_are_explained() {
    let cases = [
        ("", "it is empty"),
        ("a,b,y\n", "no rows of data"),
        ("y\n1\n", "no column of features"),
        ("a,b\n1,2\n", "no column \"y\"; its columns are \"a\", \"b\""),
        ("a,a,y\n1,2,3\n", "columns 1 and 2 are both named \"a\""),
        (",b,y\n0.5,2,3\n", "line 1, column 1: this column has values but no name"),
        (
            "a,b,y\nmm,kg,\n1,2,3\n",
            "line 2, column 1: \"mm\" under \"a\" is not a number; remove a line of units",
        ),
        ("a\ty\n1,234\tu\n", "may mark decimals or thousands"),
        ("a;y\n1.234;u\n2,5;v\n", "use one decimal mark"),
    ];
    for (text, expected) in cases {
        assert_refused(table(text), expected);
    }
    assert_refused(matrix(b"a\ncaf\xe9\n"), "line 2: this is not UTF-8");
    assert_refused(read_matrix("no-such-file.csv"), "no-such-file.csv: ");
}

#[test]
fn a_broken_first_row_is_not_taken_for_a_header() {
    for first in ["NaN,1.5", "NaN,NaN", "n/a,n/a", "inf,inf", ",1.5", "5mm,6mm", "x,1.5", "1.5"] {
        assert_refused(matrix(format!("{first}\n1.5,2\n2.5,3\n")), "line 1");
    }
}

#[test]
fn a_header_of_numbers_is_not_taken_for_a_row() {
    let rows = "0.5,0.25,0.75\n".repeat(3);
    for header in ["0,1,2", "1,2,3", "2019,2020,2021"] {
        let text = format!("{header}\n{rows}");
        assert_refused(matrix(&text), "line 1: these whole numbers may be column names");
        let stated =
            |header| with_file(&text, |path| Reader::new().header(header).read_matrix(path));
        assert_eq!([true, false].map(|header| stated(header).unwrap().nrows()), [3, 4]);
    }
}

#[test]
fn settings_are_checked_and_obeyed() {
    let text = "a,b,y\n1.5,2,Aa\n2.5,3,aa\n";
    let read = |reader: Reader| with_file(text, |path| reader.exact_labels().read_table(path, "y"));
    assert_eq!(read(Reader::new()).unwrap().y, ["Aa", "aa"].into());
    assert_refused(read(Reader::new().separator('é')), "cannot separate");
    assert_refused(read(Reader::new().decimal_comma(true)), "decimal mark that was set");
    assert_refused(read(Reader::new().columns(["a", "a"])), "asked for twice");
    assert_refused(read(Reader::new().columns(["y"])), "both a feature and the label");
    assert_refused(read(Reader::new().ignore(["c"])), "no column \"c\"");
    assert_refused(read(Reader::new().array("x")), "no NPZ file");
}

#[test]
fn a_wide_header_over_short_rows_allocates_nothing_large() {
    let header: String = (0..100_000).map(|column| format!("c{column},")).collect();
    assert_refused(matrix(format!("{header}\n{}", "1.5,2\n".repeat(100_000))), "ends after 2");
    assert_refused(matrix("1,".repeat(2 << 20)), "1048576 columns at most");
    let over_many_lines = format!("{}\"\n\",", ",".repeat(1000)).repeat(3000);
    let text = format!("a,y\n{}{over_many_lines}", "1,u\n".repeat(300));
    assert_refused(table(&text), "line 302: a table may have 1048576 columns at most");
}
