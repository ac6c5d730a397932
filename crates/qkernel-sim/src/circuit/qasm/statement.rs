//! Cutting a program into statements, and parsing each.

use std::fmt;

use pest::Parser;
use pest::error::InputLocation;

/// The parser recurses at each bracket, and keeps a tree of the statement.
const MOST_BRACKETS: usize = 64;
const MOST_BYTES: usize = 1 << 20;

/// The words of statements that no circuit of gates can hold, and what they are part of.
const REFUSED: [(&str, &str); 3] = [
    (
        "measure reset",
        "a measurement or a reset; remove it, as a feature map only prepares a state",
    ),
    ("if else for while switch break continue", "control flow; write the gates out"),
    ("def defcal cal box delay opaque extern let output array pragma", "not a gate; remove it"),
];

#[derive(pest_derive::Parser)]
#[grammar = "circuit/qasm/statement.pest"]
struct Grammar;

pub(super) type Node<'a> = pest::iterators::Pair<'a, Rule>;

/// What is wrong with a statement, before its line is attached.
pub(super) type Outcome<T> = Result<T, String>;

/// `program` with only the line ends of its comments.
pub(super) fn without_comments(mut program: &str) -> String {
    let mut text = String::with_capacity(program.len());
    while let Some((before, after)) = program.split_once('/') {
        text += before;
        let length = match after.chars().next() {
            Some('/') => after.find(['\n', '\r']).or(Some(after.len())),
            // One that is not closed leaves a statement that cannot be parsed.
            Some('*') => match after[1..].find("*/") {
                Some(end) => Some(end + "**/".len()),
                None => return text + "/*",
            },
            _ => None,
        };
        let (comment, rest) = after.split_at(length.unwrap_or(0));
        text.push(if length.is_some() { ' ' } else { '/' });
        text.extend(comment.matches('\n'));
        program = rest;
    }
    text + program
}

/// Each statement of `text`, which has no comments, after the line on which it starts.
pub(super) fn split(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let statements = text.trim_end().split_inclusive([';', '{', '}']);
    statements.scan(1, |line, padded| {
        let statement = padded.trim_start();
        let first = *line + padded[..padded.len() - statement.len()].matches('\n').count();
        *line = first + statement.matches('\n').count();
        Some((first, statement))
    })
}

pub(super) fn parse(statement: &str) -> Outcome<Node<'_>> {
    if statement.len() > MOST_BYTES {
        return Err(format!("a statement may have {MOST_BYTES} bytes at most"));
    }
    let mut depths = statement.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    if depths.any(|depth| depth > MOST_BRACKETS) {
        return Err(format!("brackets may be nested {MOST_BRACKETS} deep at most"));
    }
    let explain = |error: pest::error::Error<Rule>| {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let is_whole = statement.ends_with([';', '{', '}']) && !statement.contains('\n');
        let hint = if is_whole { "" } else { "; a semicolon may be missing" };
        let (text, place) = (excerpt(statement), excerpt(&statement[at..]));
        let unreadable = || format!("{text} cannot be read near {place}{hint}");
        refusal(statement).unwrap_or_else(unreadable)
    };
    let mut nodes = Grammar::parse(Rule::statement, statement).map_err(explain)?;
    Ok(nodes.next().expect("the end of the input is a node"))
}

/// Why `text` cannot be imported, if one of its words tells.
pub(super) fn refusal(text: &str) -> Option<String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').find_map(|word| {
        let (_, part) = REFUSED.iter().find(|(words, _)| words.split(' ').any(|it| it == word))?;
        Some(format!("`{word}` is {part}"))
    })
}

/// The start of `text`, in quotes. It costs nothing unless it is printed.
pub(super) fn excerpt(text: &str) -> impl fmt::Display {
    const SHOWN: usize = 40;
    fmt::from_fn(move |f| {
        let cut = text.floor_char_boundary(SHOWN);
        write!(f, "{:?}{}", &text[..cut], if cut < text.len() { "…" } else { "" })
    })
}

/// The first child of `node` that follows `rule`.
pub(super) fn child<'a>(node: &Node<'a>, rule: Rule) -> Option<Node<'a>> {
    node.clone().into_inner().find(|child| child.as_rule() == rule)
}

/// The children of that child.
pub(super) fn items<'a>(node: &Node<'a>, rule: Rule) -> impl Iterator<Item = Node<'a>> + use<'a> {
    child(node, rule).into_iter().flat_map(Node::into_inner)
}

/// The name in `node`, which is empty if it has none.
pub(super) fn name<'a>(node: &Node<'a>) -> &'a str {
    child(node, Rule::name).map_or("", |name| name.as_str())
}
