use super::{TuneResults, rounded};
use crate::{
    section::{Cell, Chart, Section, Table},
    stats::spsa::Parameter,
};

const CHARTED: usize = 8;

pub(super) fn sections(parameters: &[Parameter], results: &TuneResults) -> Vec<Section> {
    let tuned = || parameters.iter().zip(&results.parameters);
    let rows = tuned().enumerate().map(|(index, (parameter, tuned))| {
        let digits = if tuned.start.abs().max(tuned.value.abs()) < 10.0 {
            4
        } else {
            2
        };
        vec![
            tuned.name.as_str().into(),
            tuned.start.to_string().into(),
            format!("{:.digits$}", tuned.value).into(),
            format!("{:+.digits$}", tuned.value - tuned.start).into(),
            format!("{} to {}", parameter.min, parameter.max).into(),
            Cell {
                path: path(results, index).collect(),
                ..Cell::default()
            },
        ]
    });
    let values =
        || tuned().map(|(parameter, tuned)| (&tuned.name, rounded(parameter, tuned.value)));
    let settings = values().map(|(name, value)| format!("option.{name}={value}"));
    let lines = values().map(|(name, value)| format!("{name}, {value}"));
    let taint = "Games of an excluded contributor steered this run, which no recount can undo.";
    let columns = ["Parameter", ">Start", ">Tuned", ">Change", ">Range", "Path"];
    let sections = [
        results.tainted.then(|| Section::Warning(taint.into())),
        (!results.history.is_empty()).then(|| Section::Chart(paths(parameters, results))),
        Some(Section::Table(Table::new("Parameters", &columns, rows))),
        Some(Section::Text {
            title: "Rounded values",
            text: Vec::from_iter(lines).join("\n"),
        }),
        Some(Section::Text {
            title: "As an engine's settings",
            text: Vec::from_iter(settings).join(","),
        }),
    ];
    sections.into_iter().flatten().collect()
}

/// Games and a parameter's value, from its start.
fn path(results: &TuneResults, index: usize) -> impl Iterator<Item = (f64, f64)> {
    let points = results
        .history
        .iter()
        .map(move |(games, values)| (*games as f64, values[index]));
    [(0.0, results.parameters[index].start)]
        .into_iter()
        .chain(points)
}

/// The parameters that moved most, each in units of its own perturbation.
fn paths(parameters: &[Parameter], results: &TuneResults) -> Chart {
    let moved =
        |index: usize, value: f64| (value - parameters[index].start) / parameters[index].c_end;
    let distance = |index: usize| moved(index, results.parameters[index].value).abs();
    let mut shown: Vec<usize> = (0..parameters.len()).collect();
    shown.sort_by(|&one, &other| distance(other).total_cmp(&distance(one)));
    shown.truncate(CHARTED);
    shown.sort_unstable();
    let line = |index: usize| {
        let points = path(results, index).map(|(games, value)| (games, moved(index, value)));
        (parameters[index].name.clone(), points.collect())
    };
    Chart {
        title: "Parameter paths",
        note: "change from the start, in units of c_end",
        lines: shown.into_iter().map(line).collect(),
        ..Chart::default()
    }
}
