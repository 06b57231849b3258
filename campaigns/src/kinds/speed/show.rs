//! The results of `speed`, as the terminal and the page draw them.

use evobook_game::job::Side;

use super::SpeedResults;
use crate::{
    numbers::{count, counted},
    section::{Cell, Section, Table, Tone},
};

pub(super) fn summary(results: &SpeedResults) -> Cell {
    if !results.same_search {
        return Cell {
            tone: Tone::Bad,
            .."the searches differ".into()
        };
    }
    overall(results).map_or_else(|| "no time yet".into(), |change| change.labelled("speed"))
}

pub(super) fn sections([dev, base]: &[Side; 2], results: &SpeedResults) -> Vec<Section> {
    if let Some(difference) = &results.difference {
        return vec![Section::Warning(format!(
            "The searches differ, so `evobook test` must judge this change, unless `evobook doctor` finds that an \
             engine does not repeat itself. {difference}"
        ))];
    }
    let Some(overall) = overall(results) else {
        return Vec::new();
    };
    let finding = match overall.tone {
        Tone::Good => format!("{} is faster", dev.name),
        Tone::Bad => format!("{} is slower", dev.name),
        Tone::Plain => "No difference is shown".to_owned(),
    };
    let searches = counted(results.searches, "search");
    let facts = vec![
        ("Result", finding.into()),
        ("Speed", overall),
        (
            "Search",
            format!("the same in {searches} at {}", dev.limit).into(),
        ),
    ];
    let rows = results.machines.iter().map(|machine| {
        vec![
            machine.cpu.as_str().into(),
            change(machine.ratio, machine.ratio_low, machine.ratio_high),
            count(machine.nodes_per_second[0]).into(),
            count(machine.nodes_per_second[1]).into(),
            count(machine.games).into(),
        ]
    });
    let [dev_column, base_column] = [dev, base].map(|side| format!(">{}", side.name));
    let columns = ["Processor", ">Speed", &dev_column, &base_column, ">Games"];
    let table = Table {
        note: "Intervals are 95%, and each build's figure is its nodes a second.".to_owned(),
        ..Table::new("By machine", &columns, rows)
    };
    vec![Section::Facts(facts), Section::Table(table)]
}

fn overall(results: &SpeedResults) -> Option<Cell> {
    Some(change(
        results.ratio?,
        results.ratio_low?,
        results.ratio_high?,
    ))
}

fn change(ratio: f64, low: f64, high: f64) -> Cell {
    let percent = |ratio: f64| format!("{:+.2}%", 100.0 * (ratio - 1.0));
    let tone = if low > 1.0 {
        Tone::Good
    } else if high < 1.0 {
        Tone::Bad
    } else {
        Tone::Plain
    };
    Cell {
        tone,
        ..Cell::noted(
            percent(ratio),
            format!("({} to {})", percent(low), percent(high)),
        )
    }
}
