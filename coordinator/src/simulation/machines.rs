//! A campaign that needs results from every kind of machine.

use evobook_campaigns::kinds::{KindResults, speed::Speed};

use super::*;

#[test]
fn speed_waits_for_each_kind_of_machine_and_leaves_strangers_out() {
    let mut world = World::new(1);
    let mut workers =
        [("ann", false), ("bob", false), ("stranger", true)].map(|(name, is_stranger)| {
            let mut worker = world.join(name, is_stranger);
            worker.abilities.cpu = format!("the processor of {name}");
            worker.sync(&mut world).unwrap();
            worker
        });
    let players = ["dev", "base"].map(|name| side(name, Limit::Nodes(1_000)));
    let id = world.start(spec(Speed::new(players, 20).into()));
    for round in 0..200 {
        for worker in &mut workers {
            // Ann is done long before Bob begins. The changed build takes 80% of the time for her, and 125% for him.
            let is_ann = worker.id.contributor == "ann";
            let jobs = if is_ann || round > 30 { 1 } else { 0 };
            let dev_millis = if is_ann { 8_000 } else { 12_500 };
            worker.play(jobs, |ticket, result| {
                play_alike(ticket, result, dev_millis)
            });
            worker.sync(&mut world).unwrap();
        }
        world.step();
    }
    assert!(world.has_ended(id));
    let KindResults::Speed(results) = world.view(id).results else {
        panic!()
    };
    let rounded = |ratio: f64| (ratio * 1_000.0).round();
    let machines = results.machines.iter();
    let machines = machines.map(|machine| (machine.cpu.as_str(), rounded(machine.ratio)));
    assert_eq!(
        Vec::from_iter(machines),
        [
            ("the processor of ann", 1_250.0),
            ("the processor of bob", 800.0)
        ]
    );
    assert!(results.same_search && results.ratio.map(rounded) == Some(1_000.0));
    world.assert_agrees_with_ledger();
}

fn play_alike(ticket: &Ticket, result: &mut TaskResult, dev_millis: u32) {
    let TaskResult::Games(records) = result else {
        return;
    };
    records[1] = records[0].clone();
    for (game, record) in ticket.task.games().iter().zip(records) {
        record.nodes = vec![1_000; record.plies.len()];
        let mut mover = shakmaty::Position::turn(&game.opening.position().unwrap());
        for ply in &mut record.plies {
            ply.millis = if mover == game.subject() {
                dev_millis
            } else {
                10_000
            };
            mover = !mover;
        }
    }
}
