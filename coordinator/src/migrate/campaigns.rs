//! Campaigns and their events, from the JSON of formats 1 and 2.
//!
//! There a `train` recorded the steps of its rounds and kept them in its sums, and a `tune` kept in its sums that a
//! result was left out.

use serde_json::{Value, json};

/// An event stays one event, so no entry's number moves.
pub fn convert_event(event: &mut Value) {
    let Some(round) = event.get("round") else {
        return;
    };
    let id = &round["id"];
    let step = &round["step"];
    if let Some(child) = step.get("began") {
        *event = json!({ "child_started": { "id": id, "child": child, "file": null } });
    } else if let Some(effort) = step.get("played") {
        *event = json!({ "child_ended": { "id": id, "outcome": outcome_of_games(effort) } });
    } else if let Some(trained) = step.get("trained") {
        let file = file_of(&trained[0]);
        *event = json!({ "child_started": { "id": id, "child": trained[1], "file": file } });
    } else if let Some(judged) = step.get("judged") {
        *event = json!({ "child_ended": { "id": id, "outcome": outcome_of_test(judged) } });
    }
}

pub fn convert_campaign(campaign: &mut Value) {
    if campaign.pointer("/tally/Tune/is_tainted") == Some(&json!(true)) {
        campaign["has_left_out"] = json!(true);
    }
    if let Some(Value::Array(rounds)) = campaign.pointer("/tally/Train/rounds") {
        campaign["children"] = rounds.iter().flat_map(children_of).collect();
        campaign["tally"] = json!({ "Train": null });
    }
}

fn children_of(round: &Value) -> Vec<Value> {
    let field = |name| round.get(name).filter(|value| !value.is_null());
    let mut children = vec![json!({
        "id": round["selfplay"],
        "file": null,
        "outcome": field("played").map(outcome_of_games),
    })];
    if let Some(test) = field("test") {
        children.push(json!({
            "id": test,
            "file": field("candidate").map(file_of),
            "outcome": field("outcome").map(outcome_of_test),
        }));
    }
    children
}

fn file_of(candidate: &Value) -> Value {
    json!({
        "blob": candidate["network"],
        "effort": candidate["effort"],
        "figures": {
            "positions": candidate["positions"],
            "validation_loss": candidate["validation_loss"],
        },
    })
}

fn outcome_of_games(effort: &Value) -> Value {
    json!({ "effort": effort, "verdict": null, "pentanomial": [0, 0, 0, 0, 0], "twins": 0 })
}

fn outcome_of_test(outcome: &Value) -> Value {
    json!({
        "effort": outcome["effort"],
        "verdict": outcome["verdict"],
        "pentanomial": outcome["pentanomial"],
        "twins": outcome["twins"].as_u64().unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use evobook_campaigns::{
        Campaign, CampaignId, Spec,
        kinds::train::Train,
        parts::{Conditions, Inputs},
    };
    use evobook_game::{
        Hash, Limit,
        job::{Engine, EngineId, Side},
    };

    use super::*;
    use crate::ledger::Event;

    fn new_training() -> Campaign {
        let limit = Limit::Nodes(20);
        let engine = Engine::new(EngineId::Builtin("test".into()));
        let plan = Train {
            player: Side::new("builtin", engine, limit),
            games: 400,
            conditions: Conditions::default(),
            test_limit: limit,
            test_games: 8,
            rounds: Some(2),
            seconds: None,
            epochs: 1,
            rate: evobook_campaigns::kinds::train::USUAL_RATE,
            hidden: None,
        };
        Campaign::new(CampaignId(1), "ann".into(), Spec::new(plan, 1), 0, 1)
    }

    #[test]
    fn the_steps_and_the_sums_of_a_training_both_give_its_rounds() {
        let effort = |games| json!({ "games": games, "core_seconds": 3, "seconds": 2 });
        let candidate = json!({
            "network": Hash::of(b"network"), "positions": 9_000, "validation_loss": 0.0125, "effort": effort(0),
        });
        let outcome =
            json!({ "verdict": "pass", "pentanomial": [0, 0, 1, 1, 2], "effort": effort(8) });
        let rounds = json!([
            { "selfplay": "2", "played": effort(400), "candidate": candidate, "test": "3", "outcome": outcome },
            { "selfplay": "4", "played": null, "candidate": null, "test": null, "outcome": null },
        ]);
        let steps = [
            json!({ "began": "2" }),
            json!({ "played": effort(400) }),
            json!({ "trained": [candidate, "3"] }),
            json!({ "judged": outcome }),
            json!({ "began": "4" }),
        ];

        let mut replayed = new_training();
        for step in steps {
            let mut event = json!({ "round": { "id": "1", "step": step } });
            convert_event(&mut event);
            match serde_json::from_value(event).unwrap() {
                Event::ChildStarted { child, file, .. } => replayed.add_child(child, file),
                Event::ChildEnded { outcome, .. } => replayed.end_child(outcome),
                other => panic!("{other:?} is no news of a child"),
            }
        }
        let mut stored = json!(new_training());
        stored["tally"] = json!({ "Train": { "rounds": rounds } });
        stored["totals"]["games"] = json!(408);
        convert_campaign(&mut stored);
        let stored: Campaign = serde_json::from_value(stored).unwrap();

        assert!(stored.counts_as(&replayed));
        let view = stored.view(&Inputs::default());
        assert_eq!(json!(view)["rounds"], rounds);
        assert_eq!(view.best_network, Some(Hash::of(b"network")));
        assert_eq!(stored.awaited_child(), Some(CampaignId(4)));
    }

    #[test]
    fn a_tainted_tune_gets_its_field() {
        let mut tune = json!({ "tally": { "Tune": { "is_tainted": true } } });
        convert_campaign(&mut tune);
        assert_eq!(tune["has_left_out"], true);
    }
}
